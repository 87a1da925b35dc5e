// A hole's path stops leading to it when the user renames a directory above it. So each directory on the way to a hole
// is marked, by inode, with the path that it had in the plan.
#pragma once
#include "plan/plan.h"

typedef struct Way {
  // One of the holes beneath the directory.
  const Hole *hole;
  char planned_path[];
} Way;

void mark_ways(const Plan *plan);
// The path that a file would have if `way` had not moved. `rest` leads from that directory to the file, and starts with
// a slash. False if it is too long.
bool planned_path(const Way *way, const char *rest, char path[PATH_MAX]);
