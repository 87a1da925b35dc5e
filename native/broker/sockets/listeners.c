// Asks the kernel at every connection, since a port that was the run's a moment ago may be another program's now.
#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <netinet/tcp.h>

#include "broker/sockets/sockets.h"

static LIST(uint64_t) own_listeners;

void add_own_listener(uint64_t inode) {
  own_listeners.items = grow(own_listeners.items, own_listeners.count, sizeof inode);
  own_listeners.items[own_listeners.count++] = inode;
}

static bool is_own(uint64_t inode) {
  for (size_t i = own_listeners.count; i-- > 0;)
    if (own_listeners.items[i] == inode) return true;
  return false;
}

// Whether `wide` takes in `narrow`. `::` takes in IPv4 as well, unless its socket is IPv6-only.
static bool covers(const struct in6_addr *wide, bool v6_only, const struct in6_addr *narrow) {
  if (IN6_IS_ADDR_UNSPECIFIED(wide)) return !v6_only || !IN6_IS_ADDR_V4MAPPED(narrow);
  return IN6_ARE_ADDR_EQUAL(wide, narrow) ||
         (IN6_IS_ADDR_V4MAPPED(wide) && !wide->s6_addr32[3] && IN6_IS_ADDR_V4MAPPED(narrow));
}

typedef struct {
  int family;
  uint32_t words[4];
  unsigned port;
  uint64_t inode;
  bool v6_only;
} Row;

static void count(const Row *row, const Endpoint *endpoint, Listeners *found) {
  struct in6_addr address = {.s6_addr32 = {0, 0, htonl(0xffff), row->words[0]}};
  if (row->family == AF_INET6) memcpy(&address, row->words, sizeof address);
  if (row->port != endpoint->port) return;
  if (!covers(&address, row->v6_only, &endpoint->address) && !covers(&endpoint->address, true, &address)) return;
  *(is_own(row->inode) ? &found->own : &found->foreign) = true;
}

static Row read_row(const struct nlmsghdr *header) {
  const struct inet_diag_msg *socket = NLMSG_DATA(header);
  Row row = {.family = socket->idiag_family, .port = ntohs(socket->id.idiag_sport), .inode = socket->idiag_inode};
  memcpy(row.words, socket->id.idiag_src, sizeof row.words);
  const struct nlattr *attribute;
  for (size_t at = NLMSG_SPACE(sizeof *socket); at + NLA_HDRLEN < header->nlmsg_len;
       at += NLA_ALIGN(attribute->nla_len ?: 1)) {
    attribute = (const void *)((const char *)header + at);
    if (attribute->nla_type == INET_DIAG_SKV6ONLY) row.v6_only = ((const char *)attribute)[NLA_HDRLEN];
  }
  return row;
}

static bool ask_sock_diag(int family, const Endpoint *endpoint, Listeners *found) {
  struct {
    struct nlmsghdr header;
    struct inet_diag_req_v2 body;
  } request = {
      {.nlmsg_len = sizeof request, .nlmsg_type = SOCK_DIAG_BY_FAMILY, .nlmsg_flags = NLM_F_REQUEST | NLM_F_DUMP},
      {.sdiag_family = family,
       .sdiag_protocol = IPPROTO_TCP,
       .idiag_states = 1 << TCP_LISTEN,
       .id.idiag_sport = htons(endpoint->port)},
  };
  CLOSED_ON_RETURN int channel = socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_SOCK_DIAG);
  if (send(channel, &request, sizeof request, 0) != sizeof request) return false;
  _Alignas(struct nlmsghdr) char buffer[8192];
  for (ssize_t length; (length = recv(channel, buffer, sizeof buffer, MSG_DONTWAIT)) > 0;)
    for (struct nlmsghdr *header = (void *)buffer; NLMSG_OK(header, length); header = NLMSG_NEXT(header, length)) {
      if (header->nlmsg_type != SOCK_DIAG_BY_FAMILY)
        return header->nlmsg_type == NLMSG_DONE && *(int *)NLMSG_DATA(header) == 0;
      Row row = read_row(header);
      count(&row, endpoint, found);
    }
  return false;
}

// Slower, for kernels without that module. It does not show IPv6-only, so such a listener counts for IPv4 too.
static bool ask_proc(int family, const Endpoint *endpoint, Listeners *found) {
  FILE *table = fopen(family == AF_INET ? "/proc/self/net/tcp" : "/proc/self/net/tcp6", "re");
  if (!table) return family == AF_INET6 && errno == ENOENT;
  char line[256], address[33];
  unsigned state = TCP_LISTEN;
  // Listeners come first.
  while (state == TCP_LISTEN && fgets(line, sizeof line, table)) {
    Row row = {.family = family};
    unsigned long long inode;
    if (sscanf(line, " %*d: %32[0-9A-F]:%x %*s %x %*s %*s %*s %*s %*s %llu", address, &row.port, &state, &inode) != 4)
      continue;
    sscanf(address, "%8x%8x%8x%8x", &row.words[0], &row.words[1], &row.words[2], &row.words[3]);
    row.inode = inode;
    if (state == TCP_LISTEN) count(&row, endpoint, found);
  }
  bool whole = !ferror(table);
  fclose(table);
  return whole;
}

Listeners find_listeners(const Endpoint *endpoint) {
  static const int FAMILIES[] = {AF_INET, AF_INET6};
  static bool without_sock_diag;
  Listeners found = {0};
  for (size_t i = 0; i < COUNT(FAMILIES); i++) {
    without_sock_diag = without_sock_diag || !ask_sock_diag(FAMILIES[i], endpoint, &found);
    if (without_sock_diag && !ask_proc(FAMILIES[i], endpoint, &found)) found.foreign = true;
  }
  return found;
}
