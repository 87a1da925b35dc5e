#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/uio.h>
#include <sys/wait.h>

#include "survey/survey.h"

static long landlock_abi(void) {
  long abi = syscall(NR_landlock_create_ruleset, NULL, 0, LANDLOCK_ASK_VERSION);
  if (abi < 6) return abi < 0 ? 0 : abi;
  // Some RHEL 9 kernels report 6 and reject the scopes.
  struct landlock_ruleset scoped = {.scopes = LANDLOCK_BOTH_SCOPES};
  CLOSED_ON_RETURN int ruleset = syscall(NR_landlock_create_ruleset, &scoped, sizeof scoped, 0);
  return ruleset < 0 ? 5 : abi;
}

// A filter from above may hold the one listener, or refuse a new one. Only a child can find out without harm.
static bool can_listen(void) {
  int mode = prctl(PR_GET_SECCOMP), status;
  if (mode <= 0) return mode == 0;
  pid_t child = fork();
  if (child == 0) {
    struct sock_filter allow = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
    struct sock_fprog program = {1, &allow};
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    _exit(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, FILTER_NEW_LISTENER | FILTER_WAIT_KILLABLE, &program) < 0);
  }
  return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

static bool can_read_memory(void) {
  char source = 0, copy;
  return process_vm_readv(getpid(), &(struct iovec){&copy, 1}, 1, &(struct iovec){&source, 1}, 1, 0) == 1;
}

static bool can_take_descriptors(void) {
  CLOSED_ON_RETURN int self = syscall(NR_pidfd_open, getpid(), 0);
  CLOSED_ON_RETURN int copy = syscall(NR_pidfd_getfd, self, CONTROL_FD, 0);
  return copy >= 0;
}

void send_features(void) {
  char yama[16];
  read_text(AT_FDCWD, "/proc/sys/kernel/yama/ptrace_scope", yama, sizeof yama);
  Message message = begin_message("hello");
  put_number(&message, "version", PROTOCOL_VERSION);
  put_number(&message, "landlockAbi", landlock_abi());
  // From Yama's scope 2 up, a broker without capabilities cannot read a call's arguments.
  put_number(&message, "listener", can_listen() && can_read_memory() && atoi(yama) < 2);
  put_number(&message, "pidfdGetfd", can_take_descriptors());
  put_text(&message, "yamaScope", yama);
  send_message(&message);
}
