#include "broker/pools.h"

#include <sys/file.h>

#include "plan/ledger.h"
#include "plan/marks.h"

enum { SLOT_LIMIT = 4096 };

static LIST(Pool) pools;

Pool *pool_on(uint64_t mount) {
  EACH(pool, pools) {
    if (pool->mount == mount) return pool;
  }
  return NULL;
}

// A site may lie in /tmp or in a project, where anything could have been put in its place.
static int open_private(int parent, const char *name, uint64_t mount) {
  int fd = open_directory(parent, name);
  if (fd < 0 && errno == ENOENT && (mkdirat(parent, name, S_IRWXU) == 0 || errno == EEXIST))
    fd = open_directory(parent, name);
  FileInfo info;
  if (!inspect(fd, "", &info) || info.mount != mount || info.owner != geteuid() || info.mode & (S_IWGRP | S_IWOTH))
    close_fd(&fd);
  return fd;
}

static int lease_slot(const char *site, uint64_t mount) {
  char above[PATH_MAX], name[16];
  if (!format(above, sizeof above, "%s", site)) return -1;
  char *last = strrchr(above, '/');
  *last++ = 0;
  CLOSED_ON_RETURN int parent = open_exact(AT_FDCWD, above, O_PATH | O_DIRECTORY);
  FileInfo info;
  if (!inspect(parent, "", &info) || info.mount != mount) return -1;
  CLOSED_ON_RETURN int slots = open_private(parent, last, mount);
  for (int number = 0; slots >= 0 && number < SLOT_LIMIT; number++) {
    format(name, sizeof name, "%d", number);
    int slot = open_private(slots, name, mount);
    if (slot < 0 || flock(slot, LOCK_EX | LOCK_NB) == 0) return slot;
    close(slot);
  }
  return -1;
}

// An earlier run had its hands on the spare: it must be empty, and have no other name.
static int open_unused(int slot, const char *name, bool directory, FileInfo *info) {
  int fd = directory ? open_directory(slot, name) : openat(slot, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
  bool unused = fd >= 0 && inspect(fd, "", info) && info->owner == geteuid() &&
                (directory ? is_empty_directory(fd) : S_ISREG(info->mode) && info->links == 1 && info->size == 0);
  if (!unused) close_fd(&fd);
  return fd;
}

static bool ready_spare(const Plan *plan, int layer, int slot, Spare *spare, bool directory, int number) {
  FileInfo info;
  format(spare->name, sizeof spare->name, "%c%d", directory ? 'd' : 'f', number);
  CLOSED_ON_RETURN int fd = open_unused(slot, spare->name, directory, &info);
  if (fd < 0 && remove_tree(slot, spare->name)) {
    if (directory)
      mkdirat(slot, spare->name, S_IRWXU);
    else
      mknodat(slot, spare->name, S_IFREG | S_IRUSR | S_IWUSR, 0);
    fd = open_unused(slot, spare->name, directory, &info);
  }
  if (fd < 0 || !allow_beneath(layer, fd, plan->write_rights & (directory ? UINT64_MAX : plan->file_rights)))
    return false;
  spare->id = info.id;
  spare->directory = -1;
  edit_mark(info.id)->flags = MARK_READ | MARK_WRITE | (directory ? MARK_PARKED : 0);
  return true;
}

static bool fill_pool(const Plan *plan, const Layers *layers, Pool *pool) {
  bool whole = allow_beneath(layers->broker, pool->fd, plan->write_rights);
  for (int i = 0; whole && i < SPARE_FILES; i++)
    whole = ready_spare(plan, layers->command, pool->fd, &pool->files[i], false, i);
  for (int i = 0; whole && i < SPARE_DIRECTORIES; i++)
    whole = ready_spare(plan, layers->command, pool->fd, &pool->directories[i], true, i);
  return whole;
}

static bool mount_of(const char *tree, uint64_t *mount) {
  FileInfo info;
  if (!inspect(AT_FDCWD, tree, &info)) return false;
  *mount = info.mount;
  return true;
}

bool lease_pools(const Plan *plan, const Layers *layers) {
  uint64_t mount;
  EACH(site, plan->pools) {
    int slot = mount_of(site->tree, &mount) && !pool_on(mount) ? lease_slot(site->directory, mount) : -1;
    if (slot < 0) continue;
    pools.items = grow(pools.items, pools.count, sizeof(Pool));
    Pool *pool = &pools.items[pools.count++];
    pool->fd = slot;
    pool->mount = mount;
    if (!fill_pool(plan, layers, pool)) return set_up_failed_as(FAILED_STATE, "make spare files in", site->directory);
  }
  EACH(site, plan->pools) {
    if (mount_of(site->tree, &mount) && !pool_on(mount)) send_notice("no-spares", site->tree);
  }
  return true;
}

void return_pools(void) {
  EACH(pool, pools) {
    FileInfo info;
    for (Spare *spare = pool->files; ledger->used_spare_files && spare < pool->files + SPARE_FILES; spare++)
      if (inspect(pool->fd, spare->name, &info) && (info.links > 1 || info.size)) unlinkat(pool->fd, spare->name, 0);
    close_fd(&pool->fd);
  }
}
