// One handler for each kind of trapped call. Addresses are in the caller's memory; `base` is a *at call's directory.
#pragma once
#include "broker/call.h"

typedef struct {
  int base;
  uint64_t address;
} PathArgument;

Answer on_open(const Call *call, PathArgument path, int flags, mode_t mode);
// Keeps what `/dev/stdin` needs, and lets go of the stream if its other end waits for it to close.
void remember_stdin(const Plan *plan);
bool is_stdin(FileId id);
Answer on_execute(const Call *call, PathArgument path);

Answer on_mkdir(const Call *call, PathArgument path, mode_t mode);
Answer on_mknod(const Call *call, PathArgument path, mode_t mode);
Answer on_symlink(const Call *call, uint64_t target, PathArgument path);
Answer on_unlink(const Call *call, PathArgument path, int flags);
Answer on_rename(const Call *call, PathArgument from, PathArgument to, unsigned flags);
Answer on_link(const Call *call, PathArgument from, PathArgument to, int flags);

// In these, the flag BY_DESCRIPTOR means the file that `base` itself is open on.
enum { BY_DESCRIPTOR = 1 << 30 };
typedef enum { TIMES_IN_SECONDS, TIMES_IN_MICROSECONDS, TIMES_IN_NANOSECONDS } TimeLayout;
Answer on_chmod(const Call *call, PathArgument path, int flags, mode_t mode);
Answer on_chown(const Call *call, PathArgument path, int flags, uid_t owner, gid_t group);
Answer on_utimes(const Call *call, PathArgument path, int flags, uint64_t times, TimeLayout layout);
Answer on_truncate(const Call *call, PathArgument path, off_t length);
// The name, value, size and flags are the call's own second to fifth arguments.
Answer on_setxattr(const Call *call, PathArgument path, int flags);
Answer on_removexattr(const Call *call, PathArgument path, int flags);
Answer on_set_file_flags(const Call *call, int fd, unsigned request, uint64_t address);

Answer on_unlock_terminal(const Call *call, int master);
Answer on_open_terminal_peer(const Call *call, int master, int flags);

Answer on_socket(const Call *call, int family, int type, int protocol);
Answer on_bind(const Call *call, int fd, uint64_t address, unsigned length);
Answer on_listen(const Call *call, int fd, int backlog);
Answer on_connect(const Call *call, int fd, uint64_t address, unsigned length);
Answer on_getpeername(const Call *call, int fd, uint64_t address, uint64_t length_address);

Answer on_kill(const Call *call, pid_t target, int signal);
// Any call whose only reach outside is the process or thread in a register.
Answer on_process_call(pid_t target, const char *operation);
Answer on_prlimit(const Call *call, pid_t target, int resource, uint64_t new_limit, uint64_t old_limit);
// With `debug`, only the requests that begin a trace come here.
Answer on_ptrace(const Call *call, int request, pid_t target);
Answer refuse_tracing(void);

Answer on_ipc_get(const Call *call, int kind);
Answer on_ipc_use(int kind, int id);
void remove_owned_ipc(void);
