// Holds a run to its disk limit: how much its writable places may grow. A thread does it, as a walk may take long.
#pragma once
#include "plan/plan.h"

// Measures what is there before the command starts.
bool measure_disk(const Plan *plan);
// A descriptor that becomes readable once the run is beyond its limit. -1 without a limit, and with errno on failure.
int start_disk_watch(void);
// Ends the watch with a last look. Whether the run is beyond its limit.
bool finish_disk_watch(void);
// By how much the places had grown at the last look.
uint64_t disk_growth(void);
