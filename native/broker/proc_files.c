#include "broker/proc_files.h"

#include <ctype.h>

#include "base/processes.h"
#include "broker/errand.h"

static const char PREFIX[] = "/proc/";

static bool is_of_the_run(pid_t pid) {
  Process process;
  // An errand is a child of the broker, and has a copy of its memory.
  return describe_process(pid, &process) && is_descendant(&process) && !is_errand(pid);
}

ProcFile judge_proc_file(const Plan *plan, Entry *entry, const Verdict *verdict) {
  char path[PATH_MAX];
  bool lacks_only_a_rule = !strcmp(verdict->rule, "not-readable");
  if (!plan->serves_proc || !lacks_only_a_rule || !S_ISREG(entry->info.mode)) return PROC_NOT_SERVED;
  // A pinned file stays with its process. So if the pid goes to another one before the check, the file says nothing.
  if (pin_file(entry) < 0 || !path_of(entry->file, NULL, path) || strncmp(path, PREFIX, strlen(PREFIX)))
    return PROC_NOT_SERVED;
  const char *top = path + strlen(PREFIX);
  // probe proc-of-others-closed: false
  if (isdigit(*top) && !is_of_the_run(atoi(top))) return PROC_OUTSIDE_PROCESS;
  return PROC_OPEN;
}
