#include "plan/ways.h"

#include "plan/marks.h"

// False if there is no such directory, and so none beneath it.
static bool mark_way(const Hole *hole, size_t length) {
  char path[PATH_MAX];
  FileInfo info;
  if (!format(path, sizeof path, "%.*s", (int)length, hole->path)) return false;
  if (!inspect(AT_FDCWD, path, &info) || !S_ISDIR(info.mode)) return false;
  if (find_mark(info.id).way) return true;
  Way *way = allocate(sizeof *way + length + 1);
  way->hole = hole;
  strcpy(way->planned_path, path);
  edit_mark(info.id)->way = way;
  return true;
}

void mark_ways(const Plan *plan) {
  const char *previous = "";
  EACH(hole, plan->holes) {
    // Outside the writable trees the run can make nothing, so a missing name there needs no guard.
    if (!hole->in_tree && !hole->exists) continue;
    for (const char *end = strchr(hole->path + 1, '/'); end; end = strchr(end + 1, '/')) {
      size_t length = end - hole->path;
      bool just_marked = !strncmp(previous, hole->path, length + 1);
      if (!just_marked && !mark_way(hole, length)) break;
    }
    previous = hole->path;
  }
}

bool planned_path(const Way *way, const char *rest, char path[PATH_MAX]) {
  errno = ENAMETOOLONG;
  if (strlen(way->planned_path) + strlen(rest) >= PATH_MAX) return false;
  strcpy(stpcpy(path, way->planned_path), rest);
  return true;
}
