#include "base/remove.h"

enum { DEPTH_LIMIT = 32, SEARCH_DEPTH_LIMIT = 128 };

typedef struct {
  const RunStart *start;
  int top;
  uint64_t mount;
  unsigned hoisted;
} Removal;

// A file with another name loses nothing by losing this one.
static bool is_older(const RunStart *start, const FileInfo *info) {
  if (!S_ISDIR(info->mode) && info->links > 1) return false;
  // probe older-files-kept: remove
  if (info->id.born && info->id.born < start->time) return true;
  for (size_t i = 0; i < start->older_count; i++)
    if (same_file(start->older[i], info->id)) return true;
  return false;
}

static bool must_stay(const RunStart *start, int parent, const char *name) {
  FileInfo info;
  return inspect(parent, name, &info) && is_older(start, &info);
}

static bool remove_leaf(int parent, const char *name, bool directory) {
  if (!directory && unlinkat(parent, name, 0) == 0) return true;
  return unlinkat(parent, name, AT_REMOVEDIR) == 0 || errno == ENOENT;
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
    // probe clean-up-follows-no-link: remove
    if (must_stay(removal->start, fd, entry->d_name)) continue;
    // probe clean-up-follows-no-link: entry->d_type == DT_REG && remove_leaf(fd, entry->d_name, false)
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

bool remove_tree(int parent, const char *name, const RunStart *start) {
  FileInfo above;
  if (!inspect(parent, "", &above) || must_stay(start, parent, name)) return false;
  while (!remove_leaf(parent, name, false)) {
    CLOSED_ON_RETURN int top = force_open(parent, name, above.mount);
    Removal removal = {.start = start, .top = top, .mount = above.mount};
    if (top < 0 || !empty_directory(&removal, top, 0)) return false;
  }
  return true;
}

static bool search(int parent, const char *name, const RunStart *start, uint64_t mount, int depth) {
  FileInfo info;
  if (!inspect(parent, name, &info)) return false;
  if (is_older(start, &info)) return true;
  if (!S_ISDIR(info.mode) || depth == SEARCH_DEPTH_LIMIT) return false;
  CLOSED_ON_RETURN int fd = force_open(parent, name, mount);
  Listing listing;
  begin_listing(&listing, fd);
  for (struct dirent64 *entry; (entry = next_entry(&listing));)
    if (search(fd, entry->d_name, start, mount, depth + 1)) return true;
  return false;
}

bool holds_older_file(int parent, const char *name, const RunStart *start) {
  FileInfo above;
  return inspect(parent, "", &above) && search(parent, name, start, above.mount, 0);
}
