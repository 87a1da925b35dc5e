// A UDP socket that can neither send nor receive. The JVM lists the network's interfaces through one, and Gradle does
// not start unless it can bind one.
#include "broker/sockets/sockets.h"
#include "plan/ledger.h"

Answer refuse_udp(void) {
  record_denial("connect", "UDP", "network");
  return -EACCES;
}

// The run can undo neither step: a shutdown is final, and so is the tie while `connect` is refused.
static bool mute(int fd) {
  // Without a peer this reports ENOTCONN, and takes effect all the same.
  // probe mute-socket-sends-nothing: remove
  if (shutdown(fd, SHUT_WR) && errno != ENOTCONN) return false;
  // Tied to an interface that does not exist, it matches no datagram, even on a port that it shares with a service.
  // probe mute-socket-hears-nothing: 1
  int interface = INT_MAX;
  return setsockopt(fd, SOL_SOCKET, SO_BINDTOIFINDEX, &interface, sizeof interface) == 0;
}

Answer make_mute_socket(const Call *call, int family) {
  CLOSED_ON_RETURN int fd = socket(family, SOCK_DGRAM | SOCK_CLOEXEC, 0);
  if (fd < 0 || !mute(fd)) return -errno;
  if (!call->plan->takes_descriptors && !hold_socket(fd)) return -errno;
  return answer_with_descriptor(call, dup(fd), false);
}

// Whoever names a port is a server, and should learn that nothing will arrive. The address makes no difference.
Answer bind_mute_socket(int fd, int family, const Address *address) {
  if (address->v4.sin_port != 0) return refuse_udp();
  Address any = {.any.sa_family = family};
  return outcome(bind(fd, &any.any, sizeof any.v6));
}
