#include "broker/touches.h"

#include "broker/shortcut.h"

// Each level takes a listing's buffer on the stack.
enum { DEPTH_LIMIT = 128 };
enum { CANONICAL_LIMIT = 1024 };

// Directories in which the run has made something, each as a hash of its identity and its canonical path.
static uint64_t canonical[CANONICAL_LIMIT];

bool may_write(int directory, const char *name, const FileInfo *info) {
  static uid_t user = -1;
  if (user == (uid_t)-1) user = geteuid();
  // The run has no capabilities, and no ACL overrides the owner's bits.
  return info->owner == user ? info->mode & S_IWUSR : faccessat(directory, name, W_OK, 0) == 0;
}

static bool may_change_names(const Entry *entry, const Verdict *verdict) {
  return may_write(entry->directory, ".", &verdict->directory);
}

// False if the record has nothing to say of the entry.
static bool find_recorded(const Entry *entry, char path[PATH_MAX]) {
  if (!is_recording() || entry->directory < 0 || entry->nameless || entry->unnamed) return false;
  if (path_of(entry->directory, entry->name, path)) return is_recorded(path);
  note_gap_in_record();
  return false;
}

bool is_unrecorded(const Call *call, int base, const char *path) {
  if (!is_recording()) return true;
  char parent[sizeof(LinkName) + PATH_MAX + 1], canonical_path[PATH_MAX];
  char *start = *path == '/' ? parent : stpcpy(stpcpy(parent, caller_link(call, base).text), "/");
  strcpy(start, path);
  strrchr(parent, '/')[1] = 0;
  const char *last_slash = strrchr(path, '/');
  const char *name = last_slash ? last_slash + 1 : path;
  CLOSED_ON_RETURN int directory = openat(proc_directory, parent, O_PATH | O_DIRECTORY | O_CLOEXEC);
  return directory >= 0 && path_of(directory, name, canonical_path) && !is_recorded(canonical_path);
}

static Stamp stamp_of_entry(const Entry *entry) {
  if (entry->file >= 0) return stamp_of(entry->file, "");
  return entry->exists ? stamp_of(entry->directory, entry->name) : NO_STAMP;
}

void note_touch(TouchKind kind, const Entry *entry) {
  char path[PATH_MAX];
  if (find_recorded(entry, path)) record_touch(kind, path, stamp_of_entry(entry), NO_STAMP);
}

void note_change(TouchKind kind, const Entry *entry) {
  char path[PATH_MAX];
  if (!find_recorded(entry, path) || was_last_touch(kind, path)) return;
  record_touch(kind, path, stamp_of_entry(entry), NO_STAMP);
}

static uint64_t hash_directory(FileId id, const char *path_of_entry) {
  char path[PATH_MAX];
  strcpy(path, path_of_entry);
  *strrchr(path, '/') = 0;
  return hash_text(EMPTY_HASH ^ id.inode ^ id.born, path);
}

void note_creation(const Entry *entry, const Verdict *verdict) {
  char path[PATH_MAX];
  if (!find_recorded(entry, path) || !may_change_names(entry, verdict)) return;
  record_touch(TOUCH_WRITE, path, NO_STAMP, NO_STAMP);
  uint64_t hash = hash_directory(verdict->directory.id, path);
  canonical[hash % CANONICAL_LIMIT] = hash;
}

bool note_creation_quickly(const Call *call, const char *path) {
  FileInfo directory;
  if (*path != '/' || !is_native_and_missing(call, AT_FDCWD, path, &directory)) return false;
  uint64_t hash = hash_directory(directory.id, path);
  // probe quick-creation-canonical: without canonical[hash % CANONICAL_LIMIT] != hash
  if (canonical[hash % CANONICAL_LIMIT] != hash || !(directory.mode & S_IWUSR)) return false;
  record_touch(TOUCH_WRITE, path, NO_STAMP, NO_STAMP);
  return true;
}

// Whether the kernel takes an existing entry away, for a call that expects a directory or one that expects none.
static bool can_go(const Entry *entry, bool as_directory) {
  if (!as_directory) return !S_ISDIR(entry->info.mode) && !entry->slashed;
  return S_ISDIR(entry->info.mode) && !has_entries(entry->directory, entry->name);
}

void note_removal(const Entry *entry, const Verdict *verdict, bool as_directory) {
  if (!is_recording() || !may_change_names(entry, verdict)) return;
  // probe failed-removal-unrecorded: remove
  if (entry->exists && !can_go(entry, as_directory)) return;
  note_touch(TOUCH_REMOVE, entry);
}

// Records all beneath `name` as removed from, or placed at, the same place beneath `path`.
static void note_beneath(TouchKind kind, int parent, const char *name, char path[PATH_MAX], int depth) {
  CLOSED_ON_RETURN int directory = open_directory(parent, name);
  if (directory < 0) return;
  if (depth == DEPTH_LIMIT) return note_gap_in_record();
  size_t length = strlen(path);
  Listing listing;
  begin_listing(&listing, directory);
  for (struct dirent64 *child; is_recording() && (child = next_entry(&listing));) {
    if (!format(path + length, PATH_MAX - length, "/%s", child->d_name)) return note_gap_in_record();
    Stamp stamp = stamp_of(directory, child->d_name);
    record_touch(kind, path, kind == TOUCH_REMOVE ? stamp : NO_STAMP, kind == TOUCH_PLACE ? stamp : NO_STAMP);
    if (child->d_type == DT_DIR || child->d_type == DT_UNKNOWN)
      note_beneath(kind, directory, child->d_name, path, depth + 1);
  }
}

static void note_moved_away(const Entry *entry) {
  char path[PATH_MAX];
  if (!find_recorded(entry, path)) return;
  record_touch(TOUCH_REMOVE, path, stamp_of_entry(entry), NO_STAMP);
  if (S_ISDIR(entry->info.mode)) note_beneath(TOUCH_REMOVE, entry->directory, entry->name, path, 0);
}

static void note_placed(const Entry *from, const Entry *to, Stamp found) {
  char path[PATH_MAX];
  if (!find_recorded(to, path)) return;
  record_touch(TOUCH_PLACE, path, found, stamp_of_entry(from));
  // probe moved-directory-spelt-out: remove
  if (S_ISDIR(from->info.mode)) note_beneath(TOUCH_PLACE, from->directory, from->name, path, 0);
}

static bool lies_beneath(const Entry *inner, const Entry *outer) {
  char path[PATH_MAX], prefix[PATH_MAX];
  if (!S_ISDIR(outer->info.mode)) return false;
  if (!path_of(inner->directory, inner->name, path) || !path_of(outer->directory, outer->name, prefix)) return false;
  return lies_within(path, prefix) && strcmp(path, prefix);
}

static bool rename_changes_something(const Entry *from, const Entry *to, bool exchange) {
  bool is_directory = S_ISDIR(from->info.mode);
  if (lies_beneath(to, from) || (to->exists && same_file(from->info.id, to->info.id))) return false;
  if (exchange) return !lies_beneath(from, to);
  if (!is_directory && (from->slashed || to->slashed)) return false;
  return !to->exists || can_go(to, is_directory);
}

void note_rename(const Entry *from, const Verdict *source, const Entry *to, const Verdict *target, bool exchange) {
  if (!is_recording() || source->directory.mount != target->directory.mount) return;
  if (!may_change_names(from, source) || !may_change_names(to, target)) return;
  // probe failed-rename-unrecorded: remove
  if (!rename_changes_something(from, to, exchange)) return;
  if (S_ISDIR(from->info.mode) || exchange) memset(canonical, 0, sizeof canonical);
  note_moved_away(from);
  if (exchange) note_moved_away(to);
  note_placed(from, to, exchange ? NO_STAMP : stamp_of_entry(to));
  if (exchange) note_placed(to, from, NO_STAMP);
}

void note_link(const Entry *from, const Entry *to, const Verdict *target) {
  if (!is_recording() || S_ISDIR(from->info.mode) || to->slashed || from->info.mount != target->directory.mount) return;
  if (may_change_names(to, target)) note_placed(from, to, NO_STAMP);
}
