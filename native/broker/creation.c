#include "broker/creation.h"

#include "broker/handlers.h"
#include "broker/shortcut.h"
#include "broker/spares.h"
#include "broker/touches.h"
#include "broker/vetted.h"

bool admit(const Call *call, const Entry *entry, mode_t type, Verdict *verdict) {
  *verdict = judge(entry, false);
  const char *rule = verdict->zone == ZONE_NATIVE ? NULL : name_refusal(entry, verdict, type, false);
  if (rule) return deny(entry, "create", rule, false);
  // probe creation-recorded: remove
  if (type == S_IFDIR || !entry->slashed) note_creation(entry, verdict);
  return verdict->zone != ZONE_NATIVE && (type == S_IFLNK || adopt_umask(call)) && is_waiting(call);
}

Spelling spelling(const Entry *entry) {
  Spelling spelt;
  stpcpy(stpcpy(spelt.text, entry->name), entry->slashed ? "/" : "");
  return spelt;
}

// UNDECIDED if the handler is to create the entry.
static Answer find_and_admit(const Call *call, PathArgument path, mode_t type, Entry *entry, Verdict *verdict) {
  char text[PATH_MAX];
  if (!read_string(call, path.address, text, sizeof text)) return PASS;
  if (is_unrecorded(call, path.base, text) && is_native(call, path.base, text, false)) return PASS;
  if (!resolve_path(call, path.base, text, false, entry)) return PASS;
  Answer vetted = S_ISDIR(type) ? vet_git_directory(call, entry) : PASS;
  if (vetted == PASS && S_ISDIR(type) && !entry->exists) vetted = vet_mkdir(call, entry, type & ALLPERMS);
  if (vetted != PASS || entry->exists) return vetted;
  return admit(call, entry, type & S_IFMT, verdict) ? UNDECIDED : PASS;
}

static Answer created(int result, const Entry *entry, const Verdict *verdict) {
  return result == 0 && note_arrival(entry, verdict) ? 0 : -errno;
}

Answer on_mkdir(const Call *call, PathArgument path, mode_t mode) {
  ENTRY(entry);
  Verdict verdict;
  Answer answer = find_and_admit(call, path, S_IFDIR | (mode & ALLPERMS), &entry, &verdict);
  if (answer != UNDECIDED) return answer;
  if (!verdict.beneath && place_spare_directory(&entry, &verdict, mode)) return created(0, &entry, &verdict);
  return created(mkdirat(entry.directory, entry.name, mode), &entry, &verdict);
}

Answer on_mknod(const Call *call, PathArgument path, mode_t mode) {
  ENTRY(entry);
  Verdict verdict;
  mode_t type = mode & S_IFMT;
  if (!type) type = S_IFREG;
  if (type != S_IFREG && type != S_IFIFO && type != S_IFSOCK) return PASS;
  Answer answer = find_and_admit(call, path, type, &entry, &verdict);
  if (answer != UNDECIDED) return answer;
  return created(mknodat(entry.directory, spelling(&entry).text, mode, 0), &entry, &verdict);
}

Answer on_symlink(const Call *call, uint64_t target, PathArgument path) {
  ENTRY(entry);
  Verdict verdict;
  char text[PATH_MAX];
  if (!read_string(call, target, text, sizeof text)) text[0] = 0;
  Answer answer = find_and_admit(call, path, S_IFLNK, &entry, &verdict);
  if (answer != UNDECIDED) return answer;
  if (!*text) return PASS;
  return created(symlinkat(text, entry.directory, spelling(&entry).text), &entry, &verdict);
}
