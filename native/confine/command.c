#include "confine/command.h"

#include <linux/capability.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>

#include "confine/layers.h"
#include "plan/ledger.h"

typedef union {
  struct cmsghdr header;
  char space[CMSG_SPACE(sizeof(int))];
} Rights;

bool drop_privileges(void) {
  // Only a privileged process can shrink its bounding set. For any other, no_new_privs makes that set moot.
  for (int capability = 0; prctl(PR_CAPBSET_DROP, capability, 0, 0, 0) == 0; capability++) continue;
  struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
  struct __user_cap_data_struct none[2] = {0};
  // probe capabilities-dropped: remove
  if (syscall(SYS_capset, &header, none)) return set_up_failed("drop", "capabilities");
  // probe no-new-privileges: true
  return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 || set_up_failed("set", "no_new_privs");
}

// probe rlimits-set: true
static bool set_rlimits(const Plan *plan) {
  EACH(limit, plan->rlimits) {
    if (setrlimit(limit->resource, &(struct rlimit){limit->soft, limit->hard}))
      return set_up_failed_as(FAILED_RLIMIT, "set the limit", limit->name);
  }
  return true;
}

// One byte says that the set-up is whole. The listener, if there is one, goes with it.
static bool send_ready(int channel, int listener) {
  Rights rights = {.header = {CMSG_LEN(sizeof listener), SOL_SOCKET, SCM_RIGHTS}};
  memcpy(CMSG_DATA(&rights.header), &listener, sizeof listener);
  struct msghdr message = {.msg_iov = &(struct iovec){"", 1}, .msg_iovlen = 1};
  if (listener >= 0) message.msg_control = &rights, message.msg_controllen = sizeof rights;
  return sendmsg(channel, &message, 0) == 1 || set_up_failed("hand over", "the seccomp listener");
}

static bool receive_ready(int channel, int *listener) {
  Rights rights = {0};
  char byte;
  struct msghdr message = {
      .msg_iov = &(struct iovec){&byte, 1}, .msg_iovlen = 1, .msg_control = &rights, .msg_controllen = sizeof rights};
  if (recvmsg(channel, &message, MSG_CMSG_CLOEXEC) != 1) return false;
  if (CMSG_FIRSTHDR(&message)) memcpy(listener, CMSG_DATA(&rights.header), sizeof *listener);
  return true;
}

static bool confine(const Plan *plan, int layer, int channel) {
  if (chdir(plan->cwd)) return set_up_failed_as(FAILED_CWD, "enter", plan->cwd);
  if (!enter_layer(layer)) return set_up_failed("enter", "the command's Landlock layer");
  // probe descriptors-closed: remove
  close_all_but(&channel, 1);
  struct sock_fprog program = {plan->filter.count, plan->filter.items};
  int flags = plan->brokered ? FILTER_NEW_LISTENER | FILTER_WAIT_KILLABLE : 0;
  int listener = syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, &program);
  if (listener < 0 && plan->brokered) return set_up_failed_as(FAILED_LISTENER, "install", "a seccomp listener");
  if (listener < 0) return set_up_failed("install", "the seccomp filter");
  if (!set_rlimits(plan) || !send_ready(channel, plan->brokered ? listener : -1)) return false;
  // probe descriptors-closed: remove
  close_all_but(NULL, 0);
  return true;
}

static _Noreturn void become_command(const Plan *plan) {
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, NULL);
  // Like a shell, execvpe hands a script without a `#!` line to sh.
  if (*plan->file) execvpe(plan->file, plan->arguments.items, plan->environment.items);
  int error = *plan->file ? errno : ENOENT;
  char name[256];
  format(name, sizeof name, "%s", plan->arguments.items[0]);
  for (char *byte = name; *byte; byte++)
    if ((unsigned char)*byte < ' ' || *byte == 0x7f) *byte = '?';
  dprintf(STDERR_FILENO, "runcage: %s: %s\n", name, *plan->file ? strerror(error) : "command not found");
  _exit(error == ENOENT ? 127 : 126);
}

bool start_command(const Plan *plan, int layer, int *listener) {
  int channel[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, channel)) return set_up_failed("create", "a socket pair");
  pid_t pid = fork();
  if (pid == 0) {
    ledger->command = getpid();
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (confine(plan, layer, channel[1])) become_command(plan);
    _exit(1);
  }
  CLOSED_ON_RETURN int ours = channel[0];
  close_fd(&channel[1]);
  if (pid < 0) return set_up_failed("fork", "the command");
  return receive_ready(ours, listener) && (*listener >= 0 || !plan->brokered);
}
