#include "base/files.h"

#include <sys/sysmacros.h>

bool inspect(int directory, const char *name, FileInfo *info) {
  struct statx found;
  int flags = AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH | AT_NO_AUTOMOUNT;
  // No change or modification time: asking for them makes the next write of the file dearer.
  unsigned wanted =
      STATX_TYPE | STATX_MODE | STATX_NLINK | STATX_UID | STATX_INO | STATX_SIZE | STATX_BTIME | STATX_MNT_ID;
  if (statx(directory, name, flags, wanted, &found)) return false;
  uint64_t born = found.stx_mask & STATX_BTIME ? found.stx_btime.tv_sec * 1000000000ULL + found.stx_btime.tv_nsec : 0;
  *info = (FileInfo){
      .id = {makedev(found.stx_dev_major, found.stx_dev_minor), found.stx_ino, born},
      .mount = found.stx_mnt_id,
      .size = found.stx_size,
      .mode = found.stx_mode,
      .owner = found.stx_uid,
      .links = found.stx_nlink,
  };
  return true;
}

bool same_inode(FileId one, FileId other) { return one.inode == other.inode && one.device == other.device; }

bool same_file(FileId one, FileId other) {
  return same_inode(one, other) && (one.born == other.born || !one.born || !other.born);
}

void begin_listing(Listing *listing, int fd) {
  listing->fd = fd;
  listing->size = listing->at = 0;
  listing->failed = false;
}

struct dirent64 *next_entry(Listing *listing) {
  for (;;) {
    if (listing->at >= listing->size) {
      listing->at = 0;
      listing->size = getdents64(listing->fd, listing->buffer, sizeof listing->buffer);
      listing->failed = listing->size < 0;
      if (listing->size <= 0) return NULL;
    }
    struct dirent64 *entry = (struct dirent64 *)(listing->buffer + listing->at);
    listing->at += entry->d_reclen;
    const char *name = entry->d_name;
    if (name[0] != '.' || (name[1] && (name[1] != '.' || name[2]))) return entry;
  }
}

int open_directory(int parent, const char *name) {
  return openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

bool has_entries(int parent, const char *name) {
  CLOSED_ON_RETURN int directory = open_directory(parent, name);
  Listing listing;
  begin_listing(&listing, directory);
  return next_entry(&listing);
}

int force_open(int parent, const char *name, uint64_t mount) {
  // probe clean-up-follows-no-link: without O_NOFOLLOW
  CLOSED_ON_RETURN int pin = openat(parent, name, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
  FileInfo info;
  if (pin < 0 || !inspect(pin, "", &info) || info.mount != mount) return -1;
  char link[32];
  if ((info.mode & S_IRWXU) != S_IRWXU && format(link, sizeof link, "/proc/self/fd/%d", pin)) chmod(link, S_IRWXU);
  return open_directory(pin, ".");
}

bool current_path(int fd, char path[PATH_MAX]) {
  char link[32];
  format(link, sizeof link, "/proc/self/fd/%d", fd);
  ssize_t length = readlink(link, path, PATH_MAX - 1);
  if (length <= 0 || length == PATH_MAX - 1) return false;
  path[length] = 0;
  return *path == '/';
}
