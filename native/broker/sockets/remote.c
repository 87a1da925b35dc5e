// Other machines, while the network is closed. The run's socket never reaches one: the supervisor makes that
// connection, and the socket is led to the supervisor, on loopback. `src/core/net/direct/` is the other half.
#include <netinet/tcp.h>
#include <sys/uio.h>

#include "broker/handlers.h"
#include "broker/sockets/sockets.h"
#include "broker/supervisor.h"

enum { PEER_LIMIT = 4096 };

// Where a socket that was led to the supervisor takes itself to be connected.
typedef struct {
  uint64_t inode;
  struct sockaddr_in6 address;
} Peer;

// The newest replaces the oldest.
static Peer peers[PEER_LIMIT];
static size_t peers_noted;

static Peer *find_peer(uint64_t inode) {
  for (size_t i = 0; inode && i < peers_noted && i < PEER_LIMIT; i++)
    if (peers[i].inode == inode) return &peers[i];
  return NULL;
}

void forget_peer(int fd) {
  Peer *peer = peers_noted ? find_peer(socket_inode(fd)) : NULL;
  if (peer) peer->inode = 0;
}

// Clients connect to this address again, as to cancel a query. What the kernel would say leads nowhere.
Answer on_getpeername(const Call *call, int fd, uint64_t address, uint64_t length_address) {
  Peer *peer = peers_noted ? find_peer(caller_socket_inode(call, fd)) : NULL;
  int room;
  if (!peer || !read_memory(call, length_address, &room, sizeof room) || room < 0) return PASS;
  int length = peer->address.sin6_family == AF_INET ? sizeof(struct sockaddr_in) : sizeof(struct sockaddr_in6);
  size_t size = room < length ? room : length;
  struct iovec local[] = {{&peer->address, size}, {&length, sizeof length}};
  struct iovec remote[] = {{(void *)address, size}, {(void *)length_address, sizeof length}};
  bool written =
      is_waiting(call) && process_vm_writev(call->thread, local, 2, remote, 2, 0) == (ssize_t)(size + sizeof length);
  return written ? 0 : PASS;
}

static bool is_connected(int fd) {
  struct tcp_info info;
  return getsockopt(fd, IPPROTO_TCP, TCP_INFO, &info, &(socklen_t){sizeof info}) || info.tcpi_state != TCP_CLOSE;
}

static Address supervisor_at(int family, unsigned port) {
  Address door = {.v4 = {AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}}, .length = sizeof door.v4};
  if (family == AF_INET) return door;
  door = (Address){.v6 = {.sin6_family = AF_INET6, .sin6_port = htons(port)}, .length = sizeof door.v6};
  door.v6.sin6_addr.s6_addr16[5] = 0xffff;
  door.v6.sin6_addr.s6_addr32[3] = htonl(INADDR_LOOPBACK);
  return door;
}

// A yes is "PORT TICKET". A no is an errno if the supervisor has dealt with it, and else empty.
Answer connect_through_supervisor(const Call *call, int fd, const Address *address, const char *name) {
  // Some clients ask whether a connection is finished by making it again.
  if (is_connected(fd)) return -EISCONN;
  char subject[INET6_ADDRSTRLEN + 16], *ticket;
  format(subject, sizeof subject, "%d %s", !(fcntl(fd, F_GETFL) & O_NONBLOCK), name);
  Reply reply = consult(call, "remote", subject);
  if (reply.parked) return PARKED;
  long number = strtol(reply.text, &ticket, 10);
  if (!reply.allowed) return number > 0 ? -number : UNDECIDED;
  if (*ticket != ' ' || !tie_to_loopback(fd)) return UNDECIDED;
  int family = address->any.sa_family;
  if (family == AF_INET6) setsockopt(fd, IPPROTO_IPV6, IPV6_V6ONLY, &(int){0}, sizeof(int));
  Address door = supervisor_at(family, number);
  Answer answer = connect_with_greeting(call, fd, &door, ticket + 1);
  if (answer == 0 || answer == -EINPROGRESS || answer == ALREADY_ANSWERED)
    peers[peers_noted++ % PEER_LIMIT] = (Peer){socket_inode(fd), address->v6};
  return answer;
}
