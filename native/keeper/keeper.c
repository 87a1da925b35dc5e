#include "keeper/keeper.h"

#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "broker/broker.h"
#include "broker/pools.h"
#include "keeper/census.h"
#include "keeper/cgroup.h"
#include "keeper/disk.h"
#include "keeper/relay.h"
#include "keeper/terminal.h"
#include "keeper/watch.h"
#include "plan/ledger.h"
#include "state/record.h"

static uint64_t milliseconds(struct timeval time) { return time.tv_sec * 1000 + time.tv_usec / 1000; }

static void send_end(const Plan *plan, const RunEnd *end, bool clean) {
  struct rusage usage = {0};
  getrusage(RUSAGE_CHILDREN, &usage);
  settle_relays();
  uint64_t written = output_written(), largest = usage.ru_maxrss * 1024ULL;
  Message message = begin_message("ended");
  put_text(&message, "reason", end->reason);
  put_number(&message, "commandEnded", ledger->command_ended);
  put_number(&message, "status", ledger->command_status);
  put_number(&message, "commandCpuMs", ledger->command_cpu_ms);
  put_number(&message, "cpuMs", milliseconds(usage.ru_utime) + milliseconds(usage.ru_stime));
  put_number(&message, "peakMemoryBytes", peak_memory(plan) ?: census_peak() > largest ? census_peak() : largest);
  put_number(&message, "diskBytes", disk_growth());
  put_number(&message, "refusedTasks", refused_tasks(plan));
  put_number(&message, "outputBytes",
             plan->output_bytes && written > plan->output_bytes ? plan->output_bytes : written);
  put_number(&message, "survivors", end->survivors);
  put_number(&message, "clean", clean);
  put_number(&message, "denialsDropped", ledger->denials_dropped);
  for (size_t i = 0; i < ledger->denial_count; i++) {
    put_record(&message, "denial");
    put_denial(&message, &ledger->denials[i]);
  }
  // probe lost-output-reported: remove
  put_lost_output(&message);
  send_message(&message);
}

// What `take_plan` leaves for `answer_run`.
static struct {
  // An errno while there is no plan to run. A later failure is in the ledger.
  int error;
  bool prepared;
  // The plan's texts lie in it.
  Message message;
  Plan plan;
  Layers layers;
  int channel[2];
  Terminal terminal;
} next = {.error = EINVAL, .layers = {-1, -1}, .channel = {-1, -1}};

static bool prepare(const Plan *plan, Layers *layers, int channel[2]) {
  if (prctl(PR_SET_CHILD_SUBREAPER, 1)) return set_up_failed("become", "a subreaper");
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, channel)) return set_up_failed("create", "a socket pair");
  if ((plan->watched_memory || plan->watched_tasks || plan->disk_bytes) && !can_take_census())
    return set_up_failed_as(FAILED_CENSUS, "list", "a process's children in /proc");
  return measure_disk(plan) && build_layers(plan, layers) && make_pools(plan, layers) && open_write_record(plan) &&
         start_relays(plan);
}

void take_plan(Message *request) {
  next.error = EINVAL;
  if (next.message.data) return;
  next.message = *request;
  request->data = NULL;
  if (!parse_plan(&next.message, &next.plan) || (next.error = open_ledger() ? 0 : errno)) return;
  next.terminal = save_terminal();
  next.prepared = prepare(&next.plan, &next.layers, next.channel);
}

static pid_t start_broker(void) {
  pid_t broker = next.prepared ? fork() : -1;
  if (broker == 0) {
    // The broker keeps the control channel open, unused: its end tells the supervisor that both have gone.
    close(next.channel[0]);
    close_relays();
    run_broker(&next.plan, &next.layers, next.channel[1]);
  }
  if (broker < 0) set_up_failed("fork", "the broker");
  close_fd(&next.layers.command);
  close_fd(&next.layers.broker);
  close_fd(&next.channel[1]);
  close(BROKER_FD);
  return broker;
}

void answer_run(void) {
  if (next.error) return send_failure(FAILED_OTHER, "take", "the plan", next.error);
  next.error = EINVAL;
  pid_t broker = start_broker();
  CLOSED_ON_RETURN int channel = next.channel[0];
  // Out of the supervisor's process group, the keeper outlives a SIGKILL for the whole job.
  setpgid(0, 0);
  // The command alone holds its streams, so that their other ends see it close them.
  for (int fd = 0; fd <= 2; fd++) release_stream(fd);
  RunEnd end = broker > 0 ? watch_run(&next.plan, broker, channel) : (RunEnd){0};
  restore_terminal(&next.terminal, strcmp(end.reason, "exit") || !WIFEXITED(ledger->command_status));
  bool clean = clean_up_after_run();
  if (ledger->failed_step[0])
    send_failure(ledger->failed_kind, ledger->failed_step, ledger->failed_subject, ledger->failed_error);
  else
    send_end(&next.plan, &end, clean);
  free_plan(&next.plan);
}
