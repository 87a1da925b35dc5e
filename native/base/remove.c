#include "base/files.h"

enum { DEPTH_LIMIT = 32 };

typedef struct {
  int top;
  uint64_t mount;
  unsigned hoisted;
} Removal;

static bool remove_leaf(int parent, const char *name, bool directory) {
  if (!directory && unlinkat(parent, name, 0) == 0) return true;
  return unlinkat(parent, name, AT_REMOVEDIR) == 0 || errno == ENOENT;
}

// Opens a directory that its owner may have made unreadable or unwritable.
static int force_open(int parent, const char *name, uint64_t mount) {
  CLOSED_ON_RETURN int pin = openat(parent, name, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
  FileInfo info;
  if (pin < 0 || !inspect(pin, "", &info) || info.mount != mount) return -1;
  char link[32];
  if ((info.mode & S_IRWXU) != S_IRWXU && format(link, sizeof link, "/proc/self/fd/%d", pin)) chmod(link, S_IRWXU);
  return open_directory(pin, ".");
}

// What lies too deep moves up to the top for a later pass, so that neither stack nor descriptors run out.
static void hoist(Removal *removal, int parent, const char *name) {
  char fresh[32];
  do format(fresh, sizeof fresh, "hoisted-%u", removal->hoisted++);
  while (renameat(parent, name, removal->top, fresh) && (errno == ENOTEMPTY || errno == ENOTDIR || errno == EEXIST));
}

static bool empty_directory(Removal *removal, int fd, int depth) {
  Listing listing;
  begin_listing(&listing, fd);
  bool progress = false;
  for (struct dirent64 *entry; (entry = next_entry(&listing));) {
    if (remove_leaf(fd, entry->d_name, entry->d_type == DT_DIR)) {
      progress = true;
      continue;
    }
    CLOSED_ON_RETURN int child = force_open(fd, entry->d_name, removal->mount);
    if (child < 0) continue;
    if (depth == DEPTH_LIMIT)
      hoist(removal, fd, entry->d_name);
    else
      progress |= empty_directory(removal, child, depth + 1);
    progress |= remove_leaf(fd, entry->d_name, true);
  }
  return progress;
}

bool remove_tree(int parent, const char *name) {
  FileInfo above;
  if (!inspect(parent, "", &above)) return false;
  while (!remove_leaf(parent, name, false)) {
    CLOSED_ON_RETURN int top = force_open(parent, name, above.mount);
    Removal removal = {.top = top, .mount = above.mount};
    if (top < 0 || !empty_directory(&removal, top, 0)) return false;
  }
  return true;
}
