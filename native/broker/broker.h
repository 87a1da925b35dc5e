// The broker parents the command and answers the system calls that its filter traps.
#pragma once
#include "confine/layers.h"

// One byte each, to the keeper.
enum { EVENT_STARTED = 's', EVENT_LEFTOVERS = 'l', EVENT_SUSPENDED = 'z' };

// Ends when no descendant is left. If the keeper dies first, it ends them itself.
_Noreturn void run_broker(const Plan *plan, const Layers *layers, int keeper);
// Removes what the run made outside its own directories. False if something stays.
bool clean_up_after_run(void);
