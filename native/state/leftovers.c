#include "state/leftovers.h"

#include "plan/plan.h"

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

void note_kept(int directory, const char *name) {
  char above[PATH_MAX], path[PATH_MAX];
  if (current_path(directory, above) && format(path, sizeof path, "%s/%s", above, name)) add_notice("kept", path);
}

void note_link_parted(const char *path) { add_notice("link-parted", path); }

void send_leftovers(void) {
  EACH(notice, notices) send_notice(notice->verb, notice->path);
  notices.count = 0;
}

bool remove_or_keep(int parent, const char *name, const RunStart *start) {
  if (remove_tree(parent, name, start)) return true;
  if (!holds_older_file(parent, name, start)) return false;
  note_kept(parent, name);
  return true;
}
