#include "broker/spares.h"

#include <sys/sendfile.h>
#include <sys/xattr.h>

#include "broker/pools.h"
#include "plan/ledger.h"

#define IN_TRANSIT "in-transit"

static uint64_t uses;

static Spare *find_spare(const FileInfo *info) {
  Pool *pool = pool_on(info->mount);
  if (!pool) return NULL;
  Spare *spares = S_ISDIR(info->mode) ? pool->directories : pool->files;
  for (int i = 0; i < (S_ISDIR(info->mode) ? SPARE_DIRECTORIES : SPARE_FILES); i++)
    if (same_file(spares[i].id, info->id)) return &spares[i];
  return NULL;
}

// The one longest unused, since a process may still stand in a directory that it removed, or be about to run a file.
static Spare *oldest(Spare *spares, int count) {
  Spare *best = NULL;
  for (Spare *spare = spares; spare < spares + count; spare++)
    if (!spare->out && !spare->spoilt && (!best || spare->used < best->used)) best = spare;
  if (best) best->used = ++uses;
  return best;
}

static bool is_empty(int parent, const char *name) {
  CLOSED_ON_RETURN int fd = open_directory(parent, name);
  return fd >= 0 && is_empty_directory(fd);
}

void spoil_spare(const FileInfo *info) {
  Spare *spare = find_spare(info);
  if (spare) spare->spoilt = true;
}

bool place_spare_directory(const Entry *entry, const Verdict *verdict, mode_t mode) {
  Pool *pool = pool_on(verdict->directory.mount);
  // Only a real mkdir inherits a group or a default ACL.
  if (!pool || verdict->directory.mode & S_ISGID ||
      getxattr(own_link(entry->directory).text, "system.posix_acl_default", NULL, 0) > 0)
    return false;
  Spare *spare = oldest(pool->directories, SPARE_DIRECTORIES);
  CLOSED_ON_RETURN int fd = spare ? open_directory(pool->fd, spare->name) : -1;
  if (fd < 0 || !is_empty_directory(fd) ||
      renameat2(pool->fd, spare->name, entry->directory, entry->name, RENAME_NOREPLACE))
    return false;
  spare->out = true;
  edit_mark(spare->id)->flags &= ~MARK_PARKED;
  mode_t mask = umask(0);
  futimens(fd, NULL);
  fchmod(fd, mode & ~mask & (ACCESSPERMS | S_ISVTX));
  return true;
}

bool park_spare_directory(const Entry *entry) {
  Spare *spare = S_ISDIR(entry->info.mode) ? find_spare(&entry->info) : NULL;
  if (!spare || spare->spoilt || (entry->info.mode & (S_IRWXU | S_ISGID)) != S_IRWXU ||
      !is_empty(entry->directory, entry->name))
    return false;
  if (renameat2(entry->directory, entry->name, pool_on(entry->info.mount)->fd, spare->name, RENAME_NOREPLACE))
    return false;
  spare->out = false;
  edit_mark(spare->id)->flags |= MARK_PARKED;
  return true;
}

static bool copy_file(int source, int target) {
  struct stat about;
  if (fstat(source, &about) || ftruncate(target, 0)) return false;
  for (off_t offset = 0; offset < about.st_size;)
    if (sendfile(target, source, &offset, about.st_size - offset) <= 0) return false;
  return fchmod(target, about.st_mode & ACCESSPERMS) == 0 &&
         futimens(target, (struct timespec[]){about.st_atim, about.st_mtim}) == 0;
}

// Gives the name that a spare took back to a plain copy.
static void take_back(const Pool *pool, Spare *spare) {
  FileInfo placed;
  if (spare->directory < 0 || !inspect(spare->directory, spare->placed_as, &placed) || !same_file(placed.id, spare->id))
    return;
  Entry entry = {.directory = spare->directory, .file = -1, .exists = true, .info = placed};
  strcpy(entry.name, spare->placed_as);
  Verdict verdict = judge(&entry, false);
  CLOSED_ON_RETURN int source = openat(pool->fd, spare->name, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
  unlinkat(pool->fd, IN_TRANSIT, 0);
  CLOSED_ON_RETURN int target = openat(pool->fd, IN_TRANSIT, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR);
  if (!verdict.writable || source < 0 || target < 0 || !copy_file(source, target)) return;
  if (renameat(pool->fd, IN_TRANSIT, spare->directory, spare->placed_as) == 0) note_arrival(&entry, &verdict);
}

// A spare can be written again once the pool has its only name and nobody has it open or is running it.
static int open_if_free(const Pool *pool, const Spare *spare) {
  FileInfo info;
  if (!inspect(pool->fd, spare->name, &info) || info.links != 1 ||
      fchmodat(pool->fd, spare->name, S_IRUSR | S_IWUSR, 0))
    return -1;
  int fd = openat(pool->fd, spare->name, O_WRONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
  if (fd < 0 || !spare->used) return fd;
  if (fcntl(fd, F_SETLEASE, F_WRLCK) || fcntl(fd, F_SETLEASE, F_UNLCK)) close_fd(&fd);
  return fd;
}

static Spare *free_file(Pool *pool, int *fd) {
  for (Spare *spare = pool->files; spare < pool->files + SPARE_FILES; spare++)
    if (!spare->spoilt && (*fd = open_if_free(pool, spare)) >= 0) return spare;
  for (int tries = 0; tries < SPARE_FILES; tries++) {
    Spare *spare = oldest(pool->files, SPARE_FILES);
    if (spare) take_back(pool, spare);
    if (spare && (*fd = open_if_free(pool, spare)) >= 0) return spare;
  }
  return NULL;
}

bool copy_into_spare(Entry *entry, const Verdict *verdict) {
  Pool *pool = pool_on(entry->info.mount);
  CLOSED_ON_RETURN int source =
      pin_file(entry) < 0 ? -1 : open(own_link(entry->file).text, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
  CLOSED_ON_RETURN int target = -1;
  Spare *spare = pool && source >= 0 ? free_file(pool, &target) : NULL;
  if (!spare) return false;
  ledger->used_spare_files = true;
  spare->used = ++uses;
  unlinkat(pool->fd, IN_TRANSIT, 0);
  if (!copy_file(source, target) || linkat(pool->fd, spare->name, pool->fd, IN_TRANSIT, 0)) return false;
  if (renameat(pool->fd, IN_TRANSIT, entry->directory, entry->name)) return false;
  close_fd(&spare->directory);
  spare->directory = fcntl(entry->directory, F_DUPFD_CLOEXEC, 3);
  strcpy(spare->placed_as, entry->name);
  return note_arrival(entry, verdict);
}
