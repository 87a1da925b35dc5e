// The run connects only to Unix sockets that it bound itself. Any other may be a way out: a bus, a Docker daemon.
#include <stddef.h>
#include <sys/wait.h>
#include <time.h>

#include "broker/creation.h"
#include "broker/sockets/sockets.h"
#include "confine/layers.h"
#include "plan/holes.h"
#include "plan/ledger.h"

#define PATH_OFFSET offsetof(struct sockaddr_un, sun_path)

typedef struct {
  Address address;
  uint64_t inode;
} AbstractSocket;

static LIST(AbstractSocket) abstract_sockets;

static bool is_path(const Address *address) { return address->length > PATH_OFFSET && address->local.sun_path[0]; }

static const char *path_in(const Address *address) { return address->bytes + PATH_OFFSET; }

static Address address_of(const char *path) {
  Address address = {.local.sun_family = AF_UNIX, .length = PATH_OFFSET + strlen(path)};
  strcpy(address.bytes + PATH_OFFSET, path);
  return address;
}

static AbstractSocket *find_abstract(const Address *address) {
  EACH(known, abstract_sockets) {
    if (known->address.length == address->length && !memcmp(known->address.bytes, address->bytes, address->length))
      return known;
  }
  return NULL;
}

static Answer bind_abstract(int fd, const Address *address) {
  Address bound = {.length = sizeof bound.local};
  if (bind(fd, &address->any, address->length) || getsockname(fd, &bound.any, &bound.length)) return -errno;
  AbstractSocket *known = find_abstract(&bound);
  if (!known) {
    abstract_sockets.items = grow(abstract_sockets.items, abstract_sockets.count, sizeof *known);
    known = &abstract_sockets.items[abstract_sockets.count++];
  }
  *known = (AbstractSocket){bound, socket_inode(fd)};
  return 0;
}

// `bind` has no *at form, and the socket keeps the path as it was spelt. A child looks that path up again, in a layer
// that lets it make a socket beneath the pinned directory alone.
static Answer bind_beneath(int fd, int start, int directory, const Address *address) {
  pid_t child = fork();
  if (child == 0) {
    int layer = create_layer(&(struct landlock_ruleset){.files = RIGHT_MAKE_SOCKET});
    bool ready = allow_beneath(layer, directory, RIGHT_MAKE_SOCKET) && enter_layer(layer) && fchdir(start) == 0;
    _exit(ready && bind(fd, &address->any, address->length) == 0 ? 0 : errno);
  }
  int status;
  return child < 0 || waitpid(child, &status, 0) < 0 ? -errno : WIFEXITED(status) ? -WEXITSTATUS(status) : -EIO;
}

// With holes beneath the directory that layer is not enough. A canonical path is safe there, as none of its names can
// move.
static bool can_keep_spelling(const Entry *entry, const char *spelt) {
  char directory[PATH_MAX], path[PATH_MAX];
  if (entry->through_proc || !path_of(entry->directory, NULL, directory) ||
      !path_of(entry->directory, entry->name, path))
    return false;
  return !look_up_path(directory).beneath || !strcmp(path, spelt);
}

static uint64_t coarse_time(void) {
  struct timespec now;
  clock_gettime(CLOCK_REALTIME_COARSE, &now);
  return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

Answer unix_bind(const Call *call, int fd, const Address *address) {
  if (address->any.sa_family != AF_UNIX || address->length > sizeof address->local) return -EINVAL;
  if (!call->plan->own_unix_sockets) return -EACCES;
  if (!is_path(address)) return bind_abstract(fd, address);
  ENTRY(entry);
  if (!resolve_path(call, AT_FDCWD, path_in(address), false, &entry)) return -errno;
  if (entry.exists || entry.slashed) return entry.exists ? -EADDRINUSE : -ENOENT;
  Verdict verdict = judge(&entry, false);
  const char *rule = name_refusal(&entry, &verdict, S_IFSOCK, false);
  if (rule) return deny(&entry, "bind", rule, -EACCES);
  CLOSED_ON_RETURN int cwd = openat(proc_directory, caller_link(call, AT_FDCWD).text, O_PATH | O_CLOEXEC);
  if (!adopt_umask(call) || !is_waiting(call)) return -ESRCH;
  bool as_spelt = can_keep_spelling(&entry, path_in(address));
  Address bare = address_of(entry.name);
  uint64_t began = coarse_time();
  Answer answer = bind_beneath(fd, as_spelt ? cwd : entry.directory, entry.directory, as_spelt ? address : &bare);
  if (answer || !note_arrival(&entry, &verdict)) return answer ?: -errno;
  // An older socket that was renamed into its place meanwhile is not the run's.
  FileInfo made;
  if (inspect(entry.directory, entry.name, &made) && (!made.id.born || made.id.born >= began))
    edit_mark(made.id)->flags |= MARK_BOUND;
  return 0;
}

// An abstract name is free for anyone once its socket has closed.
static bool is_open(uint64_t inode) {
  FILE *table = fopen("/proc/self/net/unix", "re");
  char line[512];
  unsigned long long listed = 0;
  while (table && listed != inode && fgets(line, sizeof line, table))
    sscanf(line, "%*s %*s %*s %*s %*s %*s %llu", &listed);
  if (table) fclose(table);
  return listed == inode;
}

static Answer connect_abstract(const Call *call, int fd, const Address *address) {
  const AbstractSocket *known = find_abstract(address);
  if (known) return is_open(known->inode) ? perform_connect(call, fd, address) : -ECONNREFUSED;
  char target[sizeof address->bytes + 1];
  format(target, sizeof target, "@%s", path_in(address) + 1);
  record_denial("connect", target, "unix-socket");
  return -ECONNREFUSED;
}

Answer unix_connect(const Call *call, int fd, const Address *address) {
  if (address->any.sa_family != AF_UNIX || address->length <= PATH_OFFSET || address->length > sizeof address->local)
    return -EINVAL;
  if (!is_path(address)) return connect_abstract(call, fd, address);
  ENTRY(entry);
  if (!resolve_path(call, AT_FDCWD, path_in(address), true, &entry)) return -errno;
  if (!entry.exists || pin_file(&entry) < 0) return -ENOENT;
  if (!S_ISSOCK(entry.info.mode)) return -ECONNREFUSED;
  if (!(find_mark(entry.info.id).flags & MARK_BOUND)) return deny(&entry, "connect", "unix-socket", -EACCES);
  // An errand keeps the standard descriptors, so the pin goes where it will find it too.
  if (!is_waiting(call) || dup2(entry.file, STDOUT_FILENO) < 0) return -ESRCH;
  Address pinned = address_of(own_link(STDOUT_FILENO).text);
  return perform_connect(call, fd, &pinned);
}
