#include "broker/worktrees.h"

#include "broker/judge.h"
#include "broker/supervisor.h"

// What is known of the thread that last removed something.
static struct {
  pid_t thread;
  bool is_removing, is_cleared;
} last;

bool is_removing_worktree(const Call *call) {
  static const char WORDS[] = "\0worktree\0remove";
  if (call->thread == last.thread) return last.is_removing;
  char path[64], line[1024];
  format(path, sizeof path, "/proc/%d/cmdline", call->thread);
  CLOSED_ON_RETURN int file = open(path, O_RDONLY | O_CLOEXEC);
  ssize_t length = file < 0 ? -1 : read(file, line, sizeof line);
  last.thread = call->thread;
  last.is_cleared = false;
  last.is_removing = length > 0 && memmem(line, length, WORDS, sizeof WORDS);
  return last.is_removing;
}

Answer review_worktree_removal(const Call *call, const Entry *entry) {
  char path[PATH_MAX];
  if (last.is_cleared || entry->directory < 0 || !path_of(entry->directory, entry->name, path)) return UNDECIDED;
  Reply reply = consult_first(call, "worktree-removal", path);
  if (reply.parked) return PARKED;
  // probe worktree-removal-refused-whole: remove
  if (!strcmp(reply.text, "refused")) return -EACCES;
  last.is_cleared = true;
  return UNDECIDED;
}
