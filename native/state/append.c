// The supervisor can be stopped at any moment, as by Ctrl-Z, so it never holds the audit log's lock. It says what to
// write and how the log looked to it, and the helper writes only if the log still looks so.
#include <poll.h>

#include "state/state.h"

// After a miss the lock is kept this long for the second try, so that a busy log starves nobody.
// probe log-lock-given-up: -1
static const int SECOND_TRY_MS = 1000;

// Kept free beyond the log's end, for the closing entries of the runs that are live when the disk fills.
static const off_t RESERVE = 512 * 1024;

static int lock = -1;

static bool write_all(int fd, const char *text) {
  for (ssize_t written; *text; text += written)
    if ((written = write(fd, text, strlen(text))) <= 0) return false;
  return true;
}

// A file system that cannot set room aside is no reason to refuse every run.
static bool renew_reserve(int fd, off_t end) {
  // probe log-keeps-room: true
  return fallocate(fd, FALLOC_FL_KEEP_SIZE, end, RESERVE) == 0 || (errno != ENOSPC && errno != EDQUOT);
}

static void send_outcome(bool written) {
  Message reply = begin_message("appended");
  put_number(&reply, "written", written);
  send_message(&reply);
}

void answer_append(Message *request) {
  const char *lock_path = take_text(request, "lock");
  uint64_t patience_ms = take_number(request, "patienceMs");
  const char *path = take_text(request, "path");
  uint64_t inode = take_number(request, "inode"), size = take_number(request, "size");
  uint64_t changed_ns = take_number(request, "changedNs"), keep = take_number(request, "keep");
  bool opens_run = take_number(request, "opensRun");
  const char *text = take_text(request, "text");
  if (request->broken) return send_failure(FAILED_OTHER, "read the request", "append", EINVAL);
  if (lock < 0 && (lock = take_lock(lock_path, patience_ms)) < 0)
    return send_failure(FAILED_OTHER, "lock", lock_path, errno);

  struct stat log;
  CLOSED_ON_RETURN int fd = open(path, O_WRONLY | O_APPEND | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
  bool same = fd >= 0 && fstat(fd, &log) == 0 && log.st_ino == inode && (uint64_t)log.st_size == size &&
              log.st_ctim.tv_sec * 1000000000ULL + log.st_ctim.tv_nsec == changed_ns;
  // probe stale-entry-dropped: fd < 0
  if (!same) {
    send_outcome(false);
    if (poll(&(struct pollfd){.fd = CONTROL_FD, .events = POLLIN}, 1, SECOND_TRY_MS) <= 0) release_log();
    return;
  }
  bool written =
      (keep == size || ftruncate(fd, keep) == 0) && (!opens_run || renew_reserve(fd, keep)) && write_all(fd, text);
  release_log();
  if (written)
    send_outcome(true);
  else
    send_failure(FAILED_OTHER, "write to", path, errno);
}

void release_log(void) { close_fd(&lock); }
