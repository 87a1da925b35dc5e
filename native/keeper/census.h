// Counts the run's tasks and memory from /proc, for a machine where no cgroup does.
#pragma once
#include "plan/plan.h"

typedef LIST(pid_t) Pids;

// False if the kernel does not list a process's children.
bool can_take_census(void);
// The keeper and all below it, as far as one pass sees them. The caller frees the items.
Pids list_run(void);
// The outcome of a limit that the run is beyond, or NULL.
const char *census_verdict(const Plan *plan);
// The most memory that a census has confirmed.
uint64_t census_peak(void);
