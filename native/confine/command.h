// The last steps before the command runs.
#pragma once
#include "plan/plan.h"

// Gives up every capability, and any way to gain one.
bool drop_privileges(void);
// Forks the command inside its layer and filter, and sets *listener if the plan has a broker. False if the set-up
// failed.
bool start_command(const Plan *plan, int layer, int *listener);
