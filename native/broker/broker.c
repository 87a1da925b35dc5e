#include "broker/broker.h"

#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "base/processes.h"
#include "broker/copies.h"
#include "broker/denials.h"
#include "broker/dispatch.h"
#include "broker/errand.h"
#include "broker/handlers.h"
#include "broker/marking.h"
#include "broker/new_secrets.h"
#include "broker/own_writes.h"
#include "broker/pools.h"
#include "broker/programs.h"
#include "broker/supervisor.h"
#include "confine/command.h"
#include "plan/holes.h"
#include "plan/ledger.h"
#include "state/claim.h"
#include "state/leftovers.h"
#include "state/owned.h"
#include "state/record.h"

enum { LISTENER, SIGNALS, KEEPER, SUPERVISOR, WRITERS, SOURCES };

static int keeper_channel;

static void tell_keeper(char event) { send(keeper_channel, &event, 1, MSG_NOSIGNAL | MSG_DONTWAIT); }

static void reaped(pid_t pid, int status, uint64_t cpu_ms) {
  if (WIFSTOPPED(status)) {
    if (pid == ledger->command && WSTOPSIG(status) != SIGTTIN && WSTOPSIG(status) != SIGTTOU)
      tell_keeper(EVENT_SUSPENDED);
    return;
  }
  forget_errand(pid);
  note_command_end(pid, status, cpu_ms);
}

// False once there is nothing left to serve.
static bool hear_signal(const Plan *plan, int signals) {
  struct signalfd_siginfo signal;
  if (read(signals, &signal, sizeof signal) != sizeof signal) return true;
  if (signal.ssi_signo != SIGCHLD) {
    if (signal.ssi_code == SI_KERNEL) ledger->key_pressed_ms = now_ms();
    return true;
  }
  bool had_ended = ledger->command_ended;
  if (!reap_children(reaped, plan->on_terminal ? WUNTRACED : 0)) return false;
  if (ledger->command_ended && !had_ended) tell_keeper(EVENT_LEFTOVERS);
  return true;
}

static void serve(const Plan *plan, int listener, int signals) {
  struct pollfd sources[SOURCES] = {{listener, POLLIN, 0},
                                    {signals, POLLIN, 0},
                                    {keeper_channel, POLLIN, 0},
                                    open_supervisor_line(serve_call),
                                    writers_source()};
  // Where the kernel can, it runs the broker on the waiting caller's core.
  ioctl(listener, NOTIFY_SET_FLAGS, (uint64_t)NOTIFY_SYNC_WAKE_UP);
  while (poll(sources, SOURCES, ms_until_question_expires()) >= 0 || errno == EINTR) {
    if (sources[KEEPER].revents) return;
    notice_closed_writers();
    Call call;
    if (sources[LISTENER].revents & POLLIN) {
      notice_copies();
      if (receive_call(plan, listener, &call)) serve_call(&call);
    } else if (sources[LISTENER].revents)
      sources[LISTENER].fd = -1;
    hear_answers(&sources[SUPERVISOR]);
    tell_remaining_denials(&sources[SUPERVISOR]);
    sources[WRITERS] = writers_source();
    if (sources[SIGNALS].revents && !hear_signal(plan, signals)) {
      notice_closed_writers();
      take_back_spare_files();
      _exit(0);
    }
  }
}

static int open_signals(void) {
  sigset_t set;
  sigemptyset(&set);
  sigaddset(&set, SIGCHLD);
  sigaddset(&set, SIGINT);
  sigaddset(&set, SIGQUIT);
  return signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);
}

static bool cage_self(const Plan *plan, const Layers *layers) {
  // On a terminal the command stays in the supervisor's job, so that keys and job control work as they do uncaged.
  if (!plan->on_terminal) setpgid(0, 0);
  if (prctl(PR_SET_CHILD_SUBREAPER, 1)) return set_up_failed("become", "a subreaper");
  if (plan->brokered && !open_proc()) return set_up_failed("open", "/proc");
  if (plan->brokered) index_holes(plan);
  note_start_of_run();
  open_marking(plan);
  // What the broker does on the command's behalf is bound by the command's limit.
  EACH(limit, plan->rlimits) {
    if (limit->resource == RLIMIT_FSIZE || limit->resource == RLIMIT_CORE)
      setrlimit(limit->resource, &(struct rlimit){limit->soft, limit->hard});
  }
  if (!drop_privileges()) return false;
  return !plan->brokered || enter_layer(layers->broker) || set_up_failed("enter", "the broker's Landlock layer");
}

_Noreturn void run_broker(const Plan *plan, const Layers *layers, int keeper) {
  keeper_channel = keeper;
  int listener = -1, signals = open_signals();
  if (signals < 0)
    set_up_failed("create", "a signal descriptor");
  else if (cage_self(plan, layers) && start_command(plan, layers->command, &listener)) {
    tell_keeper(EVENT_STARTED);
    remember_stdin(plan);
    release_stream(STDOUT_FILENO);
    serve(plan, listener, signals);
    kill_descendants(reaped);
    take_back_spare_files();
    clean_up_after_run();
  }
  _exit(1);
}

bool clean_up_after_run(void) {
  end_write_record();
  if (*ledger->first_parted) note_link_parted(ledger->first_parted);
  remove_owned_ipc();
  // probe pool-destroyed: remove
  remove_pools();
  bool clean = remove_owned();
  note_kept_in_claims();
  send_leftovers();
  return clean;
}
