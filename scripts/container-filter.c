// Runs a command under a seccomp filter that refuses what a container's default profile does.
// usage, as root: container-filter COMMAND [ARG...]
#define _GNU_SOURCE
#include <errno.h>
#include <sched.h>
#include <seccomp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define COUNT(array) (sizeof(array) / sizeof(*(array)))

static const char *const REFUSED[] = {
    "unshare",         "setns",   "mount",  "umount2",         "pivot_root",  "pidfd_getfd", "kcmp",
    "process_madvise", "add_key", "keyctl", "perf_event_open", "userfaultfd", "bpf",         "io_uring_setup",
};
static const unsigned long NAMESPACES[] = {
    CLONE_NEWNS, CLONE_NEWCGROUP, CLONE_NEWUTS, CLONE_NEWIPC, CLONE_NEWUSER, CLONE_NEWPID, CLONE_NEWNET,
};

static void check(int status, const char *what) {
  if (status >= 0) return;
  fprintf(stderr, "container-filter: %s: %s\n", what, strerror(-status));
  exit(125);
}

int main(int argc, char **argv) {
  check(argc > 1 ? 0 : -EINVAL, "expected a command");
  scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
  // Container runtimes leave no_new_privs off and let foreign calls through, so the tests of both still test the cage.
  check(seccomp_attr_set(filter, SCMP_FLTATR_CTL_NNP, 0), "no_new_privs");
  check(seccomp_attr_set(filter, SCMP_FLTATR_ACT_BADARCH, SCMP_ACT_ALLOW), "foreign architectures");
  for (size_t i = 0; i < COUNT(REFUSED); i++)
    check(seccomp_rule_add(filter, SCMP_ACT_ERRNO(EPERM), seccomp_syscall_resolve_name(REFUSED[i]), 0), REFUSED[i]);
  for (size_t i = 0; i < COUNT(NAMESPACES); i++) {
    struct scmp_arg_cmp has_flag = SCMP_A0(SCMP_CMP_MASKED_EQ, NAMESPACES[i], NAMESPACES[i]);
    check(seccomp_rule_add(filter, SCMP_ACT_ERRNO(EPERM), SCMP_SYS(clone), 1, has_flag), "clone");
  }
  // A filter cannot see clone3's flags. On ENOSYS, libc falls back to clone.
  check(seccomp_rule_add(filter, SCMP_ACT_ERRNO(ENOSYS), SCMP_SYS(clone3), 0), "clone3");
  check(seccomp_load(filter), "loading the filter");
  execvp(argv[1], argv + 1);
  check(-errno, argv[1]);
}
