#include "broker/new_secrets.h"

#include "broker/judge.h"
#include "broker/supervisor.h"
#include "survey/names.h"

// Past these, git fails on the secret and the denial names it.
enum { DEPTH_LIMIT = 12, ENTRY_LIMIT = 20000, TEXT_LIMIT = 16384 };

typedef struct {
  // One path on each line.
  char text[TEXT_LIMIT];
  size_t length, entries;
} Search;

static bool is_closed(int directory, const char *name, const FileInfo *info) {
  Entry entry = {.directory = directory, .exists = true, .info = *info, .file = -1};
  strcpy(entry.name, name);
  Verdict verdict = judge(&entry, true);
  return !verdict.floor_reads && !verdict.readable;
}

static void add_line(Search *search, int directory, const char *name) {
  char path[PATH_MAX];
  if (!path_of(directory, name, path) || strchr(path, '\n') || search->length + strlen(path) + 2 > TEXT_LIMIT) return;
  search->length += sprintf(search->text + search->length, "%s\n", path);
}

// Nothing is closed beneath a rule of the command's, so this reads only the few directories that have none.
static void search_in(int parent, const char *path, int depth, Search *search) {
  CLOSED_ON_RETURN int directory = open_directory(parent, path);
  if (directory < 0) return;
  Listing listing;
  begin_listing(&listing, directory);
  for (struct dirent64 *found; search->entries++ < ENTRY_LIMIT && (found = next_entry(&listing));) {
    unsigned flags = name_flags(found->d_name);
    FileInfo info;
    if ((found->d_type == DT_REG && !(flags & NAME_ANY_SECRET)) || !inspect(directory, found->d_name, &info)) continue;
    Mark mark = find_mark(info.id);
    if (mark.hole || mark.flags & MARK_READ || flags & (NAME_SKIPPED | NAME_SHALLOW)) continue;
    if (flags & NAME_ANY_SECRET && is_closed(directory, found->d_name, &info))
      add_line(search, directory, found->d_name);
    else if (S_ISDIR(info.mode) && depth < DEPTH_LIMIT)
      search_in(directory, found->d_name, depth + 1, search);
  }
}

bool waits_for_new_secrets(const Call *call, const char *name) {
  static Search search, told;
  // git locks its index before it reads which files to ignore.
  if (strcmp(name, "index.lock")) return false;
  search.length = search.entries = search.text[0] = 0;
  EACH(rule, call->plan->rules) {
    if (rule->kind == RULE_TREE && !(find_mark(rule->id).flags & MARK_READ))
      search_in(AT_FDCWD, rule->path, 0, &search);
  }
  if (!search.length || !strcmp(search.text, told.text)) return false;
  Reply reply = consult(call, "new-secrets", search.text);
  if (reply.allowed) told = search;
  return reply.parked;
}
