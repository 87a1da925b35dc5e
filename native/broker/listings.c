#include "broker/listings.h"

#include "broker/judge.h"
#include "plan/ledger.h"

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

static const char *rule_against_listing(const Plan *plan, int directory, const char *path) {
  EACH(place, plan->unlisted) {
    if (lies_within(path, *place)) return "state";
  }
  // The broker can list all that the command can, so Landlock's answer to the broker holds for the command too.
  CLOSED_ON_RETURN int listing = openat(directory, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  bool is_refused = listing < 0 && errno == EACCES && !faccessat(directory, ".", R_OK, 0);
  return is_refused ? "not-readable" : NULL;
}

// Bundlers list each directory above the project in search of settings, and many a program those above itself. A
// listing that someone asked for has O_NOCTTY: that of find and its kin, and the preloaded library's.
static bool is_search_upwards(const Plan *plan, const char *path, int flags) {
  if (!path[1] || lies_within(plan->cwd, path)) return !(flags & O_NOCTTY);
  return lies_within(plan->file, path);
}

void name_refused_listing(const Plan *plan, Entry *entry, int flags) {
  char path[PATH_MAX];
  Verdict verdict = judge(entry, true);
  if (verdict.floor_reads || verdict.zone != ZONE_OUTSIDE) return;
  if (pin_file(entry) < 0 || !path_of(entry->file, NULL, path)) return;
  const char *rule = rule_against_listing(plan, entry->file, path);
  if (rule)
    record_denial_as("read", path, verdict.in_secret_hole ? verdict.rule : rule, is_search_upwards(plan, path, flags));
}
