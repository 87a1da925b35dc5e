#include "broker/dispatch.h"

#include <linux/fs.h>
#include <sys/socket.h>

#include "broker/denials.h"
#include "broker/handlers.h"
#include "broker/refusals.h"
#include "broker/vetted.h"
#include "plan/ledger.h"

#define AT(index) ((PathArgument){a[index], a[index + 1]})
#define PATH(index) ((PathArgument){AT_FDCWD, a[index]})
#define FD ((PathArgument){a[0], 0})

// Flags come from the caller, and must not be taken for the broker's own.
static int path_flags(uint64_t flags) { return flags & BY_DESCRIPTOR ? ~BY_DESCRIPTOR : (int)flags; }

static Answer dispatch_ioctl(const Call *call) {
  const uint64_t *a = call->arguments;
  switch ((unsigned)a[1]) {
  case TIOCSPTLCK: return on_unlock_terminal(call, a[0]);
  case TIOCGPTPEER: return on_open_terminal_peer(call, a[0], a[2]);
  case FS_IOC_SETFLAGS:
  case FS_IOC_FSSETXATTR: return on_set_file_flags(call, a[0], a[1], a[2]);
  default: return -ENOTTY;
  }
}

// What x86-64 has besides the *at calls.
static Answer dispatch_legacy(const Call *call) {
#ifdef __x86_64__
  const uint64_t *a = call->arguments;
  switch (call->number) {
  case SYS_open: return on_open(call, PATH(0), a[1], a[2]);
  case SYS_creat: return on_open(call, PATH(0), O_WRONLY | O_CREAT | O_TRUNC, a[1]);
  case SYS_mkdir: return on_mkdir(call, PATH(0), a[1]);
  case SYS_mknod: return on_mknod(call, PATH(0), a[1]);
  case SYS_symlink: return on_symlink(call, a[0], PATH(1));
  case SYS_unlink: return on_unlink(call, PATH(0), 0);
  case SYS_rmdir: return on_unlink(call, PATH(0), AT_REMOVEDIR);
  case SYS_rename: return on_rename(call, PATH(0), PATH(1), 0);
  case SYS_link: return on_link(call, PATH(0), PATH(1), 0);
  case SYS_chmod: return on_chmod(call, PATH(0), 0, a[1]);
  case SYS_chown: return on_chown(call, PATH(0), 0, a[1], a[2]);
  case SYS_lchown: return on_chown(call, PATH(0), AT_SYMLINK_NOFOLLOW, a[1], a[2]);
  case SYS_utime: return on_utimes(call, PATH(0), 0, a[1], TIMES_IN_SECONDS);
  case SYS_utimes: return on_utimes(call, PATH(0), 0, a[1], TIMES_IN_MICROSECONDS);
  case SYS_futimesat: return on_utimes(call, AT(0), a[1] ? 0 : BY_DESCRIPTOR, a[2], TIMES_IN_MICROSECONDS);
  }
#endif
  (void)call;
  return -ENOSYS;
}

static Answer dispatch(const Call *call) {
  const uint64_t *a = call->arguments;
  switch (call->number) {
  case SYS_openat: return on_open(call, AT(0), a[2], a[3]);
  case SYS_execve: return on_execute(call, PATH(0));
  case SYS_execveat: return on_execute(call, AT(0));
  case SYS_mkdirat: return on_mkdir(call, AT(0), a[2]);
  case SYS_mknodat: return on_mknod(call, AT(0), a[2]);
  case SYS_symlinkat: return on_symlink(call, a[0], AT(1));
  case SYS_unlinkat: return on_unlink(call, AT(0), a[2]);
  case SYS_renameat: return on_rename(call, AT(0), AT(2), 0);
  case SYS_renameat2: return on_rename(call, AT(0), AT(2), a[4]);
  case SYS_linkat: return on_link(call, AT(0), AT(2), a[4]);

  case SYS_fchmod: return on_chmod(call, FD, BY_DESCRIPTOR, a[1]);
  case SYS_fchmodat: return on_chmod(call, AT(0), 0, a[2]);
  case NR_fchmodat2: return on_chmod(call, AT(0), path_flags(a[3]), a[2]);
  case SYS_fchown: return on_chown(call, FD, BY_DESCRIPTOR, a[1], a[2]);
  case SYS_fchownat: return on_chown(call, AT(0), path_flags(a[4]), a[2], a[3]);
  case SYS_utimensat:
    return on_utimes(call, AT(0), path_flags(a[3]) | (a[1] ? 0 : BY_DESCRIPTOR), a[2], TIMES_IN_NANOSECONDS);
  case SYS_truncate: return on_truncate(call, PATH(0), a[1]);
  case SYS_setxattr: return on_setxattr(call, PATH(0), 0);
  case SYS_lsetxattr: return on_setxattr(call, PATH(0), AT_SYMLINK_NOFOLLOW);
  case SYS_fsetxattr: return on_setxattr(call, FD, BY_DESCRIPTOR);
  case SYS_removexattr: return on_removexattr(call, PATH(0), 0);
  case SYS_lremovexattr: return on_removexattr(call, PATH(0), AT_SYMLINK_NOFOLLOW);
  case SYS_fremovexattr: return on_removexattr(call, FD, BY_DESCRIPTOR);
  case SYS_ioctl: return dispatch_ioctl(call);

  case SYS_socket: return on_socket(call, a[0], a[1], a[2]);
  case SYS_bind: return on_bind(call, a[0], a[1], a[2]);
  case SYS_listen: return on_listen(call, a[0], a[1]);
  case SYS_connect: return on_connect(call, a[0], a[1], a[2]);
  case SYS_getpeername: return on_getpeername(call, a[0], a[1], a[2]);

  case SYS_kill: return on_kill(call, a[0], a[1]);
  case SYS_tkill:
  case SYS_tgkill:
  case SYS_rt_sigqueueinfo:
  case SYS_rt_tgsigqueueinfo: return on_process_call(a[0], "signal");
  case SYS_sched_setaffinity:
  case SYS_sched_setattr:
  case SYS_sched_setparam:
  case SYS_sched_setscheduler: return on_process_call(a[0], "schedule");
  case SYS_setpriority:
  case SYS_ioprio_set: return on_process_call(a[1], "schedule");
  case SYS_prlimit64: return on_prlimit(call, a[0], a[1], a[2], a[3]);
  case SYS_ptrace: return on_ptrace(call, a[0], a[1]);
  case SYS_process_vm_readv:
  case SYS_process_vm_writev: return refuse_tracing();

  case SYS_shmget: return on_ipc_get(call, IPC_MEMORY);
  case SYS_semget: return on_ipc_get(call, IPC_SEMAPHORES);
  case SYS_msgget: return on_ipc_get(call, IPC_QUEUE);
  case SYS_shmat:
  case SYS_shmctl: return on_ipc_use(IPC_MEMORY, a[0]);
  case SYS_semop:
  case SYS_semtimedop:
  case SYS_semctl: return on_ipc_use(IPC_SEMAPHORES, a[0]);
  case SYS_msgsnd:
  case SYS_msgrcv:
  case SYS_msgctl: return on_ipc_use(IPC_QUEUE, a[0]);
  default: return dispatch_legacy(call);
  }
}

void serve_call(const Call *call) {
  Answer refusal = name_filter_refusal(call);
  if (refusal != UNDECIDED) return answer_and_tell(call, refusal);
  Call next = *call;
  // Without flags, the socket is made mute where UDP is refused.
  if (wants_any_socket(call) && !call->plan->open_network) next.arguments[1] = SOCK_DGRAM;
  if (!call->settled) {
    if (waits_for_settling(call)) return answer_and_tell(call, PARKED);
    // The call is free to ask a question of its own.
    next.settled = true;
    next.question = NULL;
  }
  answer_and_tell(&next, dispatch(&next));
}
