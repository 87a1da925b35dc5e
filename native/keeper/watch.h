// Watches over a run from its start until its last process has gone.
#pragma once
#include "plan/plan.h"

typedef struct {
  // The first reason to stop: "exit" if the command ended by itself.
  char reason[32];
  bool started, survivors;
} RunEnd;

RunEnd watch_run(const Plan *plan, pid_t broker, int channel);
