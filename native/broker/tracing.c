// Tracing. Landlock keeps a tracer within the run at every ABI, so these checks are here to name a refusal.
#include <sys/ptrace.h>

#include "base/processes.h"
#include "broker/handlers.h"
#include "plan/ledger.h"

Answer refuse_tracing(void) {
  record_denial("trace", "a process", "no-debug");
  return -EPERM;
}

// Landlock would let a child of the broker make the broker its tracer, and then wait for ever to be resumed.
static Answer trace_me(const Call *call) {
  Process caller;
  if (!describe_process(call->thread, &caller)) return -ESRCH;
  // probe broker-is-no-tracer: true
  if (caller.parent != getpid()) return PASS;
  record_denial("trace", "a process outside the cage", "outside-process");
  return -EPERM;
}

Answer on_ptrace(const Call *call, int request, pid_t target) {
  // probe tracing-needs-debug: remove
  if (!call->plan->debug) return refuse_tracing();
  return request == PTRACE_TRACEME ? trace_me(call) : on_process_call(target, "trace");
}
