#include "keeper/cgroup.h"

int watch_memory(const Plan *plan) {
  char path[PATH_MAX];
  return *plan->cgroup && format(path, sizeof path, "%s/memory.events", plan->cgroup) ? open(path, O_RDONLY | O_CLOEXEC)
                                                                                      : -1;
}

bool ran_out_of_memory(int watch) {
  char text[512] = {0};
  return watch >= 0 && pread(watch, text, sizeof text - 1, 0) > 0 && number_after(text, "oom_kill ", 10) > 0;
}

uint64_t peak_memory(const Plan *plan) {
  char path[PATH_MAX], text[32];
  if (!*plan->cgroup || !format(path, sizeof path, "%s/memory.peak", plan->cgroup)) return 0;
  read_text(AT_FDCWD, path, text, sizeof text);
  return strtoull(text, NULL, 10);
}

uint64_t refused_tasks(const Plan *plan) {
  char path[PATH_MAX], text[128];
  if (!*plan->cgroup || !format(path, sizeof path, "%s/pids.events", plan->cgroup)) return 0;
  long long count = read_text(AT_FDCWD, path, text, sizeof text) > 0 ? number_after(text, "max ", 10) : 0;
  return count > 0 ? count : 0;
}

void offer_to_oom_killer(pid_t command) {
  char path[48];
  format(path, sizeof path, "/proc/%d/oom_score_adj", command);
  CLOSED_ON_RETURN int fd = open(path, O_WRONLY | O_CLOEXEC);
  dprintf(fd, "900");
}
