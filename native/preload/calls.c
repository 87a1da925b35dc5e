// Tries a call marked, so that Landlock alone judges it, and asks the broker only if that fails.
#include "preload/calls.h"

#include <asm/stat.h>
#include <asm/unistd.h>
#include <linux/errno.h>
#include <linux/fcntl.h>
#include <linux/stat.h>
#include <stdbool.h>

#include "preload/marking.h"

// The library links no libc, so that it loads beside glibc, musl or none.
extern int *__errno_location(void) __attribute__((weak));
extern int pthread_setcanceltype(int type, int *before) __attribute__((weak));
extern const volatile unsigned char __ehdr_start[] __attribute__((visibility("hidden")));
// probe open-cancellable: 0
static const int CANCEL_AT_ONCE = 1;

// The mark is wiped afterwards. Left in its register, it would go with libc's next call, which nobody repeats.
static long system_call(long number, const long a[5], long mark) {
#ifdef __x86_64__
  register long fourth __asm__("r10") = a[3], fifth __asm__("r8") = a[4], sixth __asm__("r9") = mark;
  __asm__ volatile("syscall; xor %k1, %k1"
                   : "+a"(number), "+r"(sixth)
                   : "D"(a[0]), "S"(a[1]), "d"(a[2]), "r"(fourth), "r"(fifth)
                   : "rcx", "r11", "memory", "cc");
  return number;
#else
  register long first __asm__("x0") = a[0], second __asm__("x1") = a[1], third __asm__("x2") = a[2];
  register long fourth __asm__("x3") = a[3], fifth __asm__("x4") = a[4], sixth __asm__("x5") = mark;
  register long which __asm__("x8") = number;
  __asm__ volatile("svc 0; mov %1, xzr"
                   : "+r"(first), "+r"(sixth)
                   : "r"(second), "r"(third), "r"(fourth), "r"(fifth), "r"(which)
                   : "memory", "cc");
  return first;
#endif
}

static bool may_mark(int kind) { return __ehdr_start[MARKING_OFFSET] & kind; }

static long attempt(int kind, int final, long number, const long arguments[5]) {
  bool marks = may_mark(kind);
  long result = system_call(number, arguments, marks ? KERNEL_FIRST : 0);
  bool stands = !marks || result >= 0 || result == -final || result == -EINTR;
  return stands ? result : system_call(number, arguments, 0);
}

static long with_errno(long result) {
  if (result >= 0) return result;
  if (__errno_location) *__errno_location() = -result;
  return -1;
}

// Programs expect no EINTR of these calls, which block only where they wait for the broker.
long call_kernel_first(int kind, int final, long number, long a, long b, long c, long d, long e) {
  long result;
  do result = attempt(kind, final, number, (long[]){a, b, c, d, e});
  while (result == -EINTR);
  return with_errno(result);
}

// probe open-interruptible: false
static bool can_block(int directory, long path) {
  struct stat status = {0};
  system_call(__NR_newfstatat, (long[]){directory, path, (long)&status, 0, 0}, 0);
  return S_ISFIFO(status.st_mode) || S_ISCHR(status.st_mode);
}

// probe linked-write-unmarked: false
// probe lent-program-watched: false
static bool has_several_names(int directory, long path) {
  struct stat status = {0};
  system_call(__NR_newfstatat, (long[]){directory, path, (long)&status, 0, 0}, 0);
  return status.st_nlink > 1;
}

// 0 is no kind, and is never marked.
static int kind_of_open(int directory, long path, int flags) {
  bool creates = flags & O_CREAT;
  if (creates && flags & O_EXCL) return MARKS_NAMES;
  if (!(flags & (O_ACCMODE | O_TRUNC))) return creates ? MARKS_NAMES : MARKS_READS;
  // The broker may have to give the run a copy of its own first.
  if (may_mark(MARKS_WRITES) && has_several_names(directory, path)) return 0;
  return MARKS_WRITES;
}

// In an open that can block, a signal does end the wait, and a thread can be cancelled.
long open_kernel_first(int directory, long path, int flags, unsigned mode) {
  if (!(flags & (O_CREAT | __O_TMPFILE))) mode = 0;
  int kind = kind_of_open(directory, path, flags), before;
  if (pthread_setcanceltype) pthread_setcanceltype(CANCEL_AT_ONCE, &before);
  long result;
  do result = attempt(kind, ENOENT, __NR_openat, (long[]){directory, path, flags, mode, 0});
  while (result == -EINTR && !can_block(directory, path));
  if (pthread_setcanceltype) pthread_setcanceltype(before, &before);
  return with_errno(result);
}
