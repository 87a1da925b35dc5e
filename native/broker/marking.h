// Tells the preloaded library which calls may go to the kernel first. Some calls that Landlock allows matter to the
// broker's bookkeeping, but only at times. A program that goes past the broker all the same hurts only its own work.
#pragma once
#include "plan/plan.h"

// Before the broker is caged. If it fails, the library marks nothing.
void open_marking(const Plan *plan);
// Before a call is answered.
void update_marking(void);
