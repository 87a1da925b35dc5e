#include "broker/paths.h"

#include "survey/names.h"

// Only the first directory that leaves the ways to the holes stands beside one.
static bool passes_secret_directory(char *path) {
  for (char *name = path + 1, *end; (end = strchr(name, '/')); name = end + 1) {
    *end = 0;
    PathFacts facts = look_up_path(path);
    bool passes = name > path + 1 && !facts.lifted && name_flags(name) & NAME_SECRET_DIRECTORY;
    *end = '/';
    if (!facts.beneath) return passes;
  }
  return false;
}

// The survey leaves such a tree out, and so names mean nothing in one that is made beside a hole later.
static bool passes_dependency_tree(char *path) {
  for (char *name = path + 1, *end; (end = strchr(name, '/')); name = end + 1) {
    *end = 0;
    bool passes = name_flags(name) & NAME_SKIPPED && !look_up_path(path).beneath;
    *end = '/';
    if (passes) return true;
  }
  return false;
}

static void add_path(char *path, bool watch_directories, EntryFacts *all) {
  PathFacts facts = look_up_path(path);
  all->path.hole = stricter_hole(all->path.hole, facts.hole);
  all->path.lifted |= facts.lifted;
  if (facts.beneath) all->path.beneath = facts.beneath;
  if (watch_directories && passes_secret_directory(path)) all->in_new_secret_directory = true;
  char *last_slash = strrchr(path, '/');
  if (name_flags(last_slash + 1) & NAME_ANY_SECRET && passes_dependency_tree(path)) all->path.lifted = true;
  *last_slash = 0;
  PathFacts directory = look_up_path(path);
  if (directory.beneath) all->beside_hole = true;
  if (directory.above_secret) all->beside_secret = true;
  *last_slash = '/';
}

// Returns the length of the part that names `entry->directory`, or -1.
static ssize_t present_path(const Entry *entry, char path[PATH_MAX]) {
  if (!path_of(entry->directory, NULL, path)) return -1;
  size_t length = strcmp(path, "/") ? strlen(path) : 0;
  const char *parents = entry->missing_parents ? entry->missing_parents : "";
  return format(path + length, PATH_MAX - length, "%s/%s", parents, entry->name) ? (ssize_t)length : -1;
}

EntryFacts look_up_entry(const Entry *entry, const WaysAbove *ways, bool watch_directories) {
  EntryFacts facts = {0};
  char present[PATH_MAX], planned[PATH_MAX];
  ssize_t length = present_path(entry, present);
  if (length < 0) return (EntryFacts){.unnamed = true};
  add_path(present, watch_directories, &facts);
  // What follows the directory of each level in the present path.
  const char *rest = present + length;
  for (size_t level = 0; rest && level < ways->levels; level++, rest = memrchr(present, '/', rest - present)) {
    if (!ways->at_level[level]) continue;
    bool named = planned_path(ways->at_level[level], rest, planned);
    if (!named) facts.unnamed = true;
    // probe planned-path-judged: remove
    if (named && strcmp(planned, present)) add_path(planned, watch_directories, &facts);
  }
  return facts;
}
