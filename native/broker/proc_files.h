// The files in /proc. Landlock cannot tell the run's processes from others, so the command has no rule for reading
// there, and the broker opens each file for it.
#pragma once
#include "broker/judge.h"

typedef enum {
  // No file in /proc, or one that the plan does not give.
  PROC_NOT_SERVED,
  // One of the system's, or of a process of the run.
  PROC_OPEN,
  PROC_OUTSIDE_PROCESS,
} ProcFile;

// `verdict` is for reading the entry. Pins the file.
ProcFile judge_proc_file(const Plan *plan, Entry *entry, const Verdict *verdict);
