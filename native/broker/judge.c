#include "broker/judge.h"

#include "broker/owned.h"
#include "broker/shortcut.h"
#include "plan/holes.h"
#include "plan/ledger.h"
#include "survey/names.h"

typedef struct {
  const Hole *hole;
  bool in_others_directory, in_own_directory;
} Ancestry;

// Landlock decides by the inodes above a file, and so does this. A rename under way can only move the directory from
// one place without holes to another, so it cannot make the climb miss one.
static Ancestry climb(int directory, bool reading, Verdict *verdict) {
  Ancestry ancestry = {0};
  char upward[PATH_MAX];
  *upward = 0;
  FileInfo here, below = {0};
  for (size_t length = 0; length + 4 < sizeof upward && inspect(directory, upward, &here); length += 3, below = here) {
    if (length == 0)
      verdict->directory = here;
    else if (same_file(here.id, below.id) && here.mount == below.mount)
      break;
    Mark mark = find_mark(here.id);
    ancestry.hole = stricter_hole(ancestry.hole, mark.hole);
    verdict->floor_reads |= mark.flags & MARK_READ;
    ancestry.in_own_directory |= mark.flags & MARK_OWN;
    if (mark.flags & MARK_WRITE)
      verdict->zone = ZONE_NATIVE;
    else if (mark.flags & MARK_TREE)
      verdict->zone = ZONE_SERVED;
    else if (mark.flags & MARK_SHARED) {
      verdict->zone = length == 0 ? ZONE_SHARED : is_owned(below.id) ? ZONE_OWNED : ZONE_OUTSIDE;
      ancestry.in_others_directory = verdict->zone == ZONE_OUTSIDE;
      break;
    }
    if (verdict->zone != ZONE_OUTSIDE || (reading && verdict->floor_reads)) break;
    strcpy(upward + length, "../");
  }
  if (verdict->zone == ZONE_NATIVE && !(find_mark(verdict->directory.id).flags & MARK_PARKED))
    remember_native(verdict->directory.id);
  return ancestry;
}

static void refuse(Verdict *verdict, bool reading_too, const char *rule) {
  verdict->writable = false;
  if (reading_too) verdict->readable = false;
  verdict->rule = rule;
}

// Whether the path passes through a directory like `secrets` that stands beside a hole and was not there at the start.
static bool passes_secret_directory(char *path) {
  bool beside_hole = false, passes = false;
  for (char *name = path + 1, *end; !passes && (end = strchr(name, '/')); name = end + 1) {
    *end = 0;
    PathFacts facts = look_up_path(path);
    passes = beside_hole && !facts.beneath && !facts.lifted && name_flags(name) & NAME_SECRET_DIRECTORY;
    beside_hole = facts.beneath;
    *end = '/';
  }
  return passes;
}

// A secret that the user makes mid-run is in no plan, so its name has to close it.
static void judge_name(const Entry *entry, const PathFacts *facts, Verdict *verdict) {
  unsigned secret = NAME_SECRET | NAME_SUSPECT | NAME_SECRET_DIRECTORY;
  if (entry->exists) secret = S_ISDIR(entry->info.mode) ? NAME_SECRET_DIRECTORY : secret & ~NAME_SECRET_DIRECTORY;
  verdict->secret_name = !facts->lifted && !facts->beneath && name_flags(entry->name) & secret;
  bool known = verdict->mark.flags & (MARK_OWN | MARK_WRITE) || (entry->nameless && entry->held & S_IWUSR);
  if (verdict->secret_name && entry->exists && !known) refuse(verdict, true, "secret-name");
}

static void judge_shared(const Entry *entry, Verdict *verdict) {
  // A file that has lost its name is the run's if the run has it open.
  bool own = entry->nameless ? entry->held : !entry->exists || is_owned(entry->info.id);
  if (!own) refuse(verdict, true, "not-own-tmp");
}

Verdict judge(const Entry *entry, bool reading) {
  Verdict verdict = {.zone = ZONE_OUTSIDE};
  if (entry->exists) verdict.mark = find_mark(entry->info.id);
  verdict.floor_reads = verdict.mark.flags & MARK_READ;
  Ancestry ancestry = entry->directory < 0 || (reading && verdict.floor_reads)
                          ? (Ancestry){0}
                          : climb(entry->directory, reading, &verdict);
  verdict.readable = verdict.writable = verdict.zone != ZONE_OUTSIDE;
  verdict.rule = ancestry.in_others_directory ? "not-own-tmp" : reading ? "not-readable" : "not-writable";
  if (reading && verdict.floor_reads) return verdict;

  const Hole *hole = stricter_hole(ancestry.hole, verdict.mark.hole);
  if (verdict.zone != ZONE_NATIVE && entry->directory >= 0) {
    char path[PATH_MAX];
    bool named = path_of(entry->directory, entry->name, path);
    PathFacts facts = named ? look_up_path(path) : (PathFacts){0};
    hole = stricter_hole(hole, facts.hole);
    verdict.beneath = facts.beneath;
    if (!named || (entry->nameless && !entry->held)) refuse(&verdict, true, verdict.rule);
    if (verdict.zone == ZONE_SERVED) judge_name(entry, &facts, &verdict);
    bool watched = named && verdict.zone == ZONE_SERVED && !verdict.floor_reads && !ancestry.in_own_directory;
    if (watched && passes_secret_directory(path)) refuse(&verdict, true, "secret-name");
    if (verdict.zone == ZONE_SHARED) judge_shared(entry, &verdict);
  }
  // Outside, a protected path that no rule makes readable is closed for that reason.
  if (hole && (hole->kind == HOLE_SECRET || !reading))
    refuse(&verdict, hole->kind == HOLE_SECRET, hole->rule);
  else if (hole)
    verdict.writable = false;
  return verdict;
}

Answer deny(const Entry *entry, const char *operation, const char *rule, Answer answer) {
  char path[PATH_MAX];
  if (entry->directory >= 0 && path_of(entry->directory, entry->name, path)) record_denial(operation, path, rule);
  return answer;
}

bool note_arrival(const Entry *entry, const Verdict *verdict) {
  FileInfo info;
  if (verdict->zone != ZONE_SHARED && !verdict->secret_name) return true;
  if (!inspect(entry->directory, entry->name, &info)) return true;
  if (verdict->secret_name) edit_mark(info.id)->flags |= MARK_OWN;
  if (verdict->zone != ZONE_SHARED || add_owned(verdict->directory.id, entry->name, info.id)) return true;
  unlinkat(entry->directory, entry->name, S_ISDIR(info.mode) ? AT_REMOVEDIR : 0);
  errno = ENOSPC;
  return false;
}
