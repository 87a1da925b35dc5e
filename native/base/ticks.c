#include "base/ticks.h"

#include <signal.h>
#include <sys/time.h>

#include "base/system.h"

static void tick(int signal) { (void)signal; }

static void set_timer(int milliseconds, int mask_change) {
  struct timeval period = {.tv_usec = milliseconds * 1000};
  setitimer(ITIMER_REAL, &(struct itimerval){period, period}, NULL);
  sigset_t alarm;
  sigemptyset(&alarm);
  sigaddset(&alarm, SIGALRM);
  sigprocmask(mask_change, &alarm, NULL);
}

void start_ticks(int milliseconds) {
  sigaction(SIGALRM, &(struct sigaction){.sa_handler = tick}, NULL);
  set_timer(milliseconds, SIG_UNBLOCK);
}

void stop_ticks(void) {
  int error = errno;
  set_timer(0, SIG_BLOCK);
  errno = error;
}
