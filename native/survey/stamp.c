// A directory's stamp is a digest of the names and the stat data of all that lies in it, at any depth. While it stays
// the same, a snapshot can reuse what it stored of that directory. A directory that cannot be read whole gets none.
#include "base/files.h"
#include "survey/names.h"
#include "survey/survey.h"

enum { DEPTH_LIMIT = 128, LENGTH_LIMIT = PATH_MAX - 2 * (NAME_MAX + 1) };

typedef struct {
  Message reply;
  // Unknown to the run, which could otherwise choose file times that cancel its change out.
  uint64_t seed;
  uint64_t most_entries, largest_file;
  uint64_t entries, bytes;
  uint64_t *avoided;
  size_t avoided_count;
  char path[PATH_MAX];
} Stamping;

static bool stamp_directory(Stamping *stamping, int opened, size_t length, int depth, uint64_t *stamp);
static int by_number(const void *one, const void *other);

void answer_stamp(Message *request) {
  Stamping stamping = {.reply = begin_message("stamped")};
  const char *root = take_text(request, "root");
  stamping.seed = take_number(request, "seed");
  stamping.most_entries = take_number(request, "mostEntries");
  stamping.largest_file = take_number(request, "largestFile");
  while (has_more(request) && !strcmp(take_record(request), "avoid")) {
    FileInfo info;
    if (!inspect(AT_FDCWD, take_text(request, "path"), &info)) continue;
    stamping.avoided = grow(stamping.avoided, stamping.avoided_count, sizeof(uint64_t));
    stamping.avoided[stamping.avoided_count++] = info.id.inode;
  }
  if (stamping.avoided_count) qsort(stamping.avoided, stamping.avoided_count, sizeof(uint64_t), by_number);
  uint64_t stamp;
  if (format(stamping.path, sizeof stamping.path, "%s", root))
    stamp_directory(&stamping, open_exact(AT_FDCWD, root, O_RDONLY | O_DIRECTORY), strlen(root), 0, &stamp);
  free(stamping.avoided);
  put_record(&stamping.reply, "total");
  put_number(&stamping.reply, "entries", stamping.entries);
  put_number(&stamping.reply, "bytes", stamping.bytes);
  send_message(&stamping.reply);
}

void answer_flags(Message *request) {
  Message reply = begin_message("flagged");
  while (has_more(request) && !strcmp(take_record(request), "name")) {
    const char *name = take_text(request, "text");
    unsigned flags = name_flags(name);
    if (!flags) continue;
    put_record(&reply, "name");
    put_text(&reply, "text", name);
    put_number(&reply, "flags", flags);
  }
  send_message(&reply);
}

static int by_number(const void *one, const void *other) {
  uint64_t left = *(const uint64_t *)one, right = *(const uint64_t *)other;
  return (left > right) - (left < right);
}

static void mix(uint64_t *stamp, uint64_t value) {
  __uint128_t product = (__uint128_t)(*stamp ^ value) * 0x9e3779b97f4a7c15u;
  *stamp += (uint64_t)product ^ (uint64_t)(product >> 64);
}

static void mix_status(uint64_t *stamp, const struct stat *status) {
  mix(stamp, status->st_ino);
  mix(stamp, status->st_mode);
  mix(stamp, status->st_size);
  mix(stamp, status->st_mtim.tv_sec * 1000000000ULL + status->st_mtim.tv_nsec);
  // probe stamps-hold-ctimes: remove
  mix(stamp, status->st_ctim.tv_sec * 1000000000ULL + status->st_ctim.tv_nsec);
}

static bool stamp_entry(Stamping *stamping, int fd, const char *name, size_t length, int depth, uint64_t *stamp) {
  struct stat status;
  if (fstatat(fd, name, &status, AT_SYMLINK_NOFOLLOW | AT_NO_AUTOMOUNT)) return false;
  for (const char *byte = name; *byte; byte++) mix(stamp, (unsigned char)*byte);
  uint64_t inode = status.st_ino;
  if (stamping->avoided_count && bsearch(&inode, stamping->avoided, stamping->avoided_count, sizeof inode, by_number)) {
    mix(stamp, inode);
    if (!S_ISDIR(status.st_mode)) mix_status(stamp, &status);
    return true;
  }
  stamping->entries++;
  if (!S_ISDIR(status.st_mode)) {
    if ((uint64_t)status.st_size <= stamping->largest_file) stamping->bytes += status.st_size;
    mix_status(stamp, &status);
    return true;
  }
  stamping->path[length] = '/';
  length = stpcpy(stamping->path + length + 1, name) - stamping->path;
  uint64_t below = 0;
  bool whole = stamp_directory(stamping, open_directory(fd, name), length, depth + 1, &below);
  mix(stamp, below);
  return whole;
}

static bool stamp_directory(Stamping *stamping, int opened, size_t length, int depth, uint64_t *stamp) {
  CLOSED_ON_RETURN int fd = opened;
  struct stat status;
  if (fd < 0 || depth == DEPTH_LIMIT || length >= LENGTH_LIMIT || fstat(fd, &status)) return false;
  *stamp = stamping->seed;
  mix_status(stamp, &status);
  bool whole = true, checkout = false;
  Listing listing;
  begin_listing(&listing, fd);
  for (struct dirent64 *entry; (entry = next_entry(&listing));) {
    if (stamping->entries > stamping->most_entries) return false;
    checkout |= !strcmp(entry->d_name, ".git");
    whole &= stamp_entry(stamping, fd, entry->d_name, length, depth, stamp);
  }
  whole &= !listing.failed;
  stamping->path[length] = 0;
  put_record(&stamping->reply, checkout ? "checkout" : "directory");
  put_text(&stamping->reply, "path", stamping->path);
  if (whole) put_number(&stamping->reply, "stamp", *stamp);
  return whole;
}
