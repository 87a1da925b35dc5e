// The broker's own line to the supervisor, for questions. The broker never waits on it.
#pragma once
#include <poll.h>

#include "broker/call.h"

typedef struct {
  // The question is on its way. The handler returns PARKED, and is called again once there is an answer.
  bool parked;
  bool allowed;
  // What came with the answer, or "". It lasts until the handler returns.
  const char *text;
} Reply;

// Puts a question on one of the topics of `src/core/helper/questions.ts`. A call has one question, and must have done
// nothing before it that cannot be done twice. Its second pass reads the caller's arguments afresh, and gets the answer
// only if it asks the same again. Anything else is a no: a supervisor that is silent or gone, or too many questions.
Reply consult(const Call *call, const char *topic, const char *subject);

// The same for a question that comes before a call's others, and may be put several times. Once it has its yes or no,
// the call is free to ask again. While the call has the answer to another topic, this is a no.
Reply consult_first(const Call *call, const char *topic, const char *subject);

// Gives the call its answer once the supervisor has dealt with all that it was sent so far, or after a second. False
// if it cannot be held, and is still to be answered.
bool hold_until_heard(const Call *call, Answer answer);

// What takes a parked call through its second pass.
typedef void Server(const Call *call);

// For the broker's loop: what to poll and for how long, and then the work that is due.
struct pollfd open_supervisor_line(Server *server);
int ms_until_question_expires(void);
void hear_answers(struct pollfd *line);
