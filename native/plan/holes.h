// What the plan says of a path, whatever inode is there now.
#pragma once
#include "plan/plan.h"

typedef struct {
  // The strictest hole at the path or above it.
  const Hole *hole;
  // A hole beneath the path.
  const Hole *beneath;
  // One of the holes beneath it is a secret as a whole.
  bool above_secret;
  // The path has a secret's name, but the plan says that it is none.
  bool lifted;
} PathFacts;

// Indexes the holes by path, and marks the inodes of those that exist and of the directories above them.
void index_holes(const Plan *plan);
// `path` is canonical. Inside writable trees case is ignored, as the file system may do.
PathFacts look_up_path(const char *path);
const Hole *stricter_hole(const Hole *one, const Hole *other);
