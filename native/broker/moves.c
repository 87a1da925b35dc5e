// Removing, renaming and linking.
#include "broker/arrivals.h"
#include "broker/contents.h"
#include "broker/copies.h"
#include "broker/creation.h"
#include "broker/handlers.h"
#include "broker/new_secrets.h"
#include "broker/own_writes.h"
#include "broker/programs.h"
#include "broker/shortcut.h"
#include "broker/touches.h"
#include "broker/vetted.h"
#include "broker/worktrees.h"
#include "state/journal.h"
#include "state/owned.h"

typedef struct {
  int base;
  char text[PATH_MAX];
} Path;

static bool read_path(const Call *call, PathArgument argument, Path *path) {
  path->base = argument.base;
  return read_string(call, argument.address, path->text, sizeof path->text);
}

static bool read_paths(const Call *call, PathArgument one, PathArgument other, Path paths[2]) {
  return read_path(call, one, &paths[0]) && read_path(call, other, &paths[1]);
}

// Whether both paths lie where Landlock allows everything, on one mount.
static bool are_native(const Call *call, const Path paths[2], bool follow) {
  uint64_t mount = native_mount(call, paths[0].base, paths[0].text, follow);
  return mount && mount == native_mount(call, paths[1].base, paths[1].text, false);
}

// The kernel refuses "." and ".." in these calls by itself.
static bool find(const Call *call, const Path *path, Entry *entry) {
  return resolve_path(call, path->base, path->text, false, entry) && !entry->dotted;
}

// The rule that keeps the entry where it is, or NULL.
static const char *move_refusal(const Verdict *verdict) {
  if (!verdict->writable) return verdict->rule;
  // probe way-to-hole-fixed: NULL
  return verdict->beneath ? verdict->beneath->rule : NULL;
}

static void note_departure(const Entry *entry, const Verdict *verdict) {
  if (verdict->zone == ZONE_SHARED) forget_owned(verdict->directory.id, entry->name);
}

// For a file that is removed or replaced. Undo keeps no copy of a secret, so one that has arrived would be lost.
static Answer review_loss(const Call *call, const Entry *entry, Verdict *verdict, const char *operation) {
  bool is_vetted = call->question && verdict->zone == ZONE_SERVED && verdict->readable && !verdict->writable;
  // probe arrived-token-not-removed: UNDECIDED
  return is_vetted ? UNDECIDED : review_change(call, entry, verdict, operation);
}

// For what is to get another name.
static Answer review_departure(const Call *call, const Entry *from, const Entry *to) {
  Verdict source = judge(from, false), target = judge(to, false);
  // probe moved-arrival-reviewed: UNDECIDED
  Answer answer = review_change(call, from, &source, "rename");
  return answer == UNDECIDED ? review_move(call, from, &source, to, &target) : answer;
}

Answer on_unlink(const Call *call, PathArgument argument, int flags) {
  ENTRY(entry);
  Path path;
  if (flags & ~AT_REMOVEDIR || !read_path(call, argument, &path)) return PASS;
  bool of_worktree = is_removing_worktree(call);
  if (!of_worktree && is_unrecorded(call, path.base, path.text) && is_native(call, path.base, path.text, false))
    return PASS;
  if (!find(call, &path, &entry)) return PASS;
  Answer reviewed = of_worktree ? review_worktree_removal(call, &entry) : UNDECIDED;
  if (reviewed != UNDECIDED) return reviewed;
  Answer vetted = vet_unlink(call, &entry, flags);
  if (vetted != PASS || (!entry.exists && !is_recording())) return vetted;
  Verdict verdict = judge(&entry, false);
  reviewed = review_loss(call, &entry, &verdict, "remove");
  if (reviewed != UNDECIDED) return reviewed;
  // probe removal-recorded: remove
  if (!move_refusal(&verdict)) note_removal(&entry, &verdict, flags & AT_REMOVEDIR);
  if (verdict.zone == ZONE_NATIVE || !entry.exists) return PASS;
  // git tries to remove each directory above a file that it has removed. That fails uncaged too, so it is no denial.
  if (flags & AT_REMOVEDIR && verdict.writable && verdict.beneath && has_entries(entry.directory, entry.name))
    return -ENOTEMPTY;
  if (move_refusal(&verdict)) return deny(&entry, "remove", move_refusal(&verdict), PASS);
  if (!is_waiting(call)) return PASS;
  if (unlinkat(entry.directory, spelling(&entry).text, flags)) return -errno;
  note_departure(&entry, &verdict);
  return 0;
}

// Left to the floor, a refusal would often be EXDEV, and `mv` would start to copy. That is right only if the mounts
// differ.
static Answer refusal(const Verdict *from, const Verdict *to) {
  return from->directory.mount == to->directory.mount ? -EACCES : -EXDEV;
}

static void note_moved(const Entry *from, const Entry *to) {
  FileInfo arrived;
  if (inspect(to->directory, to->name, &arrived)) journal_new_identity(from->info.id, arrived.id);
}

Answer on_rename(const Call *call, PathArgument from_path, PathArgument to_path, unsigned flags) {
  ENTRY(from);
  ENTRY(to);
  Path paths[2];
  if (flags & ~(RENAME_NOREPLACE | RENAME_EXCHANGE) || !read_paths(call, from_path, to_path, paths)) return PASS;
  bool watched = renames_change_births() || any_lent_program_has_links();
  bool exchanges = flags & RENAME_EXCHANGE;
  bool plain = !watched && !is_recording() && !exchanges && are_native(call, paths, false);
  if (plain && !is_directory_at(call, paths[0].base, paths[0].text)) return PASS;
  if (!find(call, &paths[0], &from) || !find(call, &paths[1], &to)) return PASS;
  Answer reviewed = review_departure(call, &from, &to);
  if (reviewed == UNDECIDED && exchanges) reviewed = review_departure(call, &to, &from);
  if (reviewed != UNDECIDED) return reviewed;
  Answer vetted = vet_rename(call, &from, &to, flags);
  if (vetted != PASS || !from.exists) return vetted;
  if (to.exists ? flags & RENAME_NOREPLACE : flags & RENAME_EXCHANGE) return PASS;
  Verdict source = judge(&from, false), target = judge(&to, false);
  reviewed = review_loss(call, &to, &target, "rename");
  if (reviewed != UNDECIDED) return reviewed;
  bool native = source.zone == ZONE_NATIVE && target.zone == ZONE_NATIVE;
  bool takes_secret_name = secret_flags(to.name, NULL) || (exchanges && secret_flags(from.name, NULL));
  if (!watched && native && !takes_secret_name && source.directory.mount == target.directory.mount) {
    // probe rename-recorded: remove
    note_rename(&from, &source, &to, &target, flags & RENAME_EXCHANGE);
    return PASS;
  }
  const char *rule = name_refusal(&to, &target, from.info.mode & S_IFMT, true);
  if (move_refusal(&source)) return deny(&from, "rename", move_refusal(&source), refusal(&source, &target));
  if (!rule && flags & RENAME_EXCHANGE) rule = hole_opened_by_move(&to, &target, &source);
  if (rule) return deny(&to, "rename", rule, refusal(&source, &target));
  rule = hole_opened_by_move(&from, &source, &target);
  if (rule) return deny(&from, "rename", rule, refusal(&source, &target));
  if (target.zone == ZONE_SHARED && !has_room_to_own()) return -ENOSPC;
  if (!is_waiting(call)) return PASS;
  // The kernel does nothing when both names are links to one file.
  if (to.exists && !to.slashed && !from.slashed && are_one_program(from.info.id, to.info.id)) return 0;
  note_rename(&from, &source, &to, &target, flags & RENAME_EXCHANGE);
  // What was judged absent must not be replaced if it has appeared since.
  bool guarded = !to.exists && target.zone != ZONE_NATIVE;
  int result = renameat2(from.directory, spelling(&from).text, to.directory, spelling(&to).text,
                         flags | (guarded ? RENAME_NOREPLACE : 0));
  // Not every file system has that flag, and in a tree the name has been judged whoever made the file.
  if (result && guarded && (errno == EINVAL || (errno == EEXIST && target.zone != ZONE_SHARED && !target.secret_name)))
    result = renameat2(from.directory, spelling(&from).text, to.directory, spelling(&to).text, flags);
  if (result && errno == EXDEV) {
    // probe moved-copy-kept: remove
    expect_copy(&from, &to);
    return -EXDEV;
  }
  if (result) return -errno;
  // probe copied-up-files-kept: remove
  if (watched) note_moved(&from, &to);
  if (watched && flags & RENAME_EXCHANGE) note_moved(&to, &from);
  if (S_ISDIR(from.info.mode) || flags & RENAME_EXCHANGE) forget_native();
  if (flags & RENAME_EXCHANGE)
    note_arrival(&from, &source);
  else if (!to.exists || !same_file(from.info.id, to.info.id))
    note_departure(&from, &source);
  note_arrival(&to, &target);
  return 0;
}

Answer on_link(const Call *call, PathArgument from_path, PathArgument to_path, int flags) {
  ENTRY(from);
  ENTRY(to);
  Path paths[2];
  if (!read_paths(call, from_path, to_path, paths)) return PASS;
  bool watched = any_spare_file_is_lent() || renames_change_births();
  if (!watched && !is_recording() && are_native(call, paths, flags & AT_SYMLINK_FOLLOW)) return PASS;
  int lookup = (flags & AT_EMPTY_PATH) | (flags & AT_SYMLINK_FOLLOW ? 0 : AT_SYMLINK_NOFOLLOW);
  if (flags & ~(AT_SYMLINK_FOLLOW | AT_EMPTY_PATH) ||
      !resolve_argument(call, from_path.base, from_path.address, lookup, &from))
    return PASS;
  if (!find(call, &paths[1], &to) || to.exists) return PASS;
  Verdict source = judge(&from, false), target = judge(&to, false);
  // probe linked-arrival-reviewed: UNDECIDED
  Answer reviewed = review_change(call, &from, &source, "link");
  if (reviewed != UNDECIDED) return reviewed;
  if (from.directory >= 0 && is_watched(call->plan, secret_flags(to.name, NULL) ? &to : &from))
    note_linked_names(&from, to.name);
  if (!watched && source.zone == ZONE_NATIVE && target.zone == ZONE_NATIVE && !secret_flags(to.name, NULL)) {
    // probe link-recorded: remove
    note_link(&from, &to, &target);
    return PASS;
  }
  const char *rule = name_refusal(&to, &target, from.info.mode & S_IFMT, true);
  // Programs that link to save a copy take EXDEV as the sign to copy instead.
  if (!source.writable) return deny(&from, "link", source.rule, -EXDEV);
  if (rule) return deny(&to, "link", rule, refusal(&source, &target));
  if (pin_file(&from) < 0 || !is_waiting(call)) return PASS;
  note_link(&from, &to, &target);
  if (linkat(AT_FDCWD, own_link(from.file).text, to.directory, spelling(&to).text, AT_SYMLINK_FOLLOW)) return -errno;
  note_new_link(from.info.id, &to);
  if (renames_change_births()) note_moved(&from, &to);
  return note_arrival(&to, &target) ? 0 : -errno;
}
