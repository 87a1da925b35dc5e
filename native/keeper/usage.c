#include "keeper/usage.h"

#include "keeper/census.h"
#include "plan/ledger.h"

enum { DEPTH_LIMIT = 128, BLOCK = 512 };

typedef LIST(FileId) FileIds;

static void add_tree(Usage *usage, int parent, const char *name, int depth) {
  struct stat status;
  if (fstatat(parent, name, &status, AT_SYMLINK_NOFOLLOW)) {
    if (errno == EACCES) usage->unreadable++;
    return;
  }
  bool directory = S_ISDIR(status.st_mode);
  // Each of a file's names bears its share.
  usage->bytes += status.st_blocks * BLOCK / (directory || !status.st_nlink ? 1 : status.st_nlink);
  if (!directory) return;
  errno = ELOOP;
  CLOSED_ON_RETURN int fd = depth < DEPTH_LIMIT ? open_directory(parent, name) : -1;
  if (fd < 0) {
    if (errno != ENOENT) usage->unreadable++;
    return;
  }
  Listing listing;
  begin_listing(&listing, fd);
  for (struct dirent64 *entry; (entry = next_entry(&listing));) add_tree(usage, fd, entry->d_name, depth + 1);
}

static bool is_new(FileIds *seen, FileId id) {
  EACH(each, *seen) if (same_inode(*each, id)) return false;
  seen->items = grow(seen->items, seen->count, sizeof id);
  seen->items[seen->count++] = id;
  return true;
}

static void add_nameless_files(Usage *usage, pid_t process, FileIds *seen) {
  char path[32];
  format(path, sizeof path, "/proc/%d/fd", process);
  CLOSED_ON_RETURN int descriptors = open_directory(AT_FDCWD, path);
  Listing listing;
  begin_listing(&listing, descriptors);
  for (struct dirent64 *entry; (entry = next_entry(&listing));) {
    struct stat status;
    if (fstatat(descriptors, entry->d_name, &status, 0) || !S_ISREG(status.st_mode) || status.st_nlink) continue;
    if (is_new(seen, (FileId){.device = status.st_dev, .inode = status.st_ino}))
      usage->bytes += status.st_blocks * BLOCK;
  }
}

Usage measure_usage(const Plan *plan) {
  Usage usage = {0};
  EACH(root, plan->disk_roots) add_tree(&usage, AT_FDCWD, *root, 0);
  // The broker changes this list meanwhile. At worst, an entry is missed until the next walk.
  for (size_t i = 0; i < ledger->owned_count; i++) {
    Owned owned = ledger->owned[i];
    owned.name[NAME_MAX] = 0;
    // probe tmp-counts-as-disk: remove
    add_tree(&usage, owned.directory, owned.name, 0);
  }
  Pids processes = list_run();
  FileIds seen = {0};
  // probe nameless-files-count: remove
  EACH(process, processes) add_nameless_files(&usage, *process, &seen);
  free(processes.items);
  free(seen.items);
  return usage;
}
