#include "broker/contents.h"

// Each level takes a listing's buffer on the stack.
enum { DEPTH_LIMIT = 128 };
// What cannot be searched may hold anything.
#define UNSEARCHED "unsurveyed"

static const char *search(int parent, const char *name, int depth) {
  FileInfo info;
  if (!inspect(parent, name, &info)) return errno == ENOENT ? NULL : UNSEARCHED;
  Mark mark = find_mark(info.id);
  if (mark.hole) return mark.hole->rule;
  if (mark.way) return mark.way->hole->rule;
  // Beneath a rule that allows everything, there is nothing left to open.
  if (!S_ISDIR(info.mode) || mark.flags & MARK_WRITE) return NULL;
  CLOSED_ON_RETURN int directory = open_directory(parent, name);
  if (directory < 0 || depth == DEPTH_LIMIT) return UNSEARCHED;
  Listing listing;
  begin_listing(&listing, directory);
  for (struct dirent64 *child; (child = next_entry(&listing));) {
    const char *rule = search(directory, child->d_name, depth + 1);
    if (rule) return rule;
  }
  return listing.failed ? UNSEARCHED : NULL;
}

const char *hole_opened_by_move(const Entry *entry, const Verdict *source, const Verdict *target) {
  if (!S_ISDIR(entry->info.mode) || source->zone != ZONE_SERVED) return NULL;
  // probe moved-hole-not-carried: false
  bool gains_rights = target->zone != ZONE_SERVED || (target->floor_reads && !source->floor_reads);
  return gains_rights ? search(entry->directory, entry->name, 0) : NULL;
}
