#include "broker/spares.h"

#include <sys/xattr.h>

#include "broker/pools.h"

// Only a real mkdir inherits a group or a default ACL, and only from the directory that it is made in.
static bool passes_on_attributes(int directory) {
  FileInfo info;
  if (!inspect(directory, "", &info) || info.mode & S_ISGID) return true;
  return getxattr(own_link(directory).text, "system.posix_acl_default", NULL, 0) > 0;
}

static bool is_empty(int directory) {
  Listing listing;
  begin_listing(&listing, directory);
  return !next_entry(&listing) && !listing.failed;
}

bool place_spare_directory(const Entry *entry, const Verdict *verdict, mode_t mode) {
  Pool *pool = pool_on(verdict->directory.mount);
  if (!pool || pool->directories_used == SPARE_DIRECTORIES) return false;
  if (passes_on_attributes(entry->directory) || passes_on_attributes(pool->fd)) return false;
  PoolName name = pool_name("d", pool->directories_used++);
  CLOSED_ON_RETURN int fd = open_directory(pool->fd, name.text);
  FileInfo info;
  // Its rule lets the command write in a spare that is still in the pool.
  if (!inspect(fd, "", &info) || !is_empty(fd)) return false;
  if (renameat2(pool->fd, name.text, entry->directory, entry->name, RENAME_NOREPLACE)) return false;
  edit_mark(info.id)->flags &= ~MARK_IN_POOL;
  mode_t mask = umask(0);
  futimens(fd, NULL);
  fchmod(fd, mode & ~mask & (ACCESSPERMS | S_ISVTX));
  return true;
}
