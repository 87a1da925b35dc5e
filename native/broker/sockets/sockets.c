#include "broker/sockets/sockets.h"

#include <sys/time.h>

#include "base/ticks.h"
#include "broker/handlers.h"

enum { QUICK_CONNECT_MS = 2 };

int socket_option(int fd, int name) {
  int value = -1;
  getsockopt(fd, SOL_SOCKET, name, &value, &(socklen_t){sizeof value});
  return value;
}

uint64_t socket_inode(int fd) {
  FileInfo info;
  return inspect(fd, "", &info) ? info.id.inode : 0;
}

static bool is_inet(int family) { return family == AF_INET || family == AF_INET6; }

Answer try_connect(const Call *call, int fd, const void *context) {
  (void)call;
  const Address *address = context;
  return outcome(connect(fd, &address->any, address->length));
}

Answer perform_connect(const Call *call, int fd, Attempt *attempt, const void *context, Answer late) {
  // Whether the socket blocks is the caller's to change at any moment, so the timer runs either way.
  start_ticks(QUICK_CONNECT_MS);
  Answer answer = attempt(call, fd, context);
  stop_ticks();
  if (answer != -EINTR) return answer;
  struct timeval limit = {0};
  getsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &limit, &(socklen_t){sizeof limit});
  int64_t limit_ms = (limit.tv_sec < INT_MAX ? limit.tv_sec : INT_MAX) * 1000 + (limit.tv_usec + 999) / 1000;
  return send_errand(call, attempt, fd, context, limit_ms, late);
}

// The socket and its family; -1 with errno.
static int take_socket(const Call *call, int fd, int *family) {
  int copy = call->plan->takes_descriptors ? take_descriptor(call, fd) : copy_held_socket(call, fd);
  if (copy >= 0 && ((*family = socket_option(copy, SO_DOMAIN)) < 0 || !is_waiting(call))) close_fd(&copy);
  return copy;
}

static bool read_address(const Call *call, uint64_t pointer, unsigned length, Address *address) {
  *address = (Address){.length = length};
  errno = EINVAL;
  return length < sizeof address->bytes && (!length || read_memory(call, pointer, address->bytes, length));
}

static bool is_mute(const Call *call, int fd, int family) {
  return is_inet(family) && !call->plan->open_network && socket_option(fd, SO_TYPE) == SOCK_DGRAM;
}

// The filter has refused the families and types that are never allowed. Only a UDP socket without flags is made mute,
// which is how the JVM asks. Resolvers ask with flags, and musl's would wait seconds for a reply to what was never
// sent.
Answer on_socket(const Call *call, int family, int type, int protocol) {
  if (is_inet(family) && !call->plan->open_network && (type & ~(SOCK_NONBLOCK | SOCK_CLOEXEC)) != SOCK_STREAM)
    return type == SOCK_DGRAM ? make_mute_socket(call, family) : refuse_udp();
  return call->plan->takes_descriptors ? PASS : make_held_socket(call, family, type, protocol);
}

Answer on_bind(const Call *call, int fd, uint64_t pointer, unsigned length) {
  int family;
  Address address;
  collect_held_sockets();
  CLOSED_ON_RETURN int socket = take_socket(call, fd, &family);
  if (socket < 0 || !read_address(call, pointer, length, &address)) return errno == EISCONN ? -EINVAL : -errno;
  if (family == AF_UNIX) return unix_bind(call, socket, &address);
  if (is_mute(call, socket, family)) return bind_mute_socket(socket, family, &address);
  if (is_inet(family)) return inet_bind(call, socket, &address);
  return family == AF_NETLINK ? outcome(bind(socket, &address.any, length)) : -EACCES;
}

Answer on_listen(const Call *call, int fd, int backlog) {
  int family;
  CLOSED_ON_RETURN int socket = take_socket(call, fd, &family);
  // Listening again only changes the backlog.
  if (socket < 0) return errno == EISCONN ? 0 : -errno;
  Answer answer = -EOPNOTSUPP;
  if (family == AF_UNIX)
    answer = outcome(listen(socket, backlog));
  else if (is_inet(family))
    answer = inet_listen(call, socket, backlog);
  if (answer == 0) let_go_of_socket(socket);
  return answer;
}

Answer on_connect(const Call *call, int fd, uint64_t pointer, unsigned length) {
  int family;
  Address address;
  CLOSED_ON_RETURN int socket = take_socket(call, fd, &family);
  if (socket < 0 || !read_address(call, pointer, length, &address)) return -errno;
  if (is_mute(call, socket, family)) return refuse_udp();
  Answer answer = -EACCES;
  if (family == AF_UNIX)
    answer = unix_connect(call, socket, &address);
  else if (is_inet(family))
    answer = inet_connect(call, socket, &address);
  else if (family == AF_NETLINK)
    answer = perform_connect(call, socket, try_connect, &address, -EINPROGRESS);
  bool under_way = answer == 0 || answer == -EINPROGRESS || answer == ALREADY_ANSWERED;
  if (under_way && socket_option(socket, SO_TYPE) != SOCK_DGRAM) let_go_of_socket(socket);
  return answer;
}
