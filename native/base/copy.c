#include "base/copy.h"

#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/xattr.h>

enum { CHUNK = 65536, USER_FLAGS = FS_NODUMP_FL | FS_NOATIME_FL | FS_SYNC_FL };

typedef bool ChunkAction(int target, const char *data, size_t size, off_t offset);

static bool for_each_chunk(int source, int target, ChunkAction *action) {
  static char data[CHUNK];
  off_t offset = 0;
  while ((offset = lseek(source, offset, SEEK_DATA)) >= 0) {
    off_t length = lseek(source, offset, SEEK_HOLE) - offset;
    ssize_t size = pread(source, data, length < CHUNK ? length : CHUNK, offset);
    if (size <= 0 || !action(target, data, size, offset)) return false;
    offset += size;
  }
  return errno == ENXIO;
}

static bool write_chunk(int target, const char *data, size_t size, off_t offset) {
  return pwrite(target, data, size, offset) == (ssize_t)size;
}

static bool has_chunk(int target, const char *data, size_t size, off_t offset) {
  static char found[CHUNK];
  return pread(target, found, size, offset) == (ssize_t)size && !memcmp(found, data, size);
}

bool copy_content(int source, int target) {
  struct stat about;
  if (fstat(source, &about) || ftruncate(target, 0) || ftruncate(target, about.st_size)) return false;
  return for_each_chunk(source, target, write_chunk);
}

bool same_content(int one, int other) {
  if (lseek(one, 0, SEEK_END) != lseek(other, 0, SEEK_END)) return false;
  return for_each_chunk(one, other, has_chunk) && for_each_chunk(other, one, has_chunk);
}

// The other attributes are the system's, such as a security label.
static bool is_users_attribute(const char *name) {
  return !strncmp(name, "user.", 5) || !strcmp(name, "system.posix_acl_access");
}

static bool copy_extended_attributes(int source, int target) {
  static char names[XATTR_LIST_MAX], value[XATTR_SIZE_MAX];
  ssize_t length = flistxattr(target, names, sizeof names);
  for (ssize_t at = 0; at < length; at += strlen(names + at) + 1)
    if (is_users_attribute(names + at) && fremovexattr(target, names + at)) return false;
  length = flistxattr(source, names, sizeof names);
  for (ssize_t at = 0; at < length; at += strlen(names + at) + 1) {
    if (!is_users_attribute(names + at)) continue;
    ssize_t size = fgetxattr(source, names + at, value, sizeof value);
    // Only a writable file takes an attribute, and an ACL sets the mode.
    struct stat about;
    if (size < 0 || fstat(target, &about) || fchmod(target, about.st_mode | S_IWUSR)) return false;
    if (fsetxattr(target, names + at, value, size, 0)) return false;
  }
  return true;
}

static bool copy_flags(int source, int target) {
  int wanted = 0, flags = 0;
  if (ioctl(source, FS_IOC_GETFLAGS, &wanted) || ioctl(target, FS_IOC_GETFLAGS, &flags)) return true;
  if ((wanted & USER_FLAGS) == (flags & USER_FLAGS)) return true;
  flags = (flags & ~USER_FLAGS) | (wanted & USER_FLAGS);
  return ioctl(target, FS_IOC_SETFLAGS, &flags) == 0;
}

bool copy_attributes(int source, int target) {
  struct stat wanted, had;
  if (fstat(source, &wanted) || fstat(target, &had)) return false;
  if (wanted.st_gid != had.st_gid && fchown(target, -1, wanted.st_gid)) return false;
  if (fchmod(target, had.st_mode | S_IRUSR | S_IWUSR)) return false;
  bool copied = copy_extended_attributes(source, target) && copy_flags(source, target);
  if (fchmod(target, wanted.st_mode & ACCESSPERMS)) return false;
  return copied && futimens(target, (struct timespec[]){wanted.st_atim, wanted.st_mtim}) == 0;
}
