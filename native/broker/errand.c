#include "broker/errand.h"

#include "base/ticks.h"

enum { ERRAND_LIMIT = 256, TICK_MS = 50 };

static pid_t errands[ERRAND_LIMIT];

static pid_t *find_errand(pid_t pid) {
  for (pid_t *errand = errands; errand < errands + ERRAND_LIMIT; errand++)
    if (*errand == pid) return errand;
  return NULL;
}

bool is_errand(pid_t pid) { return find_errand(pid); }

void forget_errand(pid_t pid) {
  if (is_errand(pid)) *find_errand(pid) = 0;
}

// A trapped caller wakes only to be killed, so its other signals would wait as long as the call does.
static Answer interruption(const Call *call) {
  long long blocked = read_status(call, "\nSigBlk:", 16);
  if (read_status(call, "\nSigPnd:", 16) & ~blocked) return -ERESTARTSYS;
  if (!(read_status(call, "\nShdPnd:", 16) & ~blocked)) return UNDECIDED;
  // Another thread may be the one to take the process's signal, and then the kernel would not restart this call.
  if (read_status(call, "\nThreads:", 10) == 1) return -ERESTARTSYS;
  return read_status(call, "\nTgid:", 10) == call->thread ? -EINTR : UNDECIDED;
}

Answer send_errand(const Call *call, Attempt *attempt, int fd, const void *context, int64_t limit_ms, Answer late) {
  pid_t *slot = find_errand(0), pid = slot ? fork() : -1;
  if (pid < 0) return -EAGAIN;
  if (pid > 0) {
    *slot = pid;
    return ALREADY_ANSWERED;
  }
  close_all_but((int[]){call->listener, proc_directory, fd}, 3);
  int64_t until = limit_ms ? now_ms() + limit_ms : INT64_MAX;
  Answer answer;
  for (;;) {
    start_ticks(TICK_MS);
    answer = attempt(call, fd, context);
    if (answer != -EINTR || !is_waiting(call)) break;
    answer = interruption(call);
    if (answer != UNDECIDED) break;
    answer = late;
    if (now_ms() >= until) break;
  }
  stop_ticks();
  close(fd);
  answer_call(call, answer);
  _exit(0);
}
