#include <sys/file.h>

#include "base/ticks.h"
#include "state/state.h"

enum { QUIET_WAIT_MS = 2000 };

// False with errno, which is ETIMEDOUT if others held the lock throughout.
static bool wait_until(int fd, int operation, int64_t deadline_ms) {
  start_ticks(100);
  int result;
  while ((result = flock(fd, operation)) && errno == EINTR && now_ms() < deadline_ms && !supervisor_is_gone()) continue;
  stop_ticks();
  if (result && errno == EINTR) errno = ETIMEDOUT;
  return result == 0;
}

// The same, and tells the supervisor of a long wait.
static bool wait_for_lock(int fd, int operation, const char *path, int64_t patience_ms) {
  if (flock(fd, operation | LOCK_NB) == 0) return true;
  if (errno != EWOULDBLOCK) return false;
  errno = ETIMEDOUT;
  if (patience_ms == 0) return false;
  int64_t start = now_ms();
  if (patience_ms > QUIET_WAIT_MS) {
    if (wait_until(fd, operation, start + QUIET_WAIT_MS)) return true;
    if (errno != ETIMEDOUT || supervisor_is_gone()) return false;
    send_notice("waiting", path);
  }
  return wait_until(fd, operation, start + patience_ms);
}

int take_lock(const char *path, uint32_t patience_ms) {
  int fd = open(path, O_RDWR | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, S_IRUSR | S_IWUSR);
  // A lock has no content, so a directory in its place serves as well.
  if (fd < 0 && errno == EISDIR) fd = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
  if (fd >= 0 && !wait_for_lock(fd, LOCK_EX, path, patience_ms)) close_fd(&fd);
  return fd;
}

void answer_lease(Message *request) {
  const char *path = take_text(request, "path");
  int operation = take_number(request, "shared") ? LOCK_SH : LOCK_EX;
  bool taken = wait_for_lock(STDIN_FILENO, operation, path, take_number(request, "patienceMs"));
  if (!taken && errno != ETIMEDOUT) return send_failure(FAILED_OTHER, "lock", path, errno);
  Message reply = begin_message("leased");
  put_number(&reply, "taken", taken);
  send_message(&reply);
}
