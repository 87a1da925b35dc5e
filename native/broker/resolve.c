#include "broker/resolve.h"

#include <linux/magic.h>
#include <sys/vfs.h>

enum { LINK_LIMIT = 40, PROC_ROOT_INODE = 1 };

typedef struct {
  const Call *call;
  Entry *entry;
  // What is left to walk, from entry->directory.
  char *rest, buffer[2 * PATH_MAX];
  int links;
} Walk;

static bool fail(int error) {
  errno = error;
  return false;
}

void release_entry(Entry *entry) {
  close_fd(&entry->directory);
  close_fd(&entry->file);
}

static bool move_to(Entry *entry, int directory) {
  if (directory < 0) return false;
  close_fd(&entry->directory);
  entry->directory = directory;
  return true;
}

bool path_of(int fd, const char *name, char path[PATH_MAX]) {
  char number[16];
  format(number, sizeof number, "%d", fd);
  ssize_t length = readlinkat(own_descriptors, number, path, PATH_MAX - 1);
  path[length < 0 ? 0 : length] = 0;
  if (length <= 0 || length == PATH_MAX - 1) return false;
  return !name || format(path + length, PATH_MAX - length, "%s%s", length > 1 ? "/" : "", name);
}

// Finds the directory and name of a pinned file. They count only if they still lead to it.
static bool find_name(Entry *entry, int file) {
  static const char DELETED[] = " (deleted)";
  char path[PATH_MAX];
  entry->file = file;
  if (file < 0 || !inspect(file, "", &entry->info) || !path_of(file, NULL, path)) return false;
  entry->exists = entry->nameless = true;
  close_fd(&entry->directory);
  if (*path != '/') return true;
  char *name = strrchr(path, '/');
  *name++ = 0;
  if (!move_to(entry, open_exact(AT_FDCWD, *path ? path : "/", O_PATH | O_DIRECTORY))) return fail(EACCES);
  FileInfo named;
  entry->nameless = !inspect(entry->directory, name, &named) || !same_file(named.id, entry->info.id);
  char *mark = strlen(name) > strlen(DELETED) ? name + strlen(name) - strlen(DELETED) : NULL;
  if (entry->nameless && mark && !strcmp(mark, DELETED)) *mark = 0;
  return format(entry->name, sizeof entry->name, "%s", name);
}

static bool follow_descriptor(Entry *entry, int directory, const char *link) {
  FileInfo info;
  const char *number = strrchr(link, '/');
  entry->held_as = atoi(number ? number + 1 : link);
  entry->held = inspect(directory, link, &info) ? info.mode & (S_IRUSR | S_IWUSR) : 0;
  return find_name(entry, openat(directory, link, O_PATH | O_CLOEXEC));
}

static bool prepend(Walk *walk, const char *text) {
  char joined[sizeof walk->buffer];
  if (!format(joined, sizeof joined, "%s%s", text, walk->rest)) return false;
  walk->rest = strcpy(walk->buffer, joined);
  return true;
}

// The kernel's protected_symlinks: in a directory like /tmp, another user's link is not followed.
static bool may_follow(const Entry *entry, const FileInfo *directory) {
  bool shared = (directory->mode & (S_ISVTX | S_IWOTH)) == (S_ISVTX | S_IWOTH);
  return !shared || entry->info.owner == geteuid() || entry->info.owner == directory->owner || fail(EACCES);
}

static bool follow_self(Walk *walk) {
  char target[48];
  long long process = read_status(walk->call, "\nTgid:", 10);
  if (!strcmp(walk->entry->name, "self"))
    format(target, sizeof target, "%lld", process);
  else
    format(target, sizeof target, "%lld/task/%d", process, walk->call->thread);
  return prepend(walk, target);
}

// Sets *arrived if the link was the last name and a descriptor's: such a link is a jump, not text.
static bool follow_link(Walk *walk, bool last, bool *arrived) {
  Entry *entry = walk->entry;
  char target[PATH_MAX];
  struct statfs system;
  FileInfo directory;
  if (++walk->links > LINK_LIMIT) return fail(ELOOP);
  if (fstatfs(entry->directory, &system) || !inspect(entry->directory, "", &directory) ||
      !may_follow(entry, &directory))
    return false;
  if (system.f_type == PROC_SUPER_MAGIC) {
    entry->through_proc = true;
    if (directory.id.inode != PROC_ROOT_INODE) {
      if ((*arrived = last)) return follow_descriptor(entry, entry->directory, entry->name);
      return move_to(entry, openat(entry->directory, entry->name, O_PATH | O_DIRECTORY | O_CLOEXEC));
    }
    // Left to the kernel, these would be the broker's.
    if (!strcmp(entry->name, "self") || !strcmp(entry->name, "thread-self")) return follow_self(walk);
  }
  ssize_t length = readlinkat(entry->directory, entry->name, target, sizeof target - 1);
  if (length <= 0) return fail(ENOENT);
  target[length] = 0;
  return prepend(walk, target) && (*target != '/' || move_to(entry, open("/", O_PATH | O_CLOEXEC)));
}

// Most paths hold no link, so all but the last name take one system call. Not moving is no failure: the walk goes name
// by name.
static bool leap(Walk *walk) {
  char *end = walk->rest + strlen(walk->rest);
  while (end > walk->rest && end[-1] == '/') end--;
  while (end > walk->rest && end[-1] != '/') end--;
  if (end == walk->rest) return true;
  char kept = *end;
  *end = 0;
  bool moved = move_to(walk->entry, open_exact(walk->entry->directory, walk->rest, O_PATH | O_DIRECTORY));
  *end = kept;
  if (moved) walk->rest = end;
  return moved || errno == ELOOP || errno == ENAMETOOLONG;
}

static bool take_name(Walk *walk, bool *last) {
  Entry *entry = walk->entry;
  walk->rest += strspn(walk->rest, "/");
  size_t length = strcspn(walk->rest, "/");
  if (length > NAME_MAX) return fail(ENAMETOOLONG);
  *(char *)mempcpy(entry->name, length ? walk->rest : ".", length ?: 1) = 0;
  walk->rest += length;
  *last = !walk->rest[strspn(walk->rest, "/")];
  entry->slashed = *last && *walk->rest;
  entry->dotted = !strcmp(entry->name, ".") || !strcmp(entry->name, "..");
  entry->exists = inspect(entry->directory, entry->name, &entry->info);
  return entry->exists || (*last && errno == ENOENT);
}

bool resolve_path(const Call *call, int base, const char *path, bool follow, Entry *entry) {
  Walk walk;
  walk.call = call, walk.entry = entry, walk.links = 0;
  if (!*path || strlen(path) >= PATH_MAX) return fail(*path ? ENAMETOOLONG : ENOENT);
  walk.rest = strcpy(walk.buffer, path);
  if (*path != '/' &&
      !move_to(entry, openat(proc_directory, caller_link(call, base).text, O_PATH | O_DIRECTORY | O_CLOEXEC)))
    return fail(errno == ENOENT ? EBADF : errno);
  if (!leap(&walk) || (entry->directory < 0 && !move_to(entry, open("/", O_PATH | O_CLOEXEC)))) return false;
  for (bool last, arrived = false; !arrived;) {
    if (!take_name(&walk, &last)) return false;
    if (entry->exists && S_ISLNK(entry->info.mode) && (follow || !last)) {
      if (!follow_link(&walk, last, &arrived)) return false;
    } else if (last) {
      return !entry->dotted || find_name(entry, openat(entry->directory, entry->name, O_PATH | O_CLOEXEC));
    } else if (!move_to(entry, openat(entry->directory, entry->name, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)))
      return false;
  }
  return true;
}

bool resolve_descriptor(const Call *call, int fd, Entry *entry) {
  entry->through_proc = true;
  return follow_descriptor(entry, proc_directory, caller_link(call, fd).text) || fail(errno == ENOENT ? EBADF : errno);
}

bool resolve_argument(const Call *call, int base, uint64_t address, int flags, Entry *entry) {
  char path[PATH_MAX];
  if (!read_string(call, address, path, sizeof path)) return false;
  if (!*path && flags & AT_EMPTY_PATH) return resolve_descriptor(call, base, entry);
  // A trailing slash asks for a directory, through a link if need be.
  bool slashed = *path && path[strlen(path) - 1] == '/';
  if (!resolve_path(call, base, path, slashed || !(flags & AT_SYMLINK_NOFOLLOW), entry)) return false;
  return !entry->exists ? fail(ENOENT) : !entry->slashed || S_ISDIR(entry->info.mode) || fail(ENOTDIR);
}

int pin_file(Entry *entry) {
  if (entry->file >= 0) return entry->file;
  FileInfo now;
  entry->file = openat(entry->directory, entry->name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
  if (entry->file >= 0 && inspect(entry->file, "", &now) && same_file(now.id, entry->info.id)) return entry->file;
  close_fd(&entry->file);
  errno = ENOENT;
  return -1;
}
