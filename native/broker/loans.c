#include "broker/loans.h"

#include "base/copy.h"
#include "broker/call.h"
#include "plan/marks.h"
#include "state/journal.h"
#include "state/owned.h"

#define IN_TRANSIT "in-transit"

static bool same_time(struct timespec one, struct timespec other) {
  return one.tv_sec == other.tv_sec && one.tv_nsec == other.tv_nsec;
}

struct stat status_in_pool(const Loan *loan, const PoolName *name) {
  struct stat now = {0};
  fstatat(loan->pool->fd, name->text, &now, AT_SYMLINK_NOFOLLOW);
  return now;
}

static bool was_written(struct stat now, const struct stat *was) {
  return now.st_size != was->st_size || !same_time(now.st_mtim, was->st_mtim);
}

bool is_outdated(const Loan *loan) {
  return was_written(status_in_pool(loan, &loan->original_name), &loan->original_was);
}

int open_in_pool(const Loan *loan, const PoolName *name, int access) {
  return openat(loan->pool->fd, name->text, access | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
}

static bool exchange(const Loan *loan, const PoolName *incoming, int directory, const char *name, int leased) {
  int pool = loan->pool->fd;
  FileInfo expected, outgoing, placed;
  if (!inspect(leased, "", &expected) || !inspect(pool, incoming->text, &placed)) return false;
  if (linkat(pool, incoming->text, pool, IN_TRANSIT, 0)) return false;
  bool swapped = renameat2(pool, IN_TRANSIT, directory, name, RENAME_EXCHANGE) == 0;
  // probe swap-needs-lease: true
  bool still_leased = fcntl(leased, F_GETLEASE) != F_UNLCK;
  bool sound = swapped && still_leased && inspect(pool, IN_TRANSIT, &outgoing) && same_inode(outgoing.id, expected.id);
  if (swapped && !sound && renameat2(pool, IN_TRANSIT, directory, name, RENAME_EXCHANGE))
    renameat2(pool, IN_TRANSIT, directory, name, RENAME_NOREPLACE);
  unlinkat(pool, IN_TRANSIT, 0);
  if (swapped && !sound) errno = ETXTBSY;
  if (!sound) return false;
  replace_owned(directory, name, placed.id);
  if (find_mark(expected.id).flags & MARK_OWN) edit_mark(placed.id)->flags |= MARK_OWN;
  return true;
}

// A program can be run in a directory that its owner has made read-only.
bool swap_name(const Loan *loan, const PoolName *incoming, int directory, const char *name, int leased) {
  FileInfo above;
  if (!inspect(directory, "", &above)) return false;
  bool unlocked = !(above.mode & S_IWUSR) && chmod(own_link(directory).text, above.mode | S_IWUSR) == 0;
  bool swapped = exchange(loan, incoming, directory, name, leased);
  if (unlocked) chmod(own_link(directory).text, above.mode);
  return swapped;
}

// False if both files were written: then neither may replace the other.
static bool update_original(const Loan *loan, int copy) {
  struct stat now = status_in_pool(loan, &loan->copy_name);
  bool copy_written = was_written(now, &loan->copy_was);
  if (is_outdated(loan)) return !copy_written;
  if (!copy_written && same_time(now.st_ctim, loan->copy_was.st_ctim) && now.st_mode == loan->copy_was.st_mode)
    return true;
  CLOSED_ON_RETURN int original = open_in_pool(loan, &loan->original_name, O_RDONLY);
  if (!same_content(copy, original)) {
    fchmod(original, S_IRUSR | S_IWUSR);
    CLOSED_ON_RETURN int target = open_in_pool(loan, &loan->original_name, O_WRONLY);
    bool copied = copy_content(copy, target);
    fchmod(original, loan->original_was.st_mode);
    if (!copied) return false;
  }
  return copy_attributes(copy, original);
}

// True also if the name is no longer the copy's.
static bool restore_name(const Loan *loan, int name_fd, int copy) {
  char path[PATH_MAX];
  if (!current_path(name_fd, path)) return true;
  char *name = strrchr(path, '/');
  *name++ = 0;
  CLOSED_ON_RETURN int directory = open_exact(AT_FDCWD, *path ? path : "/", O_PATH | O_DIRECTORY);
  FileInfo info;
  if (!inspect(directory, name, &info) || !same_inode(info.id, loan->copy)) return true;
  return swap_name(loan, &loan->original_name, directory, name, copy);
}

bool end_loan(Loan *loan, int lease) {
  struct stat now = status_in_pool(loan, &loan->copy_name);
  CLOSED_ON_RETURN int copy = open_in_pool(loan, &loan->copy_name, O_RDONLY);
  if (fcntl(copy, F_SETLEASE, lease)) return false;
  bool matters = now.st_nlink > 1 || status_in_pool(loan, &loan->original_name).st_nlink > 1;
  // probe original-updated: remove
  if (matters && !update_original(loan, copy)) return false;
  loan->copy_was = now;
  loan->original_was = status_in_pool(loan, &loan->original_name);
  for (int i = 0; i < loan->name_count; i++)
    if (!restore_name(loan, loan->names[i], copy)) return false;
  if (status_in_pool(loan, &loan->copy_name).st_nlink > 1) return false;
  while (loan->name_count > 0) close_fd(&loan->names[--loan->name_count]);
  unlinkat(loan->pool->fd, loan->original_name.text, 0);
  unlinkat(loan->pool->fd, pool_name(PARTED_PREFIX, loan->original.inode).text, 0);
  edit_mark(loan->copy)->flags &= ~MARK_OWN;
  loan->lent = false;
  return true;
}

bool begin_loan(Loan *loan, int original) {
  int pool = loan->pool->fd;
  CLOSED_ON_RETURN int target = open_in_pool(loan, &loan->copy_name, O_WRONLY);
  FileInfo copy, info;
  if (!copy_content(original, target) || !copy_attributes(original, target)) return false;
  if (!inspect(target, "", &copy) || !inspect(original, "", &info)) return false;
  if (linkat(AT_FDCWD, own_link(original).text, pool, loan->original_name.text, AT_SYMLINK_FOLLOW)) return false;
  journal_new_identity(info.id, copy.id);
  // On overlayfs the link has copied the original up.
  FileInfo linked = info;
  inspect(pool, loan->original_name.text, &linked);
  journal_new_identity(info.id, linked.id);
  loan->copy = copy.id;
  loan->original = linked.id;
  loan->original_was = status_in_pool(loan, &loan->original_name);
  loan->copy_was = status_in_pool(loan, &loan->copy_name);
  loan->lent = true;
  char path[PATH_MAX];
  if (info.links == 1 || !current_path(original, path)) return true;
  return symlinkat(path, pool, pool_name(PARTED_PREFIX, loan->original.inode).text) == 0;
}
