// Adds up the disk space of all that a run can write, while it goes on writing.
#pragma once
#include "plan/plan.h"

typedef struct {
  uint64_t bytes;
  // Directories that could not be read, or lie too deep.
  uint64_t unreadable;
} Usage;

// The plan's `disk_roots`, the run's entries in /tmp and /dev/shm, and its open files that have no name. It follows no
// link.
Usage measure_usage(const Plan *plan);
