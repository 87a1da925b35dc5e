#include "keeper/watch.h"

#include <poll.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "base/processes.h"
#include "broker/broker.h"
#include "keeper/census.h"
#include "keeper/cgroup.h"
#include "keeper/disk.h"
#include "keeper/relay.h"
#include "plan/ledger.h"

enum { GRACE_MS = 1000, KEY_WINDOW_MS = 1000, KEY_WAIT_MS = 50, CENSUS_MS = 50 };
enum { CONTROL, BROKER, SIGNALS, OUTPUT, MEMORY, DISK, SOURCES };

typedef struct {
  const Plan *plan;
  pid_t broker;
  struct pollfd sources[SOURCES];
  // The deadline, and once there is a reason to stop, the end of the grace.
  int64_t until;
  int64_t interrupted_ms, next_census_ms;
  RunEnd end;
} Watch;

typedef LIST(Process) Processes;

static void collect(const Process *process, void *context) {
  Processes *all = context;
  all->items = grow(all->items, all->count, sizeof *process);
  all->items[all->count++] = *process;
}

// The list is made first, so that what a SIGTERM handler starts is left to finish. The broker blocks SIGTERM and serves
// on.
static void ask_all_to_end(void) {
  Processes all = {0};
  visit_descendants(collect, &all);
  for (int command_first = 1; command_first >= 0; command_first--) EACH(process, all) {
      if ((process->pid == ledger->command) != command_first) continue;
      // probe sigterm-first: remove
      signal_process(process, SIGTERM);
      signal_process(process, SIGCONT);
    }
  free(all.items);
}

static void set_reason(Watch *watch, const char *reason) {
  if (!watch->end.reason[0])
    format(watch->end.reason, sizeof watch->end.reason, "%s", ledger->command_ended ? "exit" : reason);
}

static void stop(Watch *watch, const char *reason) {
  if (watch->end.reason[0]) return;
  set_reason(watch, reason);
  watch->until = now_ms() + GRACE_MS;
  ask_all_to_end();
}

// What nothing else holds back would go on growing during a grace.
static void stop_at_once(Watch *watch, const char *reason) {
  set_reason(watch, reason);
  watch->until = now_ms();
}

static void hear_supervisor(Watch *watch) {
  Message message;
  if (!receive_message(CONTROL_FD, &message)) {
    watch->sources[CONTROL].fd = -1;
    // probe supervisor-death-ends-run: remove
    stop(watch, "cancelled");
    return;
  }
  const char *verb = take_record(&message);
  if (!strcmp(verb, "interrupt"))
    watch->interrupted_ms = now_ms();
  else if (!strcmp(verb, "stop"))
    stop(watch, take_text(&message, "reason"));
  else
    send_notice("ignored", verb);
  free(message.data);
}

// The supervisor cannot tell Ctrl-C, which is the command's to handle, from a signal meant for itself. The broker can.
static void judge_interrupt(Watch *watch) {
  if (!watch->interrupted_ms) return;
  bool key = ledger->key_pressed_ms && ledger->key_pressed_ms > watch->interrupted_ms - KEY_WINDOW_MS;
  if (!key && watch->plan->on_terminal && now_ms() < watch->interrupted_ms + KEY_WINDOW_MS / 4) return;
  watch->interrupted_ms = 0;
  if (!key) stop(watch, "cancelled");
}

static void send_suspended(void) {
  Message message = begin_message("suspended");
  put_number(&message, "pid", ledger->command);
  send_message(&message);
}

static void hear_broker(Watch *watch) {
  char event;
  if (recv(watch->sources[BROKER].fd, &event, 1, MSG_DONTWAIT) != 1)
    watch->sources[BROKER].fd = -1;
  else if (event == EVENT_SUSPENDED)
    send_suspended();
  else if (event == EVENT_LEFTOVERS)
    stop(watch, "exit");
  else {
    watch->end.started = true;
    if (*watch->plan->cgroup) offer_to_oom_killer(ledger->command);
    send_verb("started");
    if (watch->end.reason[0]) ask_all_to_end();
  }
}

static bool has_ended(pid_t child) {
  siginfo_t info = {0};
  return waitid(P_PID, child, &info, WEXITED | WNOHANG | WNOWAIT) || info.si_pid;
}

// False once the broker has gone, with or without the rest.
static bool hear_signal(Watch *watch) {
  struct signalfd_siginfo signal;
  if (read(watch->sources[SIGNALS].fd, &signal, sizeof signal) != sizeof signal) return true;
  if (signal.ssi_signo == SIGCHLD) return !has_ended(watch->broker);
  stop(watch, "cancelled");
  return true;
}

static void check_census(Watch *watch) {
  int64_t began_ms = now_ms();
  if (began_ms < watch->next_census_ms) return;
  const char *outcome = census_verdict(watch->plan);
  if (outcome) stop_at_once(watch, outcome);
  // A run of many tasks is counted less often, but a keeper that was kept waiting must not wait longer still.
  int64_t rest_ms = 4 * (now_ms() - began_ms);
  watch->next_census_ms = now_ms() + (rest_ms < CENSUS_MS       ? CENSUS_MS
                                      : rest_ms > 5 * CENSUS_MS ? 5 * CENSUS_MS
                                                                : rest_ms);
}

static void check_limits(Watch *watch) {
  eventfd_t count;
  if (watch->sources[OUTPUT].revents) eventfd_read(relay_events(), &count);
  // probe output-limit-stops: remove
  if (watch->plan->output_bytes && output_written() > watch->plan->output_bytes) stop(watch, "output-limit");
  if (ran_out_of_memory(watch->sources[MEMORY].fd)) stop(watch, "memory-limit");
  if (watch->sources[DISK].revents) stop_at_once(watch, "disk-limit");
  check_census(watch);
  // probe deadline-kept: remove
  if (now_ms() >= watch->until) stop(watch, "timeout");
}

static int open_signals(void) {
  static const int WATCHED[] = {SIGCHLD, SIGTERM, SIGINT, SIGHUP};
  sigset_t set;
  sigemptyset(&set);
  for (size_t i = 0; i < COUNT(WATCHED); i++) sigaddset(&set, WATCHED[i]);
  return signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);
}

static void wait_for_the_end(Watch *watch) {
  for (bool alive = watch->sources[SIGNALS].fd >= 0; alive;) {
    if (watch->end.reason[0] && now_ms() >= watch->until) return;
    int64_t next = watch->until < watch->next_census_ms ? watch->until : watch->next_census_ms;
    int64_t left = watch->interrupted_ms ? KEY_WAIT_MS : next - now_ms();
    poll(watch->sources, SOURCES, left < 0 ? 0 : left > INT_MAX ? INT_MAX : left);
    if (watch->sources[BROKER].revents)
      hear_broker(watch);
    else if (watch->sources[SIGNALS].revents)
      alive = hear_signal(watch);
    if (watch->sources[CONTROL].revents) hear_supervisor(watch);
    judge_interrupt(watch);
    if (alive) check_limits(watch);
  }
}

RunEnd watch_run(const Plan *plan, pid_t broker, int channel) {
  CLOSED_ON_RETURN int signals = open_signals(), memory = watch_memory(plan);
  Watch watch = {
      .plan = plan,
      .broker = broker,
      .sources = {{CONTROL_FD, POLLIN, 0},
                  {channel, POLLIN, 0},
                  {signals, POLLIN, 0},
                  {relay_events(), POLLIN, 0},
                  {memory, POLLPRI, 0},
                  {start_disk_watch(), POLLIN, 0}},
      .next_census_ms = plan->watched_memory || plan->watched_tasks ? 0 : INT64_MAX,
      .until = now_ms() + (plan->timeout_ms ?: 1ULL << 62),
  };
  // A run whose disk cannot be watched is ended, as lost.
  if (!plan->disk_bytes || watch.sources[DISK].fd >= 0) wait_for_the_end(&watch);
  set_reason(&watch, "lost");
  // probe descendants-killed: (kill(broker, SIGKILL), false)
  watch.end.survivors = !kill_descendants(note_command_end);
  while (watch.sources[BROKER].fd >= 0) hear_broker(&watch);
  bool filled_disk = finish_disk_watch();
  // A limit that was passed counts even if the command ended before the keeper heard of it.
  if (strcmp(watch.end.reason, "exit") && strcmp(watch.end.reason, "lost")) return watch.end;
  if (ran_out_of_memory(memory))
    strcpy(watch.end.reason, "memory-limit");
  else if (plan->output_bytes && output_written() > plan->output_bytes)
    strcpy(watch.end.reason, "output-limit");
  else if (filled_disk)
    strcpy(watch.end.reason, "disk-limit");
  return watch.end;
}
