// Landlock's network rules match ports, not addresses. So `bind`, `listen` and `connect` are never passed: the broker
// performs them on its own copy of the socket and of the address.
#pragma once
#include <stddef.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "broker/errand.h"

#define UNIX_NAME_OFFSET offsetof(struct sockaddr_un, sun_path)
// The child that retries a connection keeps the standard descriptors, so a second one that a try needs is put here.
enum { KEPT_FOR_CONNECT = STDOUT_FILENO };

typedef struct {
  union {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
    struct sockaddr_un local;
    // One byte more than any address, so that a path always ends.
    char bytes[sizeof(struct sockaddr_storage) + 1];
  };
  socklen_t length;
} Address;

int socket_option(int fd, int name);
uint64_t socket_inode(int fd);
// The inode of the caller's socket; 0 if `fd` is none.
uint64_t caller_socket_inode(const Call *call, int fd);
// One plain `connect` to the Address in `context`.
Attempt try_connect;
// Repeats `attempt` for as long as the caller's own call would wait, without holding up the broker. `late` is the
// answer once the socket's SO_SNDTIMEO has passed.
Answer perform_connect(const Call *call, int fd, Attempt *attempt, const void *context, Answer late);

Answer inet_bind(const Call *call, int fd, const Address *address);
Answer inet_listen(const Call *call, int fd, int backlog);
Answer inet_connect(const Call *call, int fd, const Address *address);
// Connects only if, at the moment of the handshake, the listeners at `endpoint` are the run's own; else -EACCES.
Answer connect_to_own_listener(const Call *call, int fd, const Address *address, const Endpoint *endpoint);
// Sends `text` ahead of the caller's own bytes, by which the supervisor knows what a connection is for.
Answer connect_with_greeting(const Call *call, int fd, const Address *address, const char *text);
// Whatever its address or routing options, such a socket talks to this machine alone. Undoing it takes a capability.
bool tie_to_loopback(int fd);
// For an address that is not on loopback, spelt out in `name`. UNDECIDED if the supervisor knows nothing of it.
Answer connect_through_supervisor(const Call *call, int fd, const Address *address, const char *name);
// The socket is no longer connected through the supervisor.
void forget_peer(int fd);

// UDP while the network is closed.
Answer make_mute_socket(const Call *call, int family);
Answer bind_mute_socket(int fd, int family, const Address *address);
Answer refuse_udp(void);

Answer abstract_bind(int fd, const Address *address);
Answer abstract_connect(const Call *call, int fd, const Address *address);
Answer unix_bind(const Call *call, int fd, const Address *address);
Answer unix_connect(const Call *call, int fd, const Address *address);

// Where pidfd_getfd is refused, the broker makes every socket and holds a copy until it is connected or listening.
Answer make_held_socket(const Call *call, int family, int type, int protocol);
// Holds a copy of a socket that the broker has made. False with errno.
bool hold_socket(int fd);
// A copy of the held socket that is the caller's `fd`. Fails with EISCONN for one that is no longer held.
int copy_held_socket(const Call *call, int fd);
void let_go_of_socket(int fd);
// Closes held sockets that the run has closed, which would otherwise keep their addresses.
void collect_held_sockets(void);

// Who listens where a connection to this endpoint could arrive.
typedef struct {
  bool own, foreign;
} Listeners;
Listeners find_listeners(const Endpoint *endpoint);
void add_own_listener(uint64_t inode);
