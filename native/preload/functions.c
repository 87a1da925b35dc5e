// The library that a run's programs preload. It stands in for libc's functions that open, make, remove and move files,
// and saves their trip to the broker, and for the few in detours.h. It is part of the run, so nothing relies on it.
#include <asm/unistd.h>
#include <linux/errno.h>
#include <linux/fcntl.h>

#include "preload/calls.h"
#include "preload/detours.h"
#include "preload/loader.h"
#include "preload/marking.h"

#define OPEN open_kernel_first
#define MAKE(...) call_kernel_first(MARKS_NAMES, EEXIST, __VA_ARGS__)
#define MKDIR(directory, path, ...) (is_plainly_taken(directory, path) ? with_errno(-EEXIST) : MAKE(__VA_ARGS__))
// The broker may know of a draft where the kernel finds nothing, so no error of these is final.
#define REMOVE(...) call_kernel_first(MARKS_NAMES, 0, __VA_ARGS__)
#define UNLINK(directory, path, ...) call_kernel_first(kind_of_removal(directory, path), 0, __VA_ARGS__)
#define MOVE(...) call_kernel_first(kind_of_move(HERE, a, HERE, b, 0), 0, __VA_ARGS__)
#define MOVE_AT(flags, ...) call_kernel_first(kind_of_move(a, b, c, d, flags), 0, __VA_ARGS__)

// Each makes the call that glibc would: a program may have a seccomp filter of its own.
#ifdef __x86_64__
#define BY_ARCHITECTURE(x64, arm64) x64
#else
#define BY_ARCHITECTURE(x64, arm64) arm64
#endif
#define HERE AT_FDCWD

// Each function, and its body in terms of its arguments `a` to `e`.
#define FUNCTIONS(F)                                                                                                   \
  F(open, OPEN(HERE, a, b, c))                                                                                         \
  F(open64, OPEN(HERE, a, b, c))                                                                                       \
  F(__open_2, OPEN(HERE, a, b, 0))                                                                                     \
  F(__open64_2, OPEN(HERE, a, b, 0))                                                                                   \
  F(openat, OPEN(a, b, c, d))                                                                                          \
  F(openat64, OPEN(a, b, c, d))                                                                                        \
  F(__openat_2, OPEN(a, b, c, 0))                                                                                      \
  F(__openat64_2, OPEN(a, b, c, 0))                                                                                    \
  F(scandir64, scan_directory(a, b, c, d))                                                                             \
  F(socketpair, make_socket_pair(a, b, c, d))                                                                          \
  F(if_nametoindex, index_of_interface((const char *)a))                                                               \
  F(if_indextoname, name_of_interface(a, (char *)b))                                                                   \
  F(kill, send_signal(a, b))                                                                                           \
  F(opendir, open_directory(a))                                                                                        \
  F(mkdir, BY_ARCHITECTURE(MKDIR(HERE, a, __NR_mkdir, a, (int)b, 0, 0, 0),                                             \
                           MKDIR(HERE, a, __NR_mkdirat, HERE, a, (int)b, 0, 0)))                                       \
  F(mkdirat, MKDIR(a, b, __NR_mkdirat, (int)a, b, (int)c, 0, 0))                                                       \
  F(symlink, BY_ARCHITECTURE(MAKE(__NR_symlink, a, b, 0, 0, 0), MAKE(__NR_symlinkat, a, HERE, b, 0, 0)))               \
  F(symlinkat, MAKE(__NR_symlinkat, a, (int)b, c, 0, 0))                                                               \
  F(unlink,                                                                                                            \
    BY_ARCHITECTURE(UNLINK(HERE, a, __NR_unlink, a, 0, 0, 0, 0), UNLINK(HERE, a, __NR_unlinkat, HERE, a, 0, 0, 0)))    \
  F(rmdir, BY_ARCHITECTURE(REMOVE(__NR_rmdir, a, 0, 0, 0, 0), REMOVE(__NR_unlinkat, HERE, a, AT_REMOVEDIR, 0, 0)))     \
  F(unlinkat, UNLINK(a, b, __NR_unlinkat, (int)a, b, (int)c, 0, 0))                                                    \
  F(rename, BY_ARCHITECTURE(MOVE(__NR_rename, a, b, 0, 0, 0), MOVE(__NR_renameat, HERE, a, HERE, b, 0)))               \
  F(renameat, MOVE_AT(0, __NR_renameat, (int)a, b, (int)c, d, 0))                                                      \
  F(renameat2, MOVE_AT(e, (int)e ? __NR_renameat2 : __NR_renameat, (int)a, b, (int)c, d, (int)e))                      \
  F(link, BY_ARCHITECTURE(MOVE(__NR_link, a, b, 0, 0, 0), MOVE(__NR_linkat, HERE, a, HERE, b, 0)))                     \
  F(linkat, MOVE_AT(e, __NR_linkat, (int)a, b, (int)c, d, (int)e))

typedef long Function(long, long, long, long, long, long);

// Another library's function of the same name is left to do the work, wherever that library comes in the order.
#define DEFINE(name, body)                                                                                             \
  static Function *other_##name;                                                                                       \
  __attribute__((visibility("default"))) long name(long a, long b, long c, long d, long e, long f) {                   \
    return other_##name ? other_##name(a, b, c, d, e, f) : body;                                                       \
  }
#define LOOK_UP(name, body) other_##name = other_than_libc(#name);

FUNCTIONS(DEFINE)

// The link flag `initfirst` puts this before the program's and every other library's start-up code.
__attribute__((constructor)) static void begin(void) {
  // probe sanitizer-starts: remove
  give_way_to_sanitizer();
  FUNCTIONS(LOOK_UP)
}
