#include "broker/hard_links.h"

#include <linux/fs.h>

#include "base/copy.h"
#include "broker/judge.h"
#include "broker/programs.h"
#include "plan/ledger.h"
#include "state/journal.h"

// Each level takes a listing's buffer on the stack. A name that lies deeper counts as outside.
enum { DEPTH_LIMIT = 128 };
// Counts for the sake of new files may take so long in all, and beyond that one part in so many of the run's time.
enum { FREE_MS = 2000, TIME_SHARE = 10 };

static unsigned count_number;
static int64_t first_count_ms, spent_ms;

// The mark, with its numbers started afresh if this count has not met the file yet.
static Mark *meet(const FileInfo *info) {
  Mark *mark = edit_mark(info->id);
  if (mark->count != count_number) mark->links_inside = 0;
  mark->count = count_number;
  mark->links = info->links;
  return mark;
}

static void count_beneath(int parent, const char *name, int depth) {
  FileInfo info;
  if (!inspect(parent, name, &info)) return;
  // A lent program has a name in the pool as well, for the time being.
  if (S_ISREG(info.mode) && info.links > 1 && !is_lent(info.id)) meet(&info)->links_inside++;
  if (!S_ISDIR(info.mode) || depth == DEPTH_LIMIT) return;
  // One writable place may lie in another, and must be counted once.
  Mark mark = find_mark(info.id);
  if (mark.count == count_number) return;
  if (mark.flags & (MARK_WRITE | MARK_TREE)) meet(&info);
  CLOSED_ON_RETURN int directory = open_directory(parent, name);
  Listing listing;
  begin_listing(&listing, directory);
  for (struct dirent64 *child; (child = next_entry(&listing));) count_beneath(directory, child->d_name, depth + 1);
}

// A file does not tell its names, so this goes through all that the run may write, for all files at once.
static void count_links(const Plan *plan) {
  int64_t began = now_ms();
  if (count_number == 0) first_count_ms = began;
  count_number++;
  EACH(rule, plan->rules) {
    FileInfo info;
    bool is_directory = inspect(AT_FDCWD, rule->path, &info) && S_ISDIR(info.mode);
    if (is_directory && find_mark(info.id).flags & (MARK_WRITE | MARK_TREE)) count_beneath(AT_FDCWD, rule->path, 0);
  }
  for (size_t i = 0; i < ledger->owned_count; i++) count_beneath(ledger->owned[i].directory, ledger->owned[i].name, 0);
  spent_ms += now_ms() - began;
}

bool has_names_outside(const Plan *plan, const Entry *entry) {
  const FileInfo *info = &entry->info;
  // A file that the caller has open for writing has been through this.
  if (!S_ISREG(info->mode) || entry->held & S_IWUSR) return false;
  // probe unlinked-name-no-way-out: 1
  unsigned own_names = entry->nameless ? 0 : 1;
  if (info->links <= own_names) return false;
  // A file that only a rule of its own makes writable has been granted as it is, and its name is not the run's.
  if (!judge(entry, false).writable) return false;
  if (is_lent(info->id)) return is_lent_and_linked_outside(info->id);
  bool is_older = is_born_before_run(info->id);
  // A program could mislead a count by renaming while it goes on. It can write a writable file past the broker anyway,
  // but for a read-only one, such as git's objects, this is all that stands in its way.
  if (is_older && !(info->mode & S_IWUSR)) return true;
  if (info->links > find_mark(info->id).links) {
    // A new file is nearly always the run's own, and a build may link and change thousands in turn.
    if (!is_older && spent_ms > FREE_MS + (now_ms() - first_count_ms) / TIME_SHARE) return false;
    count_links(plan);
    meet(info);
  }
  Mark mark = find_mark(info->id);
  // probe links-inside-stay: true
  return mark.links_inside < mark.links;
}

static bool fill_copy(int original, int copy) {
  bool cloned = ioctl(copy, FICLONE, original) == 0;
  return (cloned || copy_content(original, copy)) && copy_attributes(original, copy);
}

static bool still_has_name(const Entry *entry) {
  FileInfo named;
  errno = EAGAIN;
  return inspect(entry->directory, entry->name, &named) && same_inode(named.id, entry->info.id);
}

// An O_PATH descriptor of the copy, or -1.
static int replace_by_copy(const Entry *entry) {
  // The run cannot use such a name where it could do harm with it; see `judge`.
  char draft[64];
  format(draft, sizeof draft, ".runcage-new-%d-%lld", getpid(), (long long)now_ms());
  CLOSED_ON_RETURN int original = open(own_link(entry->file).text, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
  if (original < 0) return -1;
  CLOSED_ON_RETURN int copy = openat(entry->directory, draft, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
  if (copy < 0) return -1;
  bool ready = fill_copy(original, copy) && still_has_name(entry);
  if (ready && renameat(entry->directory, draft, entry->directory, entry->name) == 0)
    return open(own_link(copy).text, O_PATH | O_CLOEXEC);
  int error = errno;
  unlinkat(entry->directory, draft, 0);
  errno = error;
  return -1;
}

// A file can be changed in a directory that its owner has made read-only.
static int replace_in_any_directory(const Entry *entry, mode_t directory_mode) {
  LinkName directory = own_link(entry->directory);
  bool unlocked = !(directory_mode & S_IWUSR) && chmod(directory.text, directory_mode | S_IWUSR) == 0;
  int copy = replace_by_copy(entry);
  if (unlocked) chmod(directory.text, directory_mode);
  return copy;
}

bool make_own_copy(const Call *call, Entry *entry, const char *operation) {
  Verdict verdict = judge(entry, false);
  errno = EACCES;
  int copy = !entry->nameless && is_waiting(call) ? replace_in_any_directory(entry, verdict.directory.mode) : -1;
  if (copy < 0) {
    int error = errno;
    deny(entry, operation, "linked-outside", 0);
    errno = error;
    return false;
  }
  FileId original = entry->info.id;
  close(entry->file);
  entry->file = copy;
  if (!inspect(copy, "", &entry->info)) return false;
  journal_new_identity(original, entry->info.id);
  if (!*ledger->first_parted) path_of(entry->directory, entry->name, ledger->first_parted);
  return note_arrival(entry, &verdict);
}
