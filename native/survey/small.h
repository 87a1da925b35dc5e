// The files whose content the supervisor looks at for secrets.
#pragma once
#include "base/wire.h"

enum { SMALL_LEVEL_LIMIT = 12 };

typedef struct {
  // In how many levels of the tree files are reported.
  uint64_t levels;
  // How many have been examined at each depth: other files, and settings.
  unsigned examined[SMALL_LEVEL_LIMIT][2];
} SmallFiles;

bool is_worth_a_look(const SmallFiles *small, unsigned flags, int depth);
// The last name of `path` lies in `directory`.
void report_if_small(SmallFiles *small, Message *reply, int directory, const char *path, unsigned flags, int depth);
