// The scope's cgroup, read while the keeper lives: it vanishes with its last process.
#pragma once
#include "plan/plan.h"

// A descriptor that gets POLLPRI when memory events change; -1 without a scope or a memory controller.
int watch_memory(const Plan *plan);
bool ran_out_of_memory(int watch);
// 0 where the kernel does not say.
uint64_t peak_memory(const Plan *plan);
// How often the task limit refused a fork or a thread.
uint64_t refused_tasks(const Plan *plan);
// Makes the kernel pick the command rather than the keeper when memory runs out.
void offer_to_oom_killer(pid_t command);
