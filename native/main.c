// The helper serves one supervisor, for at most one run. `src/core/helper/session.ts` is the other end of these
// requests.
#include <signal.h>

#include "broker/explain.h"
#include "keeper/keeper.h"
#include "keeper/relay.h"
#include "state/state.h"
#include "survey/names.h"
#include "survey/survey.h"

static void answer(Message *request) {
  const char *verb = take_record(request);
  if (!strcmp(verb, "append")) return answer_append(request);
  release_log();
  if (!strcmp(verb, "names"))
    add_names(request);
  else if (!strcmp(verb, "walk"))
    answer_walk(request);
  else if (!strcmp(verb, "list"))
    answer_list(request);
  else if (!strcmp(verb, "stamp"))
    answer_stamp(request);
  else if (!strcmp(verb, "flags"))
    answer_flags(request);
  else if (!strcmp(verb, "claim"))
    answer_claim(request);
  else if (!strcmp(verb, "release"))
    release_claims(), send_verb("released");
  else if (!strcmp(verb, "discard"))
    answer_discard(request);
  else if (!strcmp(verb, "sync"))
    answer_sync(request);
  else if (!strcmp(verb, "lease"))
    answer_lease(request);
  else if (!strcmp(verb, "judge"))
    answer_judge(request);
  else if (!strcmp(verb, "plan"))
    take_plan(request);
  else if (!strcmp(verb, "run"))
    answer_run();
  else if (!strcmp(verb, "drain"))
    answer_drain();
  else
    send_notice("ignored", verb);
}

static bool is_socket(int fd) {
  struct stat status;
  return fstat(fd, &status) == 0 && S_ISSOCK(status.st_mode);
}

int main(void) {
  if (!is_socket(CONTROL_FD) || !is_socket(BROKER_FD)) {
    fputs("This is runcage's helper, which only its supervisor can start. Use `runcage run -- COMMAND`.\n", stderr);
    return 125;
  }
  // Signals are taken synchronously, here and in the broker.
  sigset_t all;
  sigfillset(&all);
  sigprocmask(SIG_SETMASK, &all, NULL);
  // probe descriptors-closed: remove
  close_all_but((int[]){CONTROL_FD, BROKER_FD}, 2);
  send_features();
  for (Message request; receive_message(CONTROL_FD, &request); free(request.data)) answer(&request);
  release_log();
  release_claims();
  _exit(0);
}
