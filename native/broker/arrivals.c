#include "broker/arrivals.h"

#include "broker/own_writes.h"

static bool passes_unsearched_directory(char *path) {
  for (char *name = strtok(path, "/"); name; name = strtok(NULL, "/"))
    if (name_flags(name) & (NAME_SKIPPED | NAME_SHALLOW)) return true;
  return false;
}

bool is_watched(const Plan *plan, const Entry *entry) {
  char path[PATH_MAX], rest[PATH_MAX];
  // What lies too deep to be named could not be judged, so it must not pass for unwatched.
  if (!path_of(entry->directory, entry->name, path)) return true;
  EACH(root, plan->watched) {
    if (lies_within(path, *root) && !passes_unsearched_directory(strcpy(rest, path + strlen(*root)))) return true;
  }
  return false;
}

// A new file beside a hole has no rule, so every open of it comes here, and its content alone can close it.
static bool has_arrived(const Entry *entry, const Verdict *verdict) {
  // probe arrival-judged-by-content: false
  bool is_unruled = verdict->beside_hole && verdict->readable && !verdict->floor_reads;
  bool is_own_for_good = (verdict->mark.flags & (MARK_OWN | MARK_CLEARED)) == MARK_OWN;
  return is_unruled && !is_own_for_good && entry->info.size <= DIGEST_LIMIT;
}

static bool needs_review(const Plan *plan, const Entry *entry, const Verdict *verdict) {
  if (!entry->exists || !S_ISREG(entry->info.mode) || entry->directory < 0 || entry->nameless) return false;
  if (verdict->in_secret_hole || verdict->mark.flags & MARK_WRITING) return false;
  // probe arrival-judged-by-name: false
  bool is_named = secret_flags(entry->name, &entry->info);
  return (is_named || has_arrived(entry, verdict)) && is_watched(plan, entry);
}

static bool is_cleared(const Verdict *verdict, uint64_t digest) {
  // probe filled-in-file-closed: true
  bool is_unchanged = verdict->mark.digest == digest;
  return verdict->mark.flags & MARK_CLEARED && is_unchanged;
}

static Description describe(const Entry *entry, uint64_t digest) {
  Description description;
  char path[PATH_MAX] = "/";
  path_of(entry->directory, entry->name, path);
  format(description.text, sizeof description.text, "%u %llu %s", secret_flags(entry->name, &entry->info),
         (unsigned long long)digest, path);
  return description;
}

bool is_in_question(const Plan *plan, const Entry *entry, const Verdict *verdict, Description *description) {
  if (!needs_review(plan, entry, verdict)) return false;
  uint64_t digest = digest_of(entry);
  *description = describe(entry, digest);
  return !is_cleared(verdict, digest);
}

Answer review(const Call *call, const Entry *entry, Verdict *verdict, bool reading) {
  if (!needs_review(call->plan, entry, verdict)) return UNDECIDED;
  uint64_t digest = digest_of(entry);
  if (is_cleared(verdict, digest)) return UNDECIDED;
  Reply reply = consult_first(call, "judge", describe(entry, digest).text);
  if (reply.parked) return PARKED;
  if (!reply.allowed) {
    verdict->rule = secret_flags(entry->name, &entry->info) ? "secret-name" : CONTENT_RULE;
    return -EACCES;
  }
  clear_content(entry->info.id, digest);
  *verdict = judge(entry, reading);
  return UNDECIDED;
}

Answer review_change(const Call *call, const Entry *entry, Verdict *verdict, const char *operation) {
  Answer answer = review(call, entry, verdict, false);
  return answer == -EACCES ? deny(entry, operation, verdict->rule, answer) : answer;
}
