// The run connects only to Unix sockets that it bound itself, or that the supervisor knows by their identity. Any other
// may be a way out: a bus, a Docker daemon.
#include <inttypes.h>
#include <sys/wait.h>
#include <time.h>

#include "broker/judge.h"
#include "broker/sockets/sockets.h"
#include "broker/supervisor.h"
#include "broker/touches.h"
#include "confine/layers.h"

static bool is_path(const Address *address) { return address->length > UNIX_NAME_OFFSET && address->local.sun_path[0]; }

static const char *path_in(const Address *address) { return address->bytes + UNIX_NAME_OFFSET; }

static Address address_of(const char *path) {
  Address address = {.local.sun_family = AF_UNIX, .length = UNIX_NAME_OFFSET + strlen(path)};
  strcpy(address.bytes + UNIX_NAME_OFFSET, path);
  return address;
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
  if (child < 0 || waitpid(child, &status, 0) < 0) return -errno;
  return WIFEXITED(status) ? -WEXITSTATUS(status) : -EIO;
}

// With holes beneath the directory that layer is not enough. A canonical path is safe there, as none of its names can
// move.
static bool can_keep_spelling(const Entry *entry, const Verdict *verdict, const char *spelt) {
  char path[PATH_MAX];
  if (entry->through_proc || !path_of(entry->directory, entry->name, path)) return false;
  return !verdict->beside_hole || !strcmp(path, spelt);
}

static uint64_t coarse_time(void) {
  struct timespec now;
  clock_gettime(CLOCK_REALTIME_COARSE, &now);
  return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

Answer unix_bind(const Call *call, int fd, const Address *address) {
  if (address->any.sa_family != AF_UNIX || address->length > sizeof address->local) return -EINVAL;
  if (!call->plan->own_unix_sockets) return -EACCES;
  if (!is_path(address)) return abstract_bind(fd, address);
  ENTRY(entry);
  if (!resolve_path(call, AT_FDCWD, path_in(address), false, &entry)) return -errno;
  if (entry.exists || entry.slashed) return entry.exists ? -EADDRINUSE : -ENOENT;
  Verdict verdict = judge(&entry, false);
  const char *rule = name_refusal(&entry, &verdict, S_IFSOCK, false);
  if (rule) return deny(&entry, "bind", rule, -EACCES);
  CLOSED_ON_RETURN int cwd = openat(proc_directory, caller_link(call, AT_FDCWD).text, O_PATH | O_CLOEXEC);
  if (!adopt_umask(call) || !is_waiting(call)) return -ESRCH;
  // probe bind-recorded: remove
  note_creation(&entry, &verdict);
  bool as_spelt = can_keep_spelling(&entry, &verdict, path_in(address));
  Address bare = address_of(entry.name);
  uint64_t began = coarse_time();
  Answer answer = bind_beneath(fd, as_spelt ? cwd : entry.directory, entry.directory, as_spelt ? address : &bare);
  if (answer) return answer;
  if (!note_arrival(&entry, &verdict)) return -errno;
  // An older socket that was renamed into its place meanwhile is not the run's.
  FileInfo made;
  if (inspect(entry.directory, entry.name, &made) && (!made.id.born || made.id.born >= began))
    edit_mark(made.id)->flags |= MARK_BOUND;
  return 0;
}

static Reply may_connect(const Call *call, FileId id) {
  if (find_mark(id).flags & MARK_BOUND) return (Reply){.allowed = true};
  char identity[64];
  format(identity, sizeof identity, "%" PRIu64 ":%" PRIu64 ":%" PRIu64, id.device, id.inode, id.born);
  return consult(call, "unix-socket", identity);
}

Answer unix_connect(const Call *call, int fd, const Address *address) {
  if (address->any.sa_family != AF_UNIX || address->length <= UNIX_NAME_OFFSET ||
      address->length > sizeof address->local)
    return -EINVAL;
  if (!is_path(address)) return abstract_connect(call, fd, address);
  ENTRY(entry);
  if (!resolve_path(call, AT_FDCWD, path_in(address), true, &entry)) return -errno;
  if (!entry.exists || pin_file(&entry) < 0) return -ENOENT;
  if (!S_ISSOCK(entry.info.mode)) return -ECONNREFUSED;
  Reply reply = may_connect(call, entry.info.id);
  if (reply.parked) return PARKED;
  // probe no-run-asks: remove
  if (!reply.allowed) return deny(&entry, "connect", "unix-socket", -EACCES);
  if (!is_waiting(call) || dup2(entry.file, KEPT_FOR_CONNECT) < 0) return -ESRCH;
  Address pinned = address_of(own_link(KEPT_FOR_CONNECT).text);
  return perform_connect(call, fd, try_connect, &pinned, -EAGAIN);
}
