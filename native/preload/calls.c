// Tries a call marked, so that Landlock alone judges it, and asks the broker only if that fails.
#include "preload/calls.h"

#include <asm/stat.h>
#include <asm/unistd.h>
#include <linux/errno.h>
#include <linux/fcntl.h>
#include <linux/stat.h>
#include <stdbool.h>

#include "preload/marking.h"
#include "preload/secret_names.h"
#include "preload/stores.h"

// The library links no libc, so that it loads beside glibc, musl or none.
extern int *__errno_location(void) __attribute__((weak));
extern int pthread_setcanceltype(int type, int *before) __attribute__((weak));
extern const volatile unsigned char __ehdr_start[] __attribute__((visibility("hidden")));
// probe open-cancellable: 0
static const int CANCEL_AT_ONCE = 1;
enum { RENAME_NOREPLACE = 1 };

// The mark is wiped afterwards. Left in its register, it would go with libc's next call, which nobody repeats.
long system_call(long number, const long a[5], long mark) {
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

long with_errno(long result) {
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

// Only the kernel can tell whether a path may be read at all, so it has the first look. A missing file has no mode.
static bool is_ordinary(int directory, long path, struct stat *status) {
  long result = system_call(__NR_newfstatat, (long[]){directory, path, (long)status, AT_SYMLINK_NOFOLLOW, 0}, 0);
  if (result != 0 && (result != -ENOENT || !path)) return false;
  // probe secret-name-unmarked: true
  return !looks_secret((const char *)path);
}

// npm makes each directory above each file again. A call that changes nothing is nothing for the record.
bool is_plainly_taken(int directory, long path) {
  struct stat status;
  if (may_mark(MARKS_NAMES) || !may_mark(MARKS_READS) || !path) return false;
  return system_call(__NR_newfstatat, (long[]){directory, path, (long)&status, AT_SYMLINK_NOFOLLOW, 0}, 0) == 0;
}

// Call once the kernel has read the path.
static bool is_for_record(long path) { return may_mark(MARKS_FILES_IN_STORES) && !is_in_store((const char *)path); }

int kind_of_removal(int directory, long path) {
  struct stat status;
  return may_mark(MARKS_NAMES) && is_ordinary(directory, path, &status) && !is_for_record(path) ? MARKS_NAMES : 0;
}

// A directory may hold a secret, and a link may lead to one.
int kind_of_move(int from_directory, long from, int to_directory, long to, int flags) {
  struct stat source = {0}, target;
  if (!may_mark(MARKS_MOVES) || flags & ~RENAME_NOREPLACE) return 0;
  if (!is_ordinary(from_directory, from, &source) || !is_ordinary(to_directory, to, &target)) return 0;
  return S_ISDIR(source.st_mode) || is_for_record(from) || is_for_record(to) ? 0 : MARKS_MOVES;
}

static int kind_by_flags(int flags) {
  bool creates = flags & O_CREAT;
  if (creates && flags & O_EXCL) return MARKS_NAMES;
  if (flags & (O_ACCMODE | O_TRUNC)) return MARKS_WRITES;
  return creates ? MARKS_NAMES : MARKS_READS;
}

// 0 is no kind, and is never marked.
static int kind_of_open(int directory, long path, int flags) {
  int kind = kind_by_flags(flags);
  if (!may_mark(kind) || flags & (O_DIRECTORY | O_PATH)) return kind;
  struct stat status = {0};
  if (!is_ordinary(directory, path, &status)) return 0;
  // probe own-files-recorded: remove
  if (kind != MARKS_READS && is_for_record(path)) return 0;
  // probe symlink-unmarked: remove
  if (S_ISLNK(status.st_mode)) return 0;
  if (status.st_nlink <= 1) return kind;
  // The broker may have to give the run a copy of its own first.
  // probe linked-write-unmarked: remove
  // probe lent-program-watched: remove
  if (kind == MARKS_WRITES) return 0;
  return kind == MARKS_READS ? MARKS_LINKED_READS : kind;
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
