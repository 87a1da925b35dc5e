#include "keeper/keeper.h"

#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "broker/broker.h"
#include "broker/pools.h"
#include "keeper/cgroup.h"
#include "keeper/relay.h"
#include "keeper/terminal.h"
#include "keeper/watch.h"
#include "plan/ledger.h"

static uint64_t milliseconds(struct timeval time) { return time.tv_sec * 1000 + time.tv_usec / 1000; }

static void send_end(const Plan *plan, const RunEnd *end, bool clean) {
  struct rusage usage = {0};
  getrusage(RUSAGE_CHILDREN, &usage);
  uint64_t written = output_written();
  Message message = begin_message("ended");
  put_text(&message, end->reason);
  uint64_t numbers[] = {
      ledger->command_ended,
      ledger->command_status,
      ledger->command_cpu_ms,
      milliseconds(usage.ru_utime) + milliseconds(usage.ru_stime),
      peak_memory(plan) ?: usage.ru_maxrss * 1024ULL,
      plan->output_bytes && written > plan->output_bytes ? plan->output_bytes : written,
      end->survivors,
      clean,
      ledger->wrote,
      ledger->denials_dropped,
  };
  for (size_t i = 0; i < COUNT(numbers); i++) put_number(&message, numbers[i]);
  for (const Denial *denial = ledger->denials; denial < ledger->denials + ledger->denial_count; denial++) {
    put_text(&message, denial->operation);
    put_text(&message, denial->target);
    put_text(&message, denial->rule);
    put_number(&message, denial->count);
  }
  send_message(&message);
}

static bool prepare(const Plan *plan, Layers *layers, int channel[2]) {
  if (prctl(PR_SET_CHILD_SUBREAPER, 1)) return set_up_failed("become", "a subreaper");
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, channel)) return set_up_failed("create", "a socket pair");
  return build_layers(plan, layers) && lease_pools(plan, layers) && start_relays(plan);
}

static pid_t start_broker(const Plan *plan, int *channel) {
  Layers layers = {-1, -1};
  int ends[2] = {-1, -1};
  pid_t broker = prepare(plan, &layers, ends) ? fork() : -1;
  if (broker == 0) {
    // The broker keeps the control channel open, unused: its end tells the supervisor that both have gone.
    close(ends[0]);
    close_relays();
    run_broker(plan, &layers, ends[1]);
  }
  if (broker < 0) set_up_failed("fork", "the broker");
  close_fd(&layers.command);
  close_fd(&layers.broker);
  close_fd(&ends[1]);
  *channel = ends[0];
  return broker;
}

void answer_run(Message *request) {
  Plan plan;
  if (ledger || !parse_plan(request, &plan)) return send_failure("read", "the plan", EINVAL);
  if (!open_ledger()) return send_failure("map", "shared memory", errno);
  Terminal terminal = save_terminal();
  CLOSED_ON_RETURN int channel = -1;
  pid_t broker = start_broker(&plan, &channel);
  // Out of the supervisor's process group, the keeper outlives a SIGKILL for the whole job.
  setpgid(0, 0);
  // The command alone holds its streams, so that their other ends see it close them.
  for (int fd = 0; fd <= 2; fd++) release_stream(fd);
  RunEnd end = broker > 0 ? watch_run(&plan, broker, channel) : (RunEnd){0};
  restore_terminal(&terminal, strcmp(end.reason, "exit") || !WIFEXITED(ledger->command_status));
  bool clean = clean_up_after_run();
  if (ledger->failed_step[0])
    send_failure(ledger->failed_step, ledger->failed_subject, ledger->failed_error);
  else
    send_end(&plan, &end, clean);
  free_plan(&plan);
}
