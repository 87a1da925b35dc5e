// What the plan says of an entry by path: by the one that it has now, and by each that it would have if a directory
// above it had not been renamed since the start.
#pragma once
#include "broker/resolve.h"
#include "plan/holes.h"
#include "plan/ways.h"

// Twice as many as a path can name. What lies deeper counts as outside.
enum { LEVEL_LIMIT = PATH_MAX };

// The directories above an entry, its own first. NULL for one that is not on the way to a hole.
typedef struct {
  size_t levels;
  const Way *at_level[LEVEL_LIMIT];
} WaysAbove;

typedef struct {
  PathFacts path;
  // The entry's directory has a hole beneath it, and a secret.
  bool beside_hole, beside_secret;
  // A directory above it has a name like `secrets`, stands beside a hole, and was not there at the start.
  bool in_new_secret_directory;
  // One of the paths is too long to be judged.
  bool unnamed;
} EntryFacts;

// `in_new_secret_directory` is worked out only with `watch_directories`.
EntryFacts look_up_entry(const Entry *entry, const WaysAbove *ways, bool watch_directories);
