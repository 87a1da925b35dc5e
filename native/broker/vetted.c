#include "broker/vetted.h"

#include "broker/contents.h"
#include "broker/redirect.h"
#include "broker/supervisor.h"
#include "broker/touches.h"

// Whether the supervisor has ever agreed to a change, and whether it may still have one to finish.
static bool engaged, unsettled;

static bool is_protected(const Verdict *verdict) {
  // git's config may hold a token. The run then reads a stand-in, and its changes are vetted all the same.
  bool readable = verdict->readable || !strcmp(verdict->rule, CONTENT_RULE);
  return verdict->zone == ZONE_SERVED && readable && !verdict->writable;
}

// The subject is "OPERATION MODE PATH", and for a rename a slash and the source. No canonical path has two in a row.
static Reply ask(const Call *call, const char *operation, mode_t mode, const Entry *entry, const Entry *source) {
  char path[PATH_MAX], from[PATH_MAX] = "", subject[2 * PATH_MAX + 32];
  if (entry->slashed && !strstr(operation, "dir")) return (Reply){.text = ""};
  if (!path_of(entry->directory, entry->name, path) || (source && !path_of(source->directory, source->name, from)))
    return (Reply){.text = ""};
  format(subject, sizeof subject, "%s %o %s%s%s", operation, mode, path, source ? "/" : "", from);
  Reply reply = consult(call, "protected-change", subject);
  if (reply.allowed) engaged = unsettled = true;
  return reply;
}

static TouchKind kind_of(const char *operation) {
  if (!strcmp(operation, "chmod")) return TOUCH_METADATA;
  return strcmp(operation, "unlink") && strcmp(operation, "rmdir") ? TOUCH_WRITE : TOUCH_REMOVE;
}

// The supervisor makes the change before it replies. So the change is recorded first, and withdrawn if it was not made.
static Reply ask_to_change(const Call *call, const char *operation, mode_t mode, const Entry *entry,
                           const Entry *source) {
  // probe vetted-change-recorded: remove
  if (!call->question) note_touch(kind_of(operation), entry);
  Reply reply = ask(call, operation, mode, entry, source);
  bool made = reply.allowed && strcmp(reply.text, "held") && strcmp(reply.text, "unchanged");
  // probe refused-change-withdrawn: remove
  if (!reply.parked && !made) note_touch(TOUCH_WITHDRAWN, entry);
  return reply;
}

// A change that is held looks done to the caller, so it is listed as a denial.
static Answer done_if_agreed(const Entry *entry, Reply reply) {
  if (reply.parked) return PARKED;
  if (!reply.allowed) return PASS;
  return strcmp(reply.text, "held") ? 0 : deny(entry, "write", "held", 0);
}

// What the run takes for a file of its own may be a draft, and then nothing has that name.
static bool may_be_vetted(const Entry *entry) {
  if (entry->directory < 0 || entry->dotted || (!entry->exists && !engaged)) return false;
  Verdict verdict = judge(entry, false);
  return is_protected(&verdict);
}

// `git commit -a` moves the branch before it renames its new index, so that rename is too late to stop it. git opens
// this file with fopen, which the preloaded library leaves to the broker.
static Answer vet_commit_message(const Call *call, const Entry *entry) {
  Reply reply = ask(call, "message", 0, entry, NULL);
  if (reply.parked) return PARKED;
  return strcmp(reply.text, "held") ? PASS : deny(entry, "write", "held", -EACCES);
}

static Answer open_draft(const Call *call, Reply reply, int flags) {
  FileInfo draft;
  if (reply.parked) return PARKED;
  if (!reply.allowed) return PASS;
  if (inspect(AT_FDCWD, reply.text, &draft)) edit_mark(draft.id)->flags |= MARK_DRAFT;
  return redirect_open(call, reply.text, flags);
}

Answer vet_rewrite(const Call *call, const Entry *entry, const Verdict *verdict, int flags) {
  bool is_file = !entry->exists || (S_ISREG(entry->info.mode) && !entry->nameless);
  bool may_write_same = (flags & O_ACCMODE) != O_RDONLY && !(flags & (O_APPEND | O_EXCL));
  if (!is_file || !may_write_same || entry->directory < 0 || !verdict->readable || !is_protected(verdict)) return PASS;
  return open_draft(call, ask(call, flags & O_TRUNC ? "truncate" : "write", 0, entry, NULL), flags);
}

Answer vet_create(const Call *call, const Entry *entry, int flags, mode_t mode) {
  bool is_rewritten = (flags & (O_CREAT | O_EXCL)) == O_CREAT && entry->directory >= 0;
  if (is_rewritten && !strcmp(entry->name, "COMMIT_EDITMSG") && judge(entry, false).writable)
    return vet_commit_message(call, entry);
  if ((flags & (O_CREAT | O_DIRECTORY)) != O_CREAT || entry->directory < 0) return PASS;
  // A file that exists may have become a secret, so its turn comes after the judge's.
  if (is_rewritten && entry->exists) return PASS;
  Verdict verdict = judge(entry, false);
  if (is_rewritten) return vet_rewrite(call, entry, &verdict, flags);
  // A branch may have an `.env.test`, whose name is reserved beside a secret.
  bool is_reserved = verdict.zone == ZONE_SERVED && verdict.writable && !verdict.beneath &&
                     name_refusal(entry, &verdict, S_IFREG, false);
  if (!is_reserved && (!is_protected(&verdict) || (entry->exists && !engaged))) return PASS;
  return open_draft(call, ask_to_change(call, is_reserved ? "reserved" : "create", mode, entry, NULL), flags);
}

// The supervisor may have made the directory by the second pass, so this comes before a look at whether it exists.
Answer vet_git_directory(const Call *call, const Entry *entry) {
  bool is_repository = !strcmp(entry->name, ".git");
  if (!is_repository && strncmp(entry->name, "ref_migration.", strlen("ref_migration."))) return PASS;
  if (entry->directory < 0 || (entry->exists && !call->question)) return PASS;
  Verdict verdict = judge(entry, false);
  if (!verdict.writable || !(is_repository ? verdict.beneath != NULL : verdict.beside_hole)) return PASS;
  Reply reply = ask_to_change(call, "git-directory", 0, entry, NULL);
  if (reply.parked) return PARKED;
  if (!reply.allowed) return deny(entry, "create", "git-config", -EACCES);
  return entry->exists ? 0 : PASS;
}

// Never a spare, whose rule would open all beneath it.
Answer vet_mkdir(const Call *call, const Entry *entry, mode_t mode) {
  Verdict verdict = judge(entry, false);
  if (!is_protected(&verdict)) return PASS;
  Answer answer = done_if_agreed(entry, ask_to_change(call, "mkdir", 0, entry, NULL));
  if (answer == PASS || answer == PARKED) return answer;
  return adopt_umask(call) ? outcome(mkdirat(entry->directory, entry->name, mode)) : PASS;
}

Answer vet_unlink(const Call *call, const Entry *entry, int flags) {
  bool directory = flags & AT_REMOVEDIR;
  // By the second pass, the supervisor may have removed it.
  bool is_expected = engaged || call->question;
  if (entry->directory < 0 || entry->dotted || (!entry->exists && !is_expected)) return PASS;
  Verdict verdict = judge(entry, false);
  bool on_the_way = directory && verdict.beneath &&
                    (entry->exists ? is_expected || !has_entries(entry->directory, entry->name) : !!call->question);
  if (!on_the_way && !is_protected(&verdict)) return PASS;
  return done_if_agreed(entry, ask_to_change(call, directory ? "rmdir" : "unlink", 0, entry, NULL));
}

// git ends each change of a checkout by renaming a new index into place. A change that an earlier run left held may
// bear on it, so this is asked even if the supervisor has agreed to nothing yet.
static Answer vet_index(const Call *call, const Entry *from, const Entry *to) {
  Reply reply = ask(call, "index", 0, to, from);
  if (reply.parked) return PARKED;
  return strcmp(reply.text, "held") ? PASS : deny(to, "rename", "held", -EACCES);
}

Answer vet_rename(const Call *call, const Entry *from, const Entry *to, unsigned flags) {
  bool is_plain_rename = !flags || (flags == RENAME_NOREPLACE && !to->exists);
  if (!is_plain_rename || (from->exists ? !S_ISREG(from->info.mode) : !engaged)) return PASS;
  Verdict target = judge(to, false);
  bool is_index = from->exists && target.writable && !strcmp(to->name, "index");
  if (!is_index && !is_protected(&target)) return PASS;
  Verdict source = judge(from, false);
  if (is_index) return source.writable ? vet_index(call, from, to) : PASS;
  if (is_protected(&source)) {
    Answer answer = done_if_agreed(to, ask_to_change(call, "commit", 0, to, from));
    // The kernel knows of no draft, and would say that there is no such file.
    return answer == PASS && !from->exists ? deny(to, "write", target.rule, -EACCES) : answer;
  }
  if (!source.writable || !from->exists) return PASS;
  Answer answer = done_if_agreed(to, ask_to_change(call, "replace", 0, to, from));
  if (answer == PASS || answer == PARKED) return answer;
  note_touch(TOUCH_REMOVE, from);
  return outcome(unlinkat(from->directory, from->name, 0));
}

Answer vet_chmod(const Call *call, PathArgument path, int flags, mode_t mode) {
  ENTRY(entry);
  char text[PATH_MAX];
  if (!engaged || flags || !read_string(call, path.address, text, sizeof text)) return PASS;
  if (!resolve_path(call, path.base, text, true, &entry) || !may_be_vetted(&entry)) return PASS;
  return done_if_agreed(&entry, ask_to_change(call, "chmod", mode & ALLPERMS, &entry, NULL));
}

bool waits_for_settling(const Call *call) {
  if (!call->question && !unsettled) return false;
  Reply reply = consult(call, "settle", "");
  if (call->question) unsettled = reply.allowed;
  return reply.parked;
}

bool is_change_unsettled(void) { return unsettled; }
