#include "broker/listings.h"

static bool lies_within(const char *path, const char *directory) {
  size_t length = strlen(directory);
  return !strncmp(path, directory, length) && (!path[length] || path[length] == '/');
}

bool is_listed_by_broker(const Plan *plan, Entry *entry) {
  char path[PATH_MAX];
  if (!plan->listed.count || !entry->exists || !S_ISDIR(entry->info.mode)) return false;
  if (pin_file(entry) < 0 || !path_of(entry->file, NULL, path)) return false;
  EACH(place, plan->unlisted) {
    // probe state-not-listed-by-broker: remove
    if (lies_within(path, *place)) return false;
  }
  EACH(directory, plan->listed) {
    if (lies_within(path, *directory)) return true;
  }
  return false;
}
