// The helper serves one supervisor on descriptor 3, for at most one run. It has mechanisms and no policy of its own.
#include <signal.h>

#include "keeper/keeper.h"
#include "keeper/relay.h"
#include "state/state.h"
#include "survey/names.h"
#include "survey/survey.h"

static void answer(Message *request) {
  const char *verb = take_text(request);
  if (!strcmp(verb, "names"))
    add_names(request);
  else if (!strcmp(verb, "walk"))
    answer_walk(request);
  else if (!strcmp(verb, "list"))
    answer_list(request);
  else if (!strcmp(verb, "claim"))
    answer_claim(request);
  else if (!strcmp(verb, "release"))
    release_claims(), send_verb("released");
  else if (!strcmp(verb, "lock"))
    answer_lock(request);
  else if (!strcmp(verb, "unlock"))
    release_lock();
  else if (!strcmp(verb, "plan"))
    take_plan(request);
  else if (!strcmp(verb, "run"))
    answer_run();
  else if (!strcmp(verb, "drain"))
    drain_relays(), send_verb("drained");
  // These two may cross the run's end on the way.
  else if (strcmp(verb, "stop") && strcmp(verb, "interrupt"))
    send_failure("read the request", verb, EINVAL);
}

int main(void) {
  struct stat control;
  if (fstat(CONTROL_FD, &control) || !S_ISSOCK(control.st_mode)) {
    fputs("This is runcage's helper, which only its supervisor can start. Use `runcage run -- COMMAND`.\n", stderr);
    return 125;
  }
  // Signals are taken synchronously, here and in the broker.
  sigset_t all;
  sigfillset(&all);
  sigprocmask(SIG_SETMASK, &all, NULL);
  close_all_but(&(int){CONTROL_FD}, 1);
  send_features();
  for (Message request; receive_message(&request); free(request.data)) answer(&request);
  release_claims();
  _exit(0);
}
