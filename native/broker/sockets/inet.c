#include <arpa/inet.h>

#include "broker/sockets/sockets.h"
#include "broker/supervisor.h"
#include "plan/ledger.h"

static bool to_endpoint(const Address *address, int family, Endpoint *endpoint) {
  *endpoint = (Endpoint){.port = ntohs(address->v4.sin_port)};
  if (family == AF_INET6) {
    endpoint->address = address->v6.sin6_addr;
  } else {
    endpoint->address.s6_addr16[5] = 0xffff;
    endpoint->address.s6_addr32[3] = address->v4.sin_addr.s_addr;
  }
  return address->any.sa_family == family;
}

static bool is_wildcard(const struct in6_addr *address) {
  return IN6_IS_ADDR_UNSPECIFIED(address) || (IN6_IS_ADDR_V4MAPPED(address) && !address->s6_addr32[3]);
}

static bool is_loopback(const struct in6_addr *address) {
  return IN6_IS_ADDR_LOOPBACK(address) || (IN6_IS_ADDR_V4MAPPED(address) && address->s6_addr[12] == 127);
}

typedef struct {
  char text[INET6_ADDRSTRLEN + 8];
} EndpointName;

static EndpointName name_of(const Endpoint *endpoint) {
  char host[INET6_ADDRSTRLEN];
  EndpointName name;
  bool v4 = IN6_IS_ADDR_V4MAPPED(&endpoint->address);
  inet_ntop(v4 ? AF_INET : AF_INET6, endpoint->address.s6_addr + (v4 ? 12 : 0), host, sizeof host);
  format(name.text, sizeof name.text, "%s%s%s:%u", v4 ? "" : "[", host, v4 ? "" : "]", endpoint->port);
  return name;
}

static Answer refuse(const char *operation, const Endpoint *endpoint, const char *rule) {
  record_denial(operation, name_of(endpoint).text, rule);
  return -EACCES;
}

bool tie_to_loopback(int fd) {
  char device[16] = {0};
  getsockopt(fd, SOL_SOCKET, SO_BINDTODEVICE, device, &(socklen_t){sizeof device});
  return !strcmp(device, "lo") || setsockopt(fd, SOL_SOCKET, SO_BINDTODEVICE, "lo", sizeof "lo") == 0;
}

static Endpoint local_endpoint(int fd) {
  Address address = {.length = sizeof address.v6};
  Endpoint endpoint;
  getsockname(fd, &address.any, &address.length);
  to_endpoint(&address, address.any.sa_family, &endpoint);
  return endpoint;
}

Answer inet_bind(const Call *call, int fd, const Address *address) {
  Endpoint endpoint;
  to_endpoint(address, socket_option(fd, SO_DOMAIN), &endpoint);
  if (!call->plan->open_network && !is_wildcard(&endpoint.address) && !is_loopback(&endpoint.address))
    return refuse("bind", &endpoint, "network");
  return outcome(bind(fd, &address->any, address->length));
}

Answer inet_listen(const Call *call, int fd, int backlog) {
  Endpoint endpoint = local_endpoint(fd);
  bool named = call->plan->open_network && !is_wildcard(&endpoint.address);
  if (!named && !tie_to_loopback(fd)) return refuse("bind", &endpoint, "network");
  // With SO_REUSEPORT it could join another program's listener, and take that one's connections.
  if (endpoint.port && find_listeners(&endpoint).foreign) return -EADDRINUSE;
  // No connection may be left to wait for room (see handshake.c), so there is as much room as the system allows.
  if (listen(fd, call->plan->open_network ? backlog : INT_MAX)) return -errno;
  add_own_listener(socket_inode(fd));
  return 0;
}

static bool is_listed(const Plan *plan, const Endpoint *endpoint) {
  EACH(listed, plan->endpoints) {
    if (listed->port == endpoint->port && IN6_ARE_ADDR_EQUAL(&listed->address, &endpoint->address)) return true;
  }
  return false;
}

// The kernel takes a wildcard for the socket's own address. It is spelt out, so that what is checked is what is
// reached.
static Address with_loopback(const Address *address, Endpoint *endpoint) {
  Address spelt = *address;
  if (!is_wildcard(&endpoint->address)) return spelt;
  if (IN6_IS_ADDR_V4MAPPED(&endpoint->address))
    endpoint->address.s6_addr32[3] = htonl(INADDR_LOOPBACK);
  else
    endpoint->address = in6addr_loopback;
  if (spelt.any.sa_family == AF_INET6)
    spelt.v6.sin6_addr = endpoint->address;
  else
    spelt.v4.sin_addr.s_addr = endpoint->address.s6_addr32[3];
  return spelt;
}

Answer inet_connect(const Call *call, int fd, const Address *address) {
  if (address->any.sa_family == AF_UNSPEC) forget_peer(fd);
  if (call->plan->open_network || address->any.sa_family == AF_UNSPEC)
    return perform_connect(call, fd, try_connect, address, -EINPROGRESS);
  Endpoint endpoint;
  if (!to_endpoint(address, socket_option(fd, SO_DOMAIN), &endpoint)) return -EAFNOSUPPORT;
  Address checked = with_loopback(address, &endpoint);
  if (socket_option(fd, SO_PROTOCOL) != IPPROTO_TCP) return refuse("connect", &endpoint, "network");
  if (!is_loopback(&endpoint.address)) {
    Answer led = connect_through_supervisor(call, fd, address, name_of(&endpoint).text);
    return led == UNDECIDED ? refuse("connect", &endpoint, "network") : led;
  }
  if (!tie_to_loopback(fd)) return refuse("connect", &endpoint, "network");
  // probe local-services-closed: true
  if (is_listed(call->plan, &endpoint)) return perform_connect(call, fd, try_connect, &checked, -EINPROGRESS);
  Answer answer = connect_to_own_listener(call, fd, &checked, &endpoint);
  if (answer != -EACCES) return answer;
  Reply reply = consult(call, "local-service", name_of(&endpoint).text);
  if (reply.parked) return PARKED;
  if (!reply.allowed) return refuse("connect", &endpoint, "local-service");
  return perform_connect(call, fd, try_connect, &checked, -EINPROGRESS);
}
