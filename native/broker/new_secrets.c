#include "broker/new_secrets.h"

#include <time.h>

#include "broker/arrivals.h"
#include "broker/own_writes.h"
#include "plan/holes.h"

// Past these, git fails on the secret and the denial names it. Only the first two also bound a moved directory's
// search.
enum { TEXT_LIMIT = 16384, DEPTH_LIMIT = 64, ENTRY_LIMIT = 20000 };

typedef struct {
  const Plan *plan;
  // Directories with one of these marks are left out.
  unsigned skipped_marks;
  size_t entries_left, length;
  bool is_partial;
  // Descriptions, each followed by two slashes, which no canonical path has.
  char text[TEXT_LIMIT];
} Search;

static time_t started;

void note_start_of_run(void) { started = time(NULL); }

// A project may have hundreds of test keys, which the survey has just judged.
static bool is_as_surveyed(const Entry *entry, const Verdict *verdict) {
  struct stat status;
  char path[PATH_MAX];
  if (verdict->mark.flags & MARK_CLEARED || !path_of(entry->directory, entry->name, path)) return false;
  if (!look_up_path(path).lifted || fstatat(entry->directory, entry->name, &status, AT_SYMLINK_NOFOLLOW)) return false;
  return status.st_ctime < started - 1;
}

// True if the entry is, or may be, a new secret.
static bool describe_new_secret(const Plan *plan, const Entry *entry, Description *description) {
  char path[PATH_MAX];
  Verdict verdict = judge(entry, true);
  if (verdict.in_secret_hole) return false;
  if (S_ISREG(entry->info.mode))
    return !is_as_surveyed(entry, &verdict) && is_in_question(plan, entry, &verdict, description);
  if (verdict.floor_reads || verdict.readable || !path_of(entry->directory, entry->name, path)) return false;
  return format(description->text, sizeof description->text, "%u 0 %s", NAME_SECRET, path);
}

static void add_description(Search *search, const char *text) {
  if (search->length + strlen(text) + sizeof "//" > TEXT_LIMIT)
    search->is_partial = true;
  else if (!strstr(search->text, text))
    search->length += sprintf(search->text + search->length, "%s//", text);
}

static void search_in(int parent, const char *path, int depth, Search *search) {
  CLOSED_ON_RETURN int directory = depth < DEPTH_LIMIT ? open_directory(parent, path) : -1;
  FileInfo here;
  if (directory < 0 || !inspect(directory, "", &here)) {
    search->is_partial |= depth == DEPTH_LIMIT || errno != ENOENT;
    return;
  }
  Mark mark = find_mark(here.id);
  if (mark.flags & search->skipped_marks) return;
  bool is_unruled_way = mark.way && !(mark.flags & MARK_READ);
  Listing listing;
  begin_listing(&listing, directory);
  for (struct dirent64 *found; search->entries_left && (found = next_entry(&listing)); search->entries_left--) {
    unsigned flags = name_flags(found->d_name);
    bool may_be_secret = flags & NAME_ANY_SECRET || (is_unruled_way && found->d_type != DT_DIR);
    if (flags & (NAME_SKIPPED | NAME_SHALLOW) || (found->d_type == DT_REG && !may_be_secret)) continue;
    Entry entry = {.directory = directory, .exists = true, .file = -1};
    Description description;
    strcpy(entry.name, found->d_name);
    if (may_be_secret && inspect(directory, entry.name, &entry.info) &&
        describe_new_secret(search->plan, &entry, &description))
      add_description(search, description.text);
    else if (found->d_type == DT_DIR || (inspect(directory, entry.name, &entry.info) && S_ISDIR(entry.info.mode)))
      search_in(directory, entry.name, depth + 1, search);
    if (!search->entries_left) return;
  }
}

static void search_trees(Search *search, unsigned skipped_marks) {
  search->skipped_marks = skipped_marks;
  search->entries_left = ENTRY_LIMIT;
  EACH(rule, search->plan->rules) {
    if (rule->kind == RULE_TREE) search_in(AT_FDCWD, rule->path, 0, search);
  }
}

bool waits_for_new_secrets(const Call *call, const char *name) {
  // git locks its index before it reads which files to ignore. Any answer lets it go on.
  if (strcmp(name, "index.lock") || call->question) return false;
  Search search = {.plan = call->plan};
  // A large project uses up the limit, so the few directories without a rule come first.
  search_trees(&search, MARK_READ);
  // probe new-secrets-found-anywhere: remove
  search_trees(&search, 0);
  return search.length && consult(call, "judge", search.text).parked;
}

Answer review_move(const Call *call, const Entry *from, const Verdict *source, const Entry *to, const Verdict *target) {
  if (!from->exists || !S_ISDIR(from->info.mode) || !is_watched(call->plan, from)) return UNDECIDED;
  bool gains_rule = target->floor_reads && !source->floor_reads;
  // probe moved-arrival-not-carried: true
  if (!gains_rule && is_watched(call->plan, to)) return UNDECIDED;
  Search search = {.plan = call->plan, .entries_left = SIZE_MAX};
  search_in(from->directory, from->name, 0, &search);
  if (search.is_partial) return deny(from, "rename", "unsurveyed", -EACCES);
  if (!search.length) return UNDECIDED;
  Reply reply = consult_first(call, "judge", search.text);
  if (reply.parked) return PARKED;
  return reply.allowed ? UNDECIDED : deny(from, "rename", "secret-name", -EACCES);
}
