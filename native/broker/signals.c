// Calls that name another process. The target is in a register, so the caller cannot swap it after the check.
#include <signal.h>
#include <sys/resource.h>
#include <sys/uio.h>

#include "base/processes.h"
#include "broker/errand.h"
#include "broker/handlers.h"
#include "plan/ledger.h"

typedef struct {
  // 0: every process but the sender.
  pid_t group, sender;
  LIST(Process) members;
} Broadcast;

Answer on_process_call(pid_t target, const char *operation) {
  Process process;
  if (target <= 0) return -EINVAL;
  if (!describe_process(target, &process)) return -ESRCH;
  // probe scheduling-inside-only: without is_descendant(&process)
  if (is_descendant(&process) && !is_errand(target)) return PASS;
  record_denial(operation, "a process outside the cage", "outside-process");
  return -EPERM;
}

// A limit can end a process. So the broker sets it itself, right after the check: a caller could stall between a check
// and its own call until the id has gone to another process.
Answer on_prlimit(const Call *call, pid_t target, int resource, uint64_t new_limit, uint64_t old_limit) {
  struct rlimit wanted, before;
  if (new_limit && !read_memory(call, new_limit, &wanted, sizeof wanted)) return -errno;
  Answer checked = on_process_call(target, "limit");
  // probe prlimit-own-only: remove
  if (checked != PASS) return checked;
  if (prlimit(target, resource, new_limit ? &wanted : NULL, &before)) return -errno;
  if (!old_limit) return 0;
  struct iovec local = {&before, sizeof before}, remote = {(void *)old_limit, sizeof before};
  return is_waiting(call) && process_vm_writev(call->thread, &local, 1, &remote, 1, 0) == sizeof before ? 0 : -EFAULT;
}

static void enlist(const Process *process, void *context) {
  Broadcast *broadcast = context;
  if (is_errand(process->pid) ||
      (broadcast->group ? process->group != broadcast->group : process->pid == broadcast->sender))
    return;
  broadcast->members.items = grow(broadcast->members.items, broadcast->members.count, sizeof *process);
  broadcast->members.items[broadcast->members.count++] = *process;
}

// A group may have members outside, so the broker signals those inside itself.
Answer on_kill(const Call *call, pid_t target, int signal) {
  if (target > 0) return on_process_call(target, "signal");
  if (signal < 0 || signal >= NSIG) return -EINVAL;
  Process sender;
  if (target == INT_MIN || !describe_process(call->thread, &sender) || !is_waiting(call)) return -ESRCH;
  Broadcast broadcast = {.group = target == 0    ? sender.group
                                  : target == -1 ? 0
                                                 : -target,
                         .sender = read_status(call, "\nTgid:", 10)};
  if (target == 0 && !sender.group) return -ESRCH;
  visit_descendants(enlist, &broadcast);
  bool reached = false;
  EACH(member, broadcast.members) reached |= signal_process(member, signal);
  free(broadcast.members.items);
  return reached ? 0 : -ESRCH;
}
