#include "base/processes.h"

#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "base/files.h"

enum { KILL_PATIENCE_MS = 10000, NEWEST_TRIES = 32 };

bool describe_process(pid_t pid, Process *process) {
  char path[32], text[1024];
  format(path, sizeof path, "/proc/%d/stat", pid);
  // The command's name, in brackets, may hold anything.
  const char *rest = read_text(AT_FDCWD, path, text, sizeof text) > 0 ? strrchr(text, ')') : NULL;
  unsigned long long started = 0;
  if (!rest || sscanf(rest, ") %*c %d %d %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %llu",
                      &process->parent, &process->group, &started) != 3)
    return false;
  process->pid = pid;
  process->started = started;
  return true;
}

static bool descends_from(const Process *process, const Process *root) {
  Process child = *process, parent;
  for (int restarts = 0; child.parent != root->pid;) {
    if (child.started < root->started || child.parent <= 0) return false;
    // A parent that is gone, or younger than its child, died under us: the child has a new one by now.
    if (describe_process(child.parent, &parent) && parent.started <= child.started)
      child = parent;
    else if (++restarts > 3 || !describe_process(process->pid, &child))
      return false;
  }
  return true;
}

bool is_descendant(const Process *process) {
  Process self;
  return describe_process(getpid(), &self) && descends_from(process, &self);
}

void visit_descendants(Visitor *visit, void *context) {
  CLOSED_ON_RETURN int proc = open_directory(AT_FDCWD, "/proc");
  Process self, process;
  if (!describe_process(getpid(), &self)) return;
  Listing listing;
  begin_listing(&listing, proc);
  for (struct dirent64 *entry; (entry = next_entry(&listing));) {
    pid_t pid = atoi(entry->d_name);
    if (pid > 0 && describe_process(pid, &process) && descends_from(&process, &self)) visit(&process, context);
  }
}

bool signal_process(const Process *process, int signal) {
  CLOSED_ON_RETURN int handle = syscall(NR_pidfd_open, process->pid, 0);
  Process now;
  if (!describe_process(process->pid, &now) || now.started != process->started) return false;
  return (handle >= 0 && syscall(NR_pidfd_send_signal, handle, signal, NULL, 0) == 0) ||
         kill(process->pid, signal) == 0;
}

bool reap_children(Reaper *reaped, int options) {
  // Bounded, so that children which keep dying cannot hold the caller here.
  for (int i = 0; i < 1024; i++) {
    int status;
    struct rusage usage;
    pid_t pid = wait4(-1, &status, WNOHANG | __WALL | options, &usage);
    if (pid <= 0) return pid == 0;
    struct timeval user = usage.ru_utime, system = usage.ru_stime;
    reaped(pid, status, (user.tv_sec + system.tv_sec) * 1000 + (user.tv_usec + system.tv_usec) / 1000);
  }
  raise(SIGCHLD);
  return true;
}

static void kill_one(const Process *process, void *context) {
  (void)context;
  // A child's pid cannot be reused before we reap it.
  if (process->parent == getpid())
    kill(process->pid, SIGKILL);
  else
    signal_process(process, SIGKILL);
}

// A process that keeps forking and exiting outruns a scan of /proc, but it is always the newest one.
static void kill_newest(void) {
  char text[128];
  const char *last = read_text(AT_FDCWD, "/proc/loadavg", text, sizeof text) > 0 ? strrchr(text, ' ') : NULL;
  Process process;
  if (!last || !describe_process(atoi(last), &process)) return;
  if (process.parent == getpid() || is_descendant(&process)) kill_one(&process, NULL);
}

bool kill_descendants(Reaper *reaped) {
  sigset_t child;
  sigemptyset(&child);
  sigaddset(&child, SIGCHLD);
  for (int64_t until = now_ms() + KILL_PATIENCE_MS; reap_children(reaped, 0);) {
    if (now_ms() > until) return false;
    visit_descendants(kill_one, NULL);
    for (int i = 0; i < NEWEST_TRIES; i++) kill_newest();
    sigtimedwait(&child, NULL, &(struct timespec){.tv_nsec = 10 * 1000000});
  }
  return true;
}
