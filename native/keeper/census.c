#include "keeper/census.h"

// In /proc/PID/stat: the process has forked, and has not yet started a program.
enum { FORKED_WITHOUT_EXEC = 0x40 };

typedef struct {
  // Those with memory of their own, each by a live thread: /proc shows no memory for a first thread that has ended.
  Pids processes;
  uint64_t tasks;
} Census;

static uint64_t peak;

static void add(Pids *list, pid_t pid) {
  list->items = grow(list->items, list->count, sizeof pid);
  list->items[list->count++] = pid;
}

static bool read_state(pid_t task, char *state, unsigned *flags) {
  char path[32], text[1024];
  format(path, sizeof path, "/proc/%d/stat", task);
  const char *rest = read_text(AT_FDCWD, path, text, sizeof text) > 0 ? strrchr(text, ')') : NULL;
  return rest && sscanf(rest, ") %c %*s %*s %*s %*s %*s %u", state, flags) == 2;
}

// Between vfork and exec, a child lives in the memory of its parent, which sleeps. It must not count twice.
static bool borrows_memory(pid_t child, pid_t parent_task) {
  char state;
  unsigned flags;
  if (!read_state(child, &state, &flags) || !(flags & FORKED_WITHOUT_EXEC)) return false;
  return read_state(parent_task, &state, &flags) && state == 'D';
}

static bool is_zombie(pid_t task) {
  char state;
  unsigned flags;
  return read_state(task, &state, &flags) && state == 'Z';
}

static void add_children(Pids *pending, Pids *borrowers, pid_t process, pid_t task) {
  char path[64];
  format(path, sizeof path, "/proc/%d/task/%d/children", process, task);
  FILE *children = fopen(path, "re");
  if (!children) return;
  for (pid_t child; fscanf(children, "%d", &child) == 1;) {
    add(pending, child);
    if (borrows_memory(child, task)) add(borrowers, child);
  }
  fclose(children);
}

static bool has(const Pids *list, pid_t pid) {
  EACH(each, *list) if (*each == pid) return true;
  return false;
}

// It stops once it has counted more than `most_tasks`.
static Census take_census(uint64_t most_tasks) {
  Census census = {0};
  Pids pending = {0}, borrowers = {0};
  add(&pending, getpid());
  for (size_t at = 0; at < pending.count && census.tasks <= most_tasks; at++) {
    char path[32];
    pid_t process = pending.items[at], other_thread = 0;
    format(path, sizeof path, "/proc/%d/task", process);
    CLOSED_ON_RETURN int tasks = open_directory(AT_FDCWD, path);
    Listing listing;
    begin_listing(&listing, tasks);
    for (struct dirent64 *entry; (entry = next_entry(&listing)); census.tasks++) {
      pid_t task = atoi(entry->d_name);
      add_children(&pending, &borrowers, process, task);
      if (task != process) other_thread = task;
    }
    // probe memory-outlives-first-thread: process
    pid_t live = other_thread && is_zombie(process) ? other_thread : process;
    if (!has(&borrowers, process)) add(&census.processes, live);
  }
  free(pending.items);
  free(borrowers.items);
  return census;
}

// -1 if the file cannot be read.
static long long add_up(pid_t process, const char *file, const char *const labels[3]) {
  char path[48], text[4096];
  format(path, sizeof path, "/proc/%d/%s", process, file);
  if (read_text(AT_FDCWD, path, text, sizeof text) <= 0) return -1;
  long long bytes = 0;
  for (int i = 0; i < 3; i++) {
    long long kilobytes = number_after(text, labels[i], 10);
    if (kilobytes > 0) bytes += kilobytes * 1024;
  }
  return bytes;
}

// What no file backs. The quick sum counts a shared page for each process that has it; the exact one walks page tables.
static uint64_t memory_of(const Pids *processes, bool exactly) {
  static const char *const WHOLE[] = {"\nRssAnon:", "\nRssShmem:", "\nVmSwap:"};
  static const char *const SHARES[] = {"\nPss_Anon:", "\nPss_Shmem:", "\nSwapPss:"};
  uint64_t total = 0;
  EACH(process, *processes) {
    // probe shared-memory-counts-once: -1
    long long bytes = exactly ? add_up(*process, "smaps_rollup", SHARES) : -1;
    if (bytes < 0) bytes = add_up(*process, "status", WHOLE);
    if (bytes > 0) total += bytes;
  }
  return total;
}

static const char *judge(const Plan *plan, bool exactly) {
  uint64_t most_tasks = plan->watched_tasks ?: UINT64_MAX;
  Census census = take_census(most_tasks);
  uint64_t memory = plan->watched_memory ? memory_of(&census.processes, exactly) : 0;
  free(census.processes.items);
  if (exactly && memory > peak) peak = memory;
  // probe watched-tasks-limited: remove
  if (census.tasks > most_tasks) return "task-limit";
  // probe watched-memory-limited: NULL
  return memory > plan->watched_memory ? "memory-limit" : NULL;
}

// Processes come and go during a pass, so only a second one that agrees ends a run.
const char *census_verdict(const Plan *plan) { return judge(plan, false) ? judge(plan, true) : NULL; }

Pids list_run(void) { return take_census(UINT64_MAX).processes; }

bool can_take_census(void) { return access("/proc/thread-self/children", R_OK) == 0; }

uint64_t census_peak(void) { return peak; }
