#include <sys/file.h>

#include "base/ticks.h"
#include "state/state.h"

static int held = -1;

static bool wait_for_lock(int64_t until) {
  if (flock(held, LOCK_EX | LOCK_NB) == 0) return true;
  start_ticks(100);
  int result;
  while ((result = flock(held, LOCK_EX)) && errno == EINTR && now_ms() < until && !supervisor_is_gone()) continue;
  stop_ticks();
  if (result && errno == EINTR) errno = ETIMEDOUT;
  return result == 0;
}

void answer_lock(Message *request) {
  const char *path = take_text(request, "path");
  int64_t until = now_ms() + (uint32_t)take_number(request, "patienceMs");
  release_lock();
  held = open(path, O_RDWR | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, S_IRUSR | S_IWUSR);
  if (held >= 0 && wait_for_lock(until)) return send_verb("locked");
  release_lock();
  send_failure(FAILED_OTHER, "lock", path, errno);
}

void release_lock(void) { close_fd(&held); }
