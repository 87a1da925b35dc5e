#include "broker/pools.h"

#include <sys/file.h>

#include "plan/ledger.h"
#include "plan/marks.h"
#include "state/journal.h"
#include "state/leftovers.h"

#define POOL_PREFIX "pool-"
enum { POOL_LIMIT = 4096 };

static LIST(Pool) pools;

Pool *pool_on(uint64_t mount) {
  EACH(pool, pools) {
    if (pool->mount == mount) return pool;
  }
  return NULL;
}

PoolName pool_name(const char *prefix, uint64_t number) {
  PoolName name;
  format(name.text, sizeof name.text, "%s%llu", prefix, (unsigned long long)number);
  return name;
}

// A directory with something in it moves up to the site, out of any later sweep's way.
static void keep_directory(int site, int pool, const char *name) {
  FileInfo info;
  if (!inspect(pool, name, &info)) return;
  PoolName kept = pool_name("kept-", info.id.inode);
  if (renameat(pool, name, site, kept.text) == 0) note_kept(site, kept.text);
}

// `start` is NULL for a pool that a killed run left. A run can move the user's files into a spare directory, and
// without its start nothing shows whose they are. So a directory that holds anything is then kept.
static void remove_pool(int site, const char *name, int pool, const RunStart *start) {
  Listing listing;
  begin_listing(&listing, pool);
  for (struct dirent64 *entry; (entry = next_entry(&listing));) {
    char program[PATH_MAX] = "";
    bool parted = !strncmp(entry->d_name, PARTED_PREFIX, strlen(PARTED_PREFIX));
    if (parted && readlinkat(pool, entry->d_name, program, sizeof program - 1) > 0) note_link_parted(program);
    if (unlinkat(pool, entry->d_name, 0) == 0 || unlinkat(pool, entry->d_name, AT_REMOVEDIR) == 0) continue;
    if (!start || !remove_tree(pool, entry->d_name, start)) keep_directory(site, pool, entry->d_name);
  }
  unlinkat(site, name, AT_REMOVEDIR);
}

static bool is_pool_name(const char *name) {
  if (strncmp(name, POOL_PREFIX, strlen(POOL_PREFIX))) return false;
  const char *number = name + strlen(POOL_PREFIX);
  return *number && !number[strspn(number, "0123456789")];
}

// -1 if a live run has the pool, or a sweep has removed it.
static int lock_pool(int site, const char *name) {
  int fd = open_directory(site, name);
  FileInfo held, named;
  bool locked = fd >= 0 && flock(fd, LOCK_EX | LOCK_NB) == 0 && inspect(fd, "", &held) && inspect(site, name, &named);
  if (!locked || !same_inode(held.id, named.id)) close_fd(&fd);
  return fd;
}

static void sweep_pools(int site) {
  Listing listing;
  begin_listing(&listing, site);
  for (struct dirent64 *entry; (entry = next_entry(&listing));) {
    CLOSED_ON_RETURN int pool = is_pool_name(entry->d_name) ? lock_pool(site, entry->d_name) : -1;
    if (pool >= 0) remove_pool(site, entry->d_name, pool, NULL);
  }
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

static int open_site(const char *path, uint64_t mount) {
  char above[PATH_MAX];
  if (!format(above, sizeof above, "%s", path)) return -1;
  char *last = strrchr(above, '/');
  *last++ = 0;
  CLOSED_ON_RETURN int parent = open_exact(AT_FDCWD, above, O_PATH | O_DIRECTORY);
  FileInfo info;
  if (!inspect(parent, "", &info) || info.mount != mount) return -1;
  return open_private(parent, last, mount);
}

static bool open_pool(const char *site, Pool *pool) {
  pool->site = open_site(site, pool->mount);
  if (pool->site < 0) return false;
  sweep_pools(pool->site);
  for (int number = 0; number < POOL_LIMIT; number++) {
    pool->name = pool_name(POOL_PREFIX, number);
    bool made = mkdirat(pool->site, pool->name.text, S_IRWXU) == 0;
    if (!made && errno != EEXIST) break;
    if (made && (pool->fd = lock_pool(pool->site, pool->name.text)) >= 0) return true;
  }
  close_fd(&pool->site);
  return false;
}

static bool give_rule(int layer, int pool, const char *name, uint64_t rights, unsigned marks) {
  CLOSED_ON_RETURN int fd = openat(pool, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
  FileInfo info;
  if (!inspect(fd, "", &info) || !allow_beneath(layer, fd, rights)) return false;
  edit_mark(info.id)->flags = MARK_READ | MARK_WRITE | marks;
  return true;
}

static bool fill_pool(const Plan *plan, const Layers *layers, int pool) {
  for (int i = 0; i < SPARE_FILES; i++) {
    PoolName name = pool_name("f", i);
    if (mknodat(pool, name.text, S_IFREG | S_IRUSR | S_IWUSR, 0)) return false;
    if (!give_rule(layers->command, pool, name.text, plan->write_rights & plan->file_rights, 0)) return false;
  }
  for (int i = 0; i < SPARE_DIRECTORIES; i++) {
    PoolName name = pool_name("d", i);
    if (mkdirat(pool, name.text, S_IRWXU)) return false;
    if (!give_rule(layers->command, pool, name.text, plan->write_rights, MARK_IN_POOL)) return false;
  }
  return allow_beneath(layers->broker, pool, plan->write_rights);
}

static bool mount_of(const char *tree, uint64_t *mount) {
  FileInfo info;
  if (!inspect(AT_FDCWD, tree, &info)) return false;
  *mount = info.mount;
  return true;
}

bool make_pools(const Plan *plan, const Layers *layers) {
  EACH(site, plan->pools) {
    Pool pool = {0};
    if (!mount_of(site->tree, &pool.mount) || pool_on(pool.mount) || !open_pool(site->directory, &pool)) continue;
    pools.items = grow(pools.items, pools.count, sizeof pool);
    pools.items[pools.count++] = pool;
    if (!fill_pool(plan, layers, pool.fd)) return set_up_failed("make spare files in", site->directory);
  }
  EACH(site, plan->pools) {
    uint64_t mount;
    if (mount_of(site->tree, &mount) && !pool_on(mount)) send_notice("no-spares", site->tree);
  }
  return true;
}

void remove_pools(void) {
  RunStart start = own_run_start();
  EACH(pool, pools) {
    remove_pool(pool->site, pool->name.text, pool->fd, &start);
    close_fd(&pool->fd);
    close_fd(&pool->site);
  }
  pools.count = 0;
  free(start.older);
}
