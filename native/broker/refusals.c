#include "broker/refusals.h"

#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/socket.h>

#include "plan/ledger.h"
#include "survey/names.h"

// The last call that the filter refused, until its thread makes another that it does not.
static Call refused;

static uint32_t load(const Call *call, uint32_t offset) {
  const size_t arguments = offsetof(struct seccomp_data, args);
  return offset < arguments ? (uint32_t)call->number : (uint32_t)call->arguments[(offset - arguments) / 8];
}

// The kernel does not pass on what the filter returned, so the broker runs the filter again, on the same registers. It
// knows the instructions of src/core/enforce/bpf.ts, and skips the check of the architecture, which the call has
// passed.
static uint32_t run_filter(const Call *call) {
  enum { ARCHITECTURE_CHECK = 3 };
  uint32_t value = 0;
  for (const struct sock_filter *at = call->plan->filter.items + ARCHITECTURE_CHECK;; at++) {
    switch (at->code) {
    case BPF_LD | BPF_W | BPF_ABS: value = load(call, at->k); break;
    case BPF_ALU | BPF_AND | BPF_K: value &= at->k; break;
    case BPF_JMP | BPF_JA: at += at->k; break;
    case BPF_JMP | BPF_JEQ | BPF_K: at += value == at->k ? at->jt : at->jf; break;
    case BPF_JMP | BPF_JGE | BPF_K: at += value >= at->k ? at->jt : at->jf; break;
    case BPF_JMP | BPF_JSET | BPF_K: at += value & at->k ? at->jt : at->jf; break;
    case BPF_RET | BPF_K: return at->k;
    default: abort();
    }
  }
}

// Bun and .NET try a file in memory first, and their names for it give them away.
static bool is_routine(const Call *call) {
  char name[NAME_MAX + 1];
  if (call->number != SYS_memfd_create || !read_string(call, call->arguments[0], name, sizeof name)) return false;
  return name_flags(name) & NAME_ROUTINE;
}

// The low byte of the filter's data is the error, and the high one a place in src/core/enforce/refusals.ts.
Answer name_filter_refusal(const Call *call) {
  uint32_t data = run_filter(call) & SECCOMP_RET_DATA;
  // probe named-refusal-refused: true
  if (!data) return UNDECIDED;
  char target[32];
  format(target, sizeof target, "%u %d", data >> 8, call->number);
  record_denial_as("call", target, "system-call", is_routine(call));
  refused = *call;
  return -(Answer)(data & 0xff);
}

static bool asks_for_datagrams(const Call *call, int family) {
  const uint64_t *a = call->arguments;
  return call->number == SYS_socket && (int)a[0] == family && (int)a[1] == (SOCK_DGRAM | SOCK_CLOEXEC);
}

bool wants_any_socket(const Call *call) {
  if (refused.thread != call->thread) return false;
  refused.thread = 0;
  return asks_for_datagrams(&refused, AF_UNIX) && asks_for_datagrams(call, AF_INET);
}
