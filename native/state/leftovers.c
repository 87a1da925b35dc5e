#include "state/leftovers.h"

#include "plan/plan.h"

// A symlink in the run's directory, which the supervisor makes. It is never followed.
#define KEEP_TMP_IN "keep-tmp-in"

enum { NOTICE_LIMIT = 100 };

typedef struct {
  const char *verb;
  char path[PATH_MAX];
} Notice;

static LIST(Notice) notices;

static void add_notice(const char *verb, const char *path) {
  if (notices.count == NOTICE_LIMIT) return;
  notices.items = grow(notices.items, notices.count, sizeof(Notice));
  Notice *notice = &notices.items[notices.count++];
  notice->verb = verb;
  format(notice->path, sizeof notice->path, "%s", path);
}

static void note_entry(const char *verb, int directory, const char *name) {
  char above[PATH_MAX], path[PATH_MAX];
  if (current_path(directory, above) && format(path, sizeof path, "%s/%s", above, name)) add_notice(verb, path);
}

void note_kept(int directory, const char *name) { note_entry("kept", directory, name); }

void note_link_parted(const char *path) { add_notice("link-parted", path); }

void send_leftovers(void) {
  EACH(notice, notices) send_notice(notice->verb, notice->path);
  notices.count = 0;
}

// Like `remove_tree`, but what stays for being older than the run is noted, and is no failure.
static bool remove_or_keep(int parent, const char *name, const RunStart *start) {
  if (remove_tree(parent, name, start)) return true;
  if (!holds_older_file(parent, name, start)) return false;
  note_kept(parent, name);
  return true;
}

static bool find_keeping_place(int run_directory, int shared, char place[PATH_MAX]) {
  char above[PATH_MAX];
  ssize_t length = readlinkat(run_directory, KEEP_TMP_IN, place, PATH_MAX - 1);
  if (length <= 0 || !current_path(shared, above)) return false;
  place[length] = 0;
  return lies_within(place, above) && strcmp(place, above);
}

// Anyone can take a name in /tmp, so the directory above the place must be this user's alone.
static int open_keeping_place(char place[PATH_MAX]) {
  char *slash = strrchr(place, '/');
  *slash = 0;
  CLOSED_ON_RETURN int above = open_exact(AT_FDCWD, place, O_PATH | O_DIRECTORY);
  FileInfo info;
  if (!inspect(above, "", &info) || info.owner != geteuid() || (info.mode & S_IWOTH)) return -1;
  // probe kept-tmp-private: mkdirat(above, slash + 1, 0755) && errno != EEXIST
  if (mkdirat(above, slash + 1, S_IRWXU) && errno != EEXIST) return -1;
  return open_directory(above, slash + 1);
}

static void close_to_others(int parent, const char *name) {
  CLOSED_ON_RETURN int directory = open_directory(parent, name);
  if (directory >= 0) fchmod(directory, S_IRWXU);
}

bool clear_shared_entry(int run_directory, int parent, const char *name, const RunStart *start) {
  char place[PATH_MAX];
  // probe tmp-kept: true
  if (!find_keeping_place(run_directory, parent, place)) return remove_or_keep(parent, name, start);
  FileInfo info;
  if (!inspect(parent, name, &info)) return false;
  // What is kept there is removed one day, which must not happen to the user's own files.
  // probe older-files-not-aged: false
  if (holds_older_file(parent, name, start)) {
    if (S_ISDIR(info.mode) && info.id.born >= start->time) close_to_others(parent, name);
    note_kept(parent, name);
    return true;
  }
  // To move a directory takes the right to write it, which this restores.
  CLOSED_ON_RETURN int directory = force_open(parent, name, info.mount);
  CLOSED_ON_RETURN int kept = open_keeping_place(place);
  if (kept < 0 || renameat(parent, name, kept, name)) note_entry("not-moved", parent, name);
  return true;
}
