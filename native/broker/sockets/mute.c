// A UDP socket that can neither send nor receive. The JVM lists the network's interfaces through one, and Gradle does
// not start unless it can bind one.
#include <linux/filter.h>

#include "broker/sockets/sockets.h"
#include "plan/ledger.h"

Answer refuse_udp(void) {
  record_denial("connect", "UDP, as for a name lookup", "network");
  return -EACCES;
}

// The run can undo none of this: a shutdown is final, a locked filter stays, and `connect`, which could untie the
// socket, is refused.
static bool mute(int fd, int family) {
  struct sock_filter drop_all = BPF_STMT(BPF_RET | BPF_K, 0);
  struct sock_fprog filter = {.len = 1, .filter = &drop_all};
  if (setsockopt(fd, SOL_SOCKET, SO_ATTACH_FILTER, &filter, sizeof filter)) return false;
  if (setsockopt(fd, SOL_SOCKET, SO_LOCK_FILTER, &(int){1}, sizeof(int))) return false;
  // Without a peer this reports ENOTCONN, and takes effect all the same.
  if (shutdown(fd, SHUT_WR) && errno != ENOTCONN) return false;
  // Bound before the run can set SO_REUSEADDR, with which it could share a service's port and swallow its datagrams.
  Address any_port = {.any.sa_family = family};
  return tie_to_loopback(fd) && bind(fd, &any_port.any, sizeof any_port.v6) == 0;
}

Answer make_mute_socket(const Call *call, int family) {
  CLOSED_ON_RETURN int fd = socket(family, SOCK_DGRAM | SOCK_CLOEXEC, 0);
  if (fd < 0 || !mute(fd, family)) return -errno;
  if (!call->plan->takes_descriptors && !hold_socket(fd)) return -errno;
  return answer_with_descriptor(call, dup(fd), false);
}

// It has its port already, which serves a caller that asks for any.
Answer bind_mute_socket(const Address *address) { return address->v4.sin_port == 0 ? 0 : refuse_udp(); }
