#include "state/record.h"

#include "plan/ledger.h"

// Room for so many bytes is taken at the start, for a run that fills the disk.
enum { RESERVED_BYTES = 256 * 1024, RECENT_LIMIT = 4096 };

static const Plan *plan;
static int file = -1;
static uint64_t size;
// Hashes of a path and the kind of its last touch, so that a file that is written in a loop takes one entry.
static uint64_t recent[RECENT_LIMIT];

bool open_write_record(const Plan *planned) {
  plan = planned;
  if (!plan->record) return true;
  file = open(plan->record, O_WRONLY | O_APPEND | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
  if (file < 0) return set_up_failed_as(FAILED_STATE, "make the record of writes at", plan->record);
  // Where this fails, the record only has no reserve.
  fallocate(file, FALLOC_FL_KEEP_SIZE, 0, RESERVED_BYTES);
  return true;
}

bool is_recording(void) { return file >= 0 && !ledger->record_has_gap; }

bool is_recorded(const char *path) {
  EACH(root, plan->recorded_roots) {
    if (lies_within(path, *root)) return true;
  }
  return false;
}

Stamp stamp_of(int directory, const char *name) {
  struct statx found;
  Stamp stamp = NO_STAMP;
  int flags = AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH | AT_NO_AUTOMOUNT;
  if (statx(directory, name, flags, STATX_BASIC_STATS | STATX_BTIME, &found)) return stamp;
  unsigned long long born = found.stx_btime.tv_sec * 1000000000ULL + found.stx_btime.tv_nsec;
  format(stamp.text, sizeof stamp.text, "%u,%u,%llu,%llu,%llu,%lld,%u", found.stx_mode, found.stx_nlink,
         (unsigned long long)found.stx_ino, (unsigned long long)found.stx_size, found.stx_mask & STATX_BTIME ? born : 0,
         (long long)found.stx_mtime.tv_sec, found.stx_mtime.tv_nsec);
  return stamp;
}

void record_touch(TouchKind kind, const char *path, Stamp found, Stamp placed) {
  if (!is_recording() || !is_recorded(path)) return;
  char entry[PATH_MAX + 2 * sizeof(Stamp) + 8];
  ssize_t length = snprintf(entry, sizeof entry, "%c %s %s %s", kind, found.text, placed.text, path) + 1;
  size += length;
  // probe record-bounded: remove
  if (size > plan->record_limit) return note_gap_in_record();
  if (write(file, entry, length) != length) return note_gap_in_record();
  uint64_t hash = hash_text(EMPTY_HASH, path);
  recent[hash % RECENT_LIMIT] = hash ^ kind;
}

bool was_last_touch(TouchKind kind, const char *path) {
  uint64_t hash = hash_text(EMPTY_HASH, path);
  return recent[hash % RECENT_LIMIT] == (hash ^ kind);
}

void note_gap_in_record(void) { ledger->record_has_gap = true; }

void end_write_record(void) {
  // probe record-ended: remove
  if (is_recording() && write(file, "end", sizeof "end") < 0) note_gap_in_record();
  // This gives back what is left of the reserve.
  if (file >= 0 && ftruncate(file, lseek(file, 0, SEEK_END))) note_gap_in_record();
  close_fd(&file);
}
