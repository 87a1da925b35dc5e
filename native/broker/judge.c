#include "broker/judge.h"

#include <ctype.h>

#include "broker/own_writes.h"
#include "broker/paths.h"
#include "broker/shortcut.h"
#include "plan/holes.h"
#include "plan/ledger.h"
#include "state/owned.h"
#include "survey/names.h"

// The kernel resolves each "../" anew, so a climb takes a new foothold after so many.
enum { STRIDE = 6 };
// So many directories above an entry are remembered for the shortcut, which then serves a walk back up too.
enum { NEAREST = 256 };

typedef struct {
  int directory, foothold;
  char upward[3 * STRIDE + 1];
} Climber;

// What the directories above an entry say of it.
typedef struct {
  const Hole *hole;
  bool in_others_directory, in_own_directory, in_read_only_tree;
} Ancestry;

// The zone of what lies `levels` directories beneath one like /tmp, in its entry `top`.
static Zone zone_in_shared(size_t levels, FileId top) {
  if (levels == 0) return ZONE_SHARED;
  return is_owned(top) ? ZONE_OWNED : ZONE_OUTSIDE;
}

static void release_climber(Climber *climber) { close_fd(&climber->foothold); }

static void step_up(Climber *climber) {
  strcat(climber->upward, "../");
  if (strlen(climber->upward) < 3 * STRIDE) return;
  climber->directory = openat(climber->directory, climber->upward, O_PATH | O_CLOEXEC);
  release_climber(climber);
  climber->foothold = climber->directory;
  *climber->upward = 0;
}

// Landlock decides by the inodes above a file, and so does this. The run can rename a directory without the broker only
// from one place without holes to another, so a rename under way cannot make the climb miss one.
static Ancestry climb(int directory, bool reading, Verdict *verdict, WaysAbove *ways) {
  Ancestry ancestry = {0};
  __attribute__((cleanup(release_climber))) Climber at = {directory, -1, ""};
  FileId nearest[NEAREST];
  FileInfo here, below = {0};
  for (size_t level = 0; level < LEVEL_LIMIT && inspect(at.directory, at.upward, &here); level++, below = here) {
    if (level == 0)
      verdict->directory = here;
    else if (same_file(here.id, below.id) && here.mount == below.mount)
      break;
    if (level < NEAREST) nearest[level] = here.id;
    Mark mark = find_mark(here.id);
    ways->at_level[ways->levels++] = mark.way;
    ancestry.hole = stricter_hole(ancestry.hole, mark.hole);
    verdict->floor_reads |= mark.flags & MARK_READ;
    ancestry.in_own_directory |= mark.flags & MARK_OWN;
    ancestry.in_read_only_tree |= mark.flags & MARK_READ_ONLY_TREE;
    if (mark.flags & MARK_WRITE)
      verdict->zone = ZONE_NATIVE;
    else if (mark.flags & (MARK_TREE | MARK_READ_ONLY_TREE))
      verdict->zone = ZONE_SERVED;
    else if (mark.flags & MARK_SHARED) {
      verdict->zone = zone_in_shared(level, below.id);
      ancestry.in_others_directory = verdict->zone == ZONE_OUTSIDE;
      break;
    }
    if (verdict->zone != ZONE_OUTSIDE || (reading && verdict->floor_reads)) break;
    step_up(&at);
  }
  for (size_t level = ways->levels < NEAREST ? ways->levels : NEAREST; verdict->zone == ZONE_NATIVE && level-- > 0;)
    remember_native(nearest[level]);
  return ancestry;
}

static void refuse(Verdict *verdict, bool reading_too, const char *rule) {
  verdict->writable = false;
  if (reading_too) verdict->readable = false;
  verdict->rule = rule;
}

// A secret that the user makes mid-run is in no plan, so its name has to close it.
static void judge_name(const Entry *entry, const PathFacts *facts, Verdict *verdict) {
  unsigned secret = NAME_SECRET | NAME_SUSPECT | NAME_SECRET_DIRECTORY;
  if (entry->exists) secret = S_ISDIR(entry->info.mode) ? NAME_SECRET_DIRECTORY : secret & ~NAME_SECRET_DIRECTORY;
  verdict->secret_name = !facts->lifted && !verdict->beneath && name_flags(entry->name) & secret;
  bool known =
      verdict->mark.flags & (MARK_OWN | MARK_WRITE | MARK_CLEARED) || (entry->nameless && entry->held & S_IWUSR);
  // probe new-secret-closed: remove
  if (verdict->secret_name && entry->exists && !known) refuse(verdict, true, "secret-name");
}

// The supervisor writes a protected file's next version under such a name, and then renames it. A file system may
// ignore case, and characters outside ASCII.
static bool is_supervisors_name(const char *name) {
  const char *prefix = ".runcage-new-";
  for (; *name && *prefix; name++)
    if (!(*name & 0x80) && tolower(*name) != *prefix++) return false;
  return !*prefix;
}

static void judge_shared(const Entry *entry, Verdict *verdict) {
  // A file that has lost its name is the run's if the run has it open.
  bool own = entry->nameless ? entry->held : !entry->exists || is_owned(entry->info.id);
  // probe shared-tmp-own-only: remove
  if (!own) refuse(verdict, true, "not-own-tmp");
}

// Returns the strictest hole that any of the entry's paths lies in.
static const Hole *judge_paths(const Entry *entry, const Ancestry *ancestry, const WaysAbove *ways, Verdict *verdict) {
  bool served = verdict->zone == ZONE_SERVED;
  bool watch_directories = served && !verdict->floor_reads && !ancestry->in_own_directory;
  EntryFacts facts = look_up_entry(entry, ways, watch_directories);
  verdict->beneath = verdict->mark.way ? verdict->mark.way->hole : facts.path.beneath;
  verdict->beside_hole = facts.beside_hole;
  verdict->beside_secret = facts.beside_secret;
  if (facts.unnamed || (entry->nameless && !entry->held)) refuse(verdict, true, verdict->rule);
  if (served) judge_name(entry, &facts.path, verdict);
  // probe supervisors-file-is-closed: remove
  if (served && is_supervisors_name(entry->name)) refuse(verdict, false, "runcage");
  if (facts.in_new_secret_directory) refuse(verdict, true, "secret-name");
  if (verdict->zone == ZONE_SHARED) judge_shared(entry, verdict);
  return facts.path.hole;
}

Verdict judge(const Entry *entry, bool reading) {
  Verdict verdict = {.zone = ZONE_OUTSIDE, .rule = reading ? "not-readable" : "not-writable"};
  if (entry->exists) verdict.mark = find_mark(entry->info.id);
  verdict.floor_reads = verdict.mark.flags & MARK_READ;
  if (reading && verdict.floor_reads) return verdict;

  Ancestry ancestry = {0};
  WaysAbove ways;
  ways.levels = 0;
  if (entry->directory >= 0) ancestry = climb(entry->directory, reading, &verdict, &ways);
  verdict.readable = verdict.writable = verdict.zone != ZONE_OUTSIDE;
  if (ancestry.in_others_directory) verdict.rule = "not-own-tmp";
  if (reading && verdict.floor_reads) return verdict;

  const Hole *hole = stricter_hole(ancestry.hole, verdict.mark.hole);
  if (verdict.zone != ZONE_NATIVE && entry->directory >= 0)
    hole = stricter_hole(hole, judge_paths(entry, &ancestry, &ways, &verdict));
  verdict.in_secret_hole = hole && hole->kind == HOLE_SECRET;
  // Outside, a protected path that no rule makes readable is closed for that reason.
  if (hole && (hole->kind == HOLE_SECRET || !reading))
    refuse(&verdict, hole->kind == HOLE_SECRET, hole->rule);
  else if (hole)
    verdict.writable = false;
  // Its files are read as in any served tree. For a change it is like any place outside, where nothing is vetted.
  // probe read-only-tree-not-written: remove
  if (ancestry.in_read_only_tree) {
    verdict.writable = false;
    verdict.zone = ZONE_OUTSIDE;
  }
  return verdict;
}

bool floor_opens(const Verdict *verdict, bool reading) {
  if (reading) return verdict->floor_reads;
  return verdict->zone == ZONE_NATIVE || verdict->mark.flags & MARK_WRITE;
}

bool broker_opens(const Entry *entry, const Verdict *verdict, bool reading) {
  bool allowed = reading ? verdict->readable : verdict->writable;
  return allowed && (S_ISREG(entry->info.mode) || S_ISFIFO(entry->info.mode));
}

const char *name_refusal(const Entry *entry, const Verdict *verdict, mode_t type, bool moved) {
  // probe missing-hole-reserved: remove
  if (!verdict->writable) return verdict->rule;
  // The way to a hole may be made, but only as an empty directory, which then gets no rule.
  if (verdict->beneath && (moved || type != S_IFDIR)) return verdict->beneath->rule;
  // Beside a secret, an `.env.local` would override it for the tools outside.
  bool reserved = verdict->secret_name && !entry->exists && type != S_IFDIR && name_flags(entry->name) & NAME_RESERVED;
  return reserved && verdict->beside_secret ? "secret-name" : NULL;
}

Answer deny(const Entry *entry, const char *operation, const char *rule, Answer answer) {
  char path[PATH_MAX];
  if (entry->directory >= 0 && path_of(entry->directory, entry->name, path)) record_denial(operation, path, rule);
  return answer;
}

bool note_arrival(const Entry *entry, const Verdict *verdict) {
  FileInfo info;
  bool is_named = secret_flags(entry->name, NULL), is_unruled = verdict->beside_hole && !verdict->floor_reads;
  if (verdict->zone != ZONE_SHARED && !verdict->secret_name && !is_named && !is_unruled) return true;
  CLOSED_ON_RETURN int pin = openat(entry->directory, entry->name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
  if (!inspect(pin, "", &info)) return true;
  if (verdict->secret_name || (is_unruled && S_ISREG(info.mode))) edit_mark(info.id)->flags |= MARK_OWN;
  bool may_be_filled_in = is_named || (is_unruled && name_flags(entry->name) & NAME_SETTINGS);
  if (may_be_filled_in && !(find_mark(info.id).flags & MARK_WRITING)) take_as_own(pin);
  if (verdict->zone != ZONE_SHARED || add_owned(verdict->directory.id, entry->name, info.id)) return true;
  unlinkat(entry->directory, entry->name, S_ISDIR(info.mode) ? AT_REMOVEDIR : 0);
  errno = ENOSPC;
  return false;
}
