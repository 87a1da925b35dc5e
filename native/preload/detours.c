#include "preload/detours.h"

#include <asm/unistd.h>
#include <linux/errno.h>
#include <linux/fcntl.h>
#include <linux/sockios.h>

#include "preload/calls.h"
#include "preload/marking.h"

enum { AF_UNIX = 1, SOCK_STREAM = 1, SOCK_DGRAM = 2, SOCK_SEQPACKET = 5, TYPE_MASK = 0xf, NAME_SIZE = 16 };
// libc's flags, and O_NOCTTY. By that the filter knows a listing whose caller tries again after a signal.
enum { LISTING = O_RDONLY | O_DIRECTORY | O_NONBLOCK | O_CLOEXEC | O_NOCTTY };

// The start of the kernel's `struct ifreq`, and room for the rest.
typedef struct {
  char name[NAME_SIZE];
  int index, unused[5];
} Interface;

extern int *__errno_location(void) __attribute__((weak));
extern void *fdopendir(int fd) __attribute__((weak));
extern int scandir(long path, long list, long filter, long order) __attribute__((weak));

static void close_quietly(long fd) { system_call(__NR_close, (long[]){fd, 0, 0, 0, 0}, 0); }

// A datagram pair could be aimed at any path, so the filter refuses it. A packet pair keeps messages apart as well.
long make_socket_pair(int family, int type, int protocol, long ends) {
  if (family == AF_UNIX && (type & TYPE_MASK) == SOCK_DGRAM) type = (type & ~TYPE_MASK) | SOCK_SEQPACKET;
  return with_errno(system_call(__NR_socketpair, (long[]){family, type, protocol, ends, 0}, 0));
}

// Any socket answers these questions. libc would ask for a datagram socket, which is refused.
static long ask_about(Interface *interface, long question) {
  int ends[2] = {-1, -1};
  long result = system_call(__NR_socketpair, (long[]){AF_UNIX, SOCK_STREAM | O_CLOEXEC, 0, (long)ends, 0}, 0);
  if (result < 0) return result;
  result = system_call(__NR_ioctl, (long[]){ends[0], question, (long)interface, 0, 0}, 0);
  close_quietly(ends[0]);
  close_quietly(ends[1]);
  return result;
}

// False if it is too long.
static _Bool copy_name(char *to, const char *from) {
  for (int at = 0; at < NAME_SIZE; at++) {
    to[at] = from[at];
    if (!from[at]) return 1;
  }
  return 0;
}

long index_of_interface(const char *name) {
  Interface interface = {0};
  long result = copy_name(interface.name, name) ? ask_about(&interface, SIOCGIFINDEX) : -ENODEV;
  return with_errno(result) < 0 ? 0 : interface.index;
}

long name_of_interface(int index, char *name) {
  Interface interface = {.index = index};
  long result = ask_about(&interface, SIOCGIFNAME);
  if (with_errno(result == -ENODEV ? -ENXIO : result) < 0) return 0;
  copy_name(name, interface.name);
  return (long)name;
}

// From ABI 6, Landlock refuses a signal without a word. Signal 0 only asks whether the process is there.
long send_signal(int process, int signal) {
  const long arguments[5] = {process, signal};
  long result = system_call(__NR_kill, arguments, 0);
  if (result == -EPERM && process > 0 && signal) {
    do result = system_call(__NR_kill, arguments, BROKER_TELLS);
    while (result == -EINTR);
  }
  return with_errno(result);
}

// libc's own would not try again after a signal, which can come while the broker has the call.
long open_directory(long path) {
  long fd = open_kernel_first(AT_FDCWD, path, LISTING, 0);
  void *stream = fd < 0 ? 0 : fdopendir(fd);
  if (fd >= 0 && !stream) close_quietly(fd);
  return (long)stream;
}

// Node lists by scandir64, which is the same as scandir and calls libc's own opendir.
long scan_directory(long path, long list, long filter, long order) {
  int count = scandir(path, list, filter, order);
  if (count >= 0 || *__errno_location() != EACCES) return count;
  long fd = open_kernel_first(AT_FDCWD, path, LISTING, 0);
  if (fd >= 0) close_quietly(fd);
  return with_errno(-EACCES);
}
