#include <sys/file.h>

#include "state/claim.h"
#include "state/journal.h"
#include "state/leftovers.h"
#include "state/state.h"

#define RUN_PREFIX "run-"
enum { RUN_NAME_LENGTH = sizeof RUN_PREFIX - 1 + 20 };

typedef struct {
  int parent, fd;
  char name[RUN_NAME_LENGTH + 1];
} Claim;

static Claim claims[2];
static size_t claim_count;

static bool is_run_name(const char *name) {
  size_t prefix = strlen(RUN_PREFIX);
  return !strncmp(name, RUN_PREFIX, prefix) && strlen(name) == RUN_NAME_LENGTH &&
         prefix + strspn(name + prefix, "0123456789abcdef") == RUN_NAME_LENGTH;
}

typedef struct {
  char text[RUN_NAME_LENGTH + 2];
} KeptName;

// A name that no sweep touches.
static KeptName kept_name(const char *run_name) {
  KeptName name;
  format(name.text, sizeof name.text, "kept-%s", run_name + strlen(RUN_PREFIX));
  return name;
}

// True if the directory held files older than its run, and lives on under its kept name.
static bool remove_run(int parent, const char *name, const RunStart *start) {
  if (remove_tree(parent, name, start) || !holds_older_file(parent, name, start)) return false;
  return renameat(parent, name, parent, kept_name(name).text) == 0;
}

static void sweep(int parent) {
  Listing listing;
  begin_listing(&listing, parent);
  for (struct dirent64 *entry; (entry = next_entry(&listing));) {
    if (!is_run_name(entry->d_name)) continue;
    CLOSED_ON_RETURN int run = open_directory(parent, entry->d_name);
    if (run < 0 || flock(run, LOCK_EX | LOCK_NB)) continue;
    // probe killed-run-swept: remove
    sweep_tmp_entries(run);
    RunStart start = run_start_of(run);
    if (remove_run(parent, entry->d_name, &start)) note_kept(parent, kept_name(entry->d_name).text);
    free(start.older);
  }
}

// Another sweep can take the new directory before we lock it. Then it is gone, and we make it again.
static bool make_locked(Claim *claim) {
  for (int tries = 0; tries < 100; tries++) {
    if (mkdirat(claim->parent, claim->name, S_IRWXU)) return false;
    claim->fd = open_directory(claim->parent, claim->name);
    if (claim->fd < 0 && errno == ENOENT) continue;
    if (claim->fd < 0 || flock(claim->fd, LOCK_EX)) return false;
    FileInfo held, named;
    bool there = inspect(claim->fd, "", &held) && inspect(claim->parent, claim->name, &named);
    if (there && same_file(held.id, named.id)) return true;
    close_fd(&claim->fd);
  }
  return false;
}

void answer_claim(Message *request) {
  const char *root = take_text(request, "parent"), *name = take_text(request, "name");
  if (claim_count == COUNT(claims) || !is_run_name(name))
    return send_failure(FAILED_OTHER, "read the request", "claim", EINVAL);
  Claim *claim = &claims[claim_count++];
  *claim = (Claim){.parent = open_exact(AT_FDCWD, root, O_RDONLY | O_DIRECTORY), .fd = -1};
  memcpy(claim->name, name, RUN_NAME_LENGTH);
  if (claim->parent >= 0) sweep(claim->parent);
  bool made = claim->parent >= 0 && make_locked(claim) && open_journal(claim->fd);
  while (made && has_more(request) && !strcmp(take_record(request), "directory"))
    made = mkdirat(claim->fd, take_text(request, "name"), S_IRWXU) == 0;
  if (made)
    send_verb("claimed");
  else
    send_failure(FAILED_STATE, "make a run's directory in", root, errno);
}

void note_kept_in_claims(void) {
  for (const Claim *claim = claims; claim < claims + claim_count; claim++) {
    RunStart start = run_start_of(claim->fd);
    if (holds_older_file(claim->parent, claim->name, &start)) note_kept(claim->parent, kept_name(claim->name).text);
    free(start.older);
  }
}

void release_claims(void) {
  close_journal();
  while (claim_count > 0) {
    Claim *claim = &claims[--claim_count];
    RunStart start = run_start_of(claim->fd);
    if (claim->fd >= 0) remove_run(claim->parent, claim->name, &start);
    free(start.older);
    close_fd(&claim->fd);
    close_fd(&claim->parent);
  }
}
