// Kernel interfaces that older headers lack. They are defined here, so that no check depends on the build machine.
#pragma once
#include <stdint.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>

// Numbers from 424 up are the same on every architecture.
enum {
  NR_pidfd_send_signal = 424,
  NR_pidfd_open = 434,
  NR_close_range = 436,
  NR_openat2 = 437,
  NR_pidfd_getfd = 438,
  NR_landlock_create_ruleset = 444,
  NR_landlock_add_rule = 445,
  NR_landlock_restrict_self = 446,
  NR_fchmodat2 = 452,
};

struct landlock_ruleset {
  uint64_t files, network, scopes;
};
struct __attribute__((packed)) landlock_path_rule {
  uint64_t rights;
  int32_t fd;
};
enum { LANDLOCK_ASK_VERSION = 1, LANDLOCK_PATH_RULE = 1, LANDLOCK_BOTH_SCOPES = 3 };
enum { RIGHT_WRITE_FILE = 1 << 1, RIGHT_READ_FILE = 1 << 2, RIGHT_MAKE_SOCKET = 1 << 9, RIGHT_TRUNCATE = 1 << 14 };

struct open_request {
  uint64_t flags, mode, resolve;
};
enum { RESOLVE_WITHOUT_LINKS = 0x04 };

enum { FILTER_NEW_LISTENER = 1 << 3, FILTER_WAIT_KILLABLE = 1 << 5 };
enum { NOTIFY_SYNC_WAKE_UP = 1 };
#define NOTIFY_SET_FLAGS _IOW('!', 4, uint64_t)

// The kernel's own "restart this call after the signal, or give EINTR".
enum { ERESTARTSYS = 512 };
