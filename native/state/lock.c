#include <sys/file.h>

#include "base/ticks.h"
#include "state/state.h"

static int held = -1;

enum { QUIET_WAIT_MS = 2000 };

static bool wait_for_lock(int fd, int64_t patience_ms) {
  if (flock(fd, LOCK_EX | LOCK_NB) == 0) return true;
  int64_t until = now_ms() + patience_ms;
  start_ticks(100);
  int result;
  while ((result = flock(fd, LOCK_EX)) && errno == EINTR && now_ms() < until && !supervisor_is_gone()) continue;
  stop_ticks();
  if (result && errno == EINTR) errno = ETIMEDOUT;
  return result == 0;
}

int take_lock(const char *path, uint32_t patience_ms) {
  int fd = open(path, O_RDWR | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, S_IRUSR | S_IWUSR);
  if (fd < 0 || wait_for_lock(fd, QUIET_WAIT_MS)) return fd;
  bool busy = errno == ETIMEDOUT;
  if (busy) send_notice("waiting", path);
  if (!busy || !wait_for_lock(fd, (int64_t)patience_ms - QUIET_WAIT_MS)) close_fd(&fd);
  return fd;
}

void answer_lock(Message *request) {
  const char *path = take_text(request, "path");
  release_lock();
  held = take_lock(path, take_number(request, "patienceMs"));
  if (held >= 0) return send_verb("locked");
  send_failure(FAILED_OTHER, "lock", path, errno);
}

void release_lock(void) { close_fd(&held); }
