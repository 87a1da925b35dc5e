// Unix sockets in the abstract namespace, where a name exists once for each socket type, may hold any byte, and is free
// for anyone as soon as its socket has closed.
#include <sys/epoll.h>

#include "broker/sockets/sockets.h"
#include "plan/ledger.h"

typedef struct {
  Address address;
  int type;
  uint64_t inode;
} AbstractSocket;

static LIST(AbstractSocket) own_sockets;
// An epoll set of them. It keeps none alive, and the kernel takes a socket out of it before freeing its name.
// /proc/net/unix would not do: it prints names as they are, so one with a newline can forge a line.
static int open_sockets = -1;

static AbstractSocket *find_own(int fd, const Address *address) {
  int type = socket_option(fd, SO_TYPE);
  EACH(own, own_sockets) {
    bool same_name =
        own->address.length == address->length && !memcmp(own->address.bytes, address->bytes, address->length);
    // probe abstract-type-compared: true
    bool same_type = own->type == type;
    if (same_name && same_type) return own;
  }
  return NULL;
}

Answer abstract_bind(int fd, const Address *address) {
  if (open_sockets < 0) open_sockets = epoll_create1(EPOLL_CLOEXEC);
  if (open_sockets < 0) return -errno;
  if (epoll_ctl(open_sockets, EPOLL_CTL_ADD, fd, &(struct epoll_event){0}) && errno != EEXIST) return -errno;
  // The kernel picks a name if the caller gave none.
  Address bound = {.length = sizeof bound.local};
  if (bind(fd, &address->any, address->length) || getsockname(fd, &bound.any, &bound.length)) return -errno;
  AbstractSocket *own = find_own(fd, &bound);
  if (!own) {
    own_sockets.items = grow(own_sockets.items, own_sockets.count, sizeof *own);
    own = &own_sockets.items[own_sockets.count++];
  }
  *own = (AbstractSocket){bound, socket_option(fd, SO_TYPE), socket_inode(fd)};
  return 0;
}

static bool is_open(uint64_t inode) {
  char path[48], line[256];
  format(path, sizeof path, "/proc/self/fdinfo/%d", KEPT_FOR_CONNECT);
  FILE *members = fopen(path, "re");
  if (!members) return false;
  bool found = false;
  while (!found && fgets(line, sizeof line, members))
    found = !strncmp(line, "tfd:", 4) && number_after(line, " ino:", 16) == (long long)inode;
  fclose(members);
  return found;
}

static Answer connect_if_open(const Call *call, int fd, const void *context) {
  const AbstractSocket *server = context;
  // probe abstract-still-open: remove
  if (!is_open(server->inode)) return -ECONNREFUSED;
  return try_connect(call, fd, &server->address);
}

// As `ss` shows it: each NUL is an @.
static void record_refusal(const Address *address) {
  char name[sizeof address->bytes] = {0};
  for (size_t i = 0; i < address->length - UNIX_NAME_OFFSET; i++) {
    char byte = address->bytes[UNIX_NAME_OFFSET + i];
    name[i] = byte ? byte : '@';
  }
  record_denial("connect", name, "unix-socket");
}

Answer abstract_connect(const Call *call, int fd, const Address *address) {
  const AbstractSocket *server = find_own(fd, address);
  if (!server) {
    record_refusal(address);
    return -ECONNREFUSED;
  }
  if (dup2(open_sockets, KEPT_FOR_CONNECT) < 0) return -errno;
  return perform_connect(call, fd, connect_if_open, server, -EAGAIN);
}
