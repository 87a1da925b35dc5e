// The kernel may send a SYN long after `connect`: at the first write with TCP_FASTOPEN_CONNECT, and again, a second or
// more later, if the first was dropped. By then the port may be another program's. So no handshake is left pending: one
// that does not finish at once is called off, and the next try begins with a new look at who listens.
#include <netinet/tcp.h>
#include <poll.h>

#include "broker/sockets/sockets.h"

enum { HANDSHAKE_MS = 50, NON_BLOCKING_LIMIT_MS = 2000 };

typedef struct {
  Address address;
  Endpoint endpoint;
  int64_t began_ms;
} Destination;

static bool is_handshaking(int fd) {
  struct tcp_info info;
  if (getsockopt(fd, IPPROTO_TCP, TCP_INFO, &info, &(socklen_t){sizeof info})) return true;
  return info.tcpi_state == TCP_SYN_SENT;
}

static Answer connect_at_once(const Call *call, int fd, const Address *address) {
  // The option only saves a round trip. If another thread sets it again, the handshake is called off like any other.
  setsockopt(fd, IPPROTO_TCP, TCP_FASTOPEN_CONNECT, &(int){0}, sizeof(int));
  Answer answer = try_connect(call, fd, address);
  // On loopback it has nearly always finished by now, but a busy kernel may put it off for a moment.
  if (answer == -EINPROGRESS) poll(&(struct pollfd){.fd = fd, .events = POLLOUT}, 1, HANDSHAKE_MS);
  // It ended just as the wait was interrupted; this fetches its result.
  if (answer == -EINTR && !is_handshaking(fd)) answer = try_connect(call, fd, address);
  // probe handshake-not-left-pending: true
  if (!is_handshaking(fd)) return answer;
  if (connect(fd, &(struct sockaddr){.sa_family = AF_UNSPEC}, sizeof(struct sockaddr))) return -errno;
  return -EINTR;
}

static Answer connect_if_own(const Call *call, int fd, const void *context) {
  const Destination *destination = context;
  Listeners listeners = find_listeners(&destination->endpoint);
  if (listeners.foreign) return -EACCES;
  if (!listeners.own) return -ECONNREFUSED;
  Answer answer = connect_at_once(call, fd, &destination->address);
  // A caller that did not ask to wait may be the very thread that has to accept.
  bool overdue = fcntl(fd, F_GETFL) & O_NONBLOCK && now_ms() - destination->began_ms > NON_BLOCKING_LIMIT_MS;
  return answer == -EINTR && overdue ? -ETIMEDOUT : answer;
}

Answer connect_to_own_listener(const Call *call, int fd, const Address *address, const Endpoint *endpoint) {
  Destination destination = {*address, *endpoint, now_ms()};
  return perform_connect(call, fd, connect_if_own, &destination, -ETIMEDOUT);
}

typedef struct {
  Address address;
  const char *text;
} Greeting;

static Answer connect_and_greet(const Call *call, int fd, const void *context) {
  const Greeting *greeting = context;
  Answer answer = connect_at_once(call, fd, &greeting->address);
  if (answer != 0 && answer != -EINPROGRESS) return answer;
  return send(fd, greeting->text, strlen(greeting->text), MSG_DONTWAIT | MSG_NOSIGNAL) < 0 ? -errno : answer;
}

Answer connect_with_greeting(const Call *call, int fd, const Address *address, const char *text) {
  return perform_connect(call, fd, connect_and_greet, &(Greeting){*address, text}, -ETIMEDOUT);
}
