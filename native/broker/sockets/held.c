#include "base/processes.h"
#include "broker/sockets/sockets.h"

enum { HELD_LIMIT = 512 };

typedef struct {
  int fd;
  uint64_t inode;
  bool in_use;
} Held;

// Oldest first.
static Held held[HELD_LIMIT];
static size_t held_count;

static Held *find_held(uint64_t inode) {
  for (Held *socket = held; socket < held + held_count; socket++)
    if (socket->inode == inode) return socket;
  return NULL;
}

static void drop(Held *socket) {
  close(socket->fd);
  memmove(socket, socket + 1, (held + --held_count - socket) * sizeof *socket);
}

static uint64_t inode_behind(int directory, const char *link) {
  char target[48] = {0};
  return readlinkat(directory, link, target, sizeof target - 1) > 0 && !strncmp(target, "socket:[", 8)
             ? strtoull(target + 8, NULL, 10)
             : 0;
}

uint64_t caller_socket_inode(const Call *call, int fd) {
  return fd < 0 ? 0 : inode_behind(proc_directory, caller_link(call, fd).text);
}

static void mark_sockets_of(const Process *process, void *context) {
  (void)context;
  char path[32];
  format(path, sizeof path, "%d/fd", process->pid);
  CLOSED_ON_RETURN int descriptors = open_directory(proc_directory, path);
  Listing listing;
  begin_listing(&listing, descriptors);
  for (struct dirent64 *entry; (entry = next_entry(&listing));) {
    Held *socket = find_held(inode_behind(descriptors, entry->d_name));
    if (socket) socket->in_use = true;
  }
}

static void drop_unused(void) {
  for (size_t i = 0; i < held_count; i++) held[i].in_use = false;
  visit_descendants(mark_sockets_of, NULL);
  for (size_t i = held_count; i-- > 0;)
    if (!held[i].in_use) drop(&held[i]);
}

// The one socket that is about to be bound is no reason to look.
void collect_held_sockets(void) {
  if (held_count > 1) drop_unused();
}

bool hold_socket(int fd) {
  if (held_count == HELD_LIMIT) drop_unused();
  errno = ENOBUFS;
  int copy = held_count < HELD_LIMIT ? fcntl(fd, F_DUPFD_CLOEXEC, 0) : -1;
  if (copy >= 0) held[held_count++] = (Held){.fd = copy, .inode = socket_inode(copy)};
  return copy >= 0;
}

Answer make_held_socket(const Call *call, int family, int type, int protocol) {
  CLOSED_ON_RETURN int fd = socket(family, type | SOCK_CLOEXEC, protocol);
  if (fd < 0 || !hold_socket(fd)) return -errno;
  return answer_with_descriptor(call, dup(fd), type & SOCK_CLOEXEC);
}

int copy_held_socket(const Call *call, int fd) {
  errno = ENOTSOCK;
  uint64_t inode = caller_socket_inode(call, fd);
  const Held *socket = find_held(inode);
  if (socket) return dup(socket->fd);
  if (inode)
    errno = EISCONN;
  else if (fd < 0 || errno == ENOENT)
    errno = EBADF;
  return -1;
}

void let_go_of_socket(int fd) {
  Held *socket = held_count ? find_held(socket_inode(fd)) : NULL;
  if (socket) drop(socket);
}
