// The supervisor's name patterns, which the walk and the broker share. `*` is the only wildcard; case is ignored.
#pragma once
#include "base/wire.h"

enum {
  NAME_SECRET = 1 << 0,
  NAME_SECRET_DIRECTORY = 1 << 1,
  // A secret only if its content says so. The broker, which does not look, asks the supervisor.
  NAME_SUSPECT = 1 << 2,
  // Overrules the three above.
  NAME_HARMLESS = 1 << 3,
  // Not to be created beside a secret.
  NAME_RESERVED = 1 << 4,
  // An editor's suffix: the name is as secret as the name without it.
  NAME_BACKUP = 1 << 5,
  NAME_NOTABLE = 1 << 6,
  NAME_SHALLOW = 1 << 7,
  NAME_SKIPPED = 1 << 8,
  NAME_SKIPPED_IN_TOOLCHAIN = 1 << 9,
  // Programs try a path with this name in it, and do without: its refusal harms nothing.
  NAME_ROUTINE = 1 << 10,
  // A secret that may have a stand-in.
  NAME_DOTENV = 1 << 11,
  // A dotenv file is likely to appear beside it. Only the supervisor looks at this one.
  NAME_TEMPLATE = 1 << 13,
  // These three say whose content is worth a look: see small.c.
  NAME_SETTINGS = 1 << 12,
  NAME_BULK = 1 << 14,
  NAME_GENERATED = 1 << 15,
};
enum { NAME_ANY_SECRET = NAME_SECRET | NAME_SECRET_DIRECTORY | NAME_SUSPECT | NAME_RESERVED };

// Takes (pattern, flags) pairs, and copies them.
void add_names(Message *request);
unsigned name_flags(const char *name);
