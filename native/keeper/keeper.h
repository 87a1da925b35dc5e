#pragma once
#include "base/wire.h"

// Makes all ready for a run and starts nothing. It keeps the message's data, and leaves any failure to `answer_run`.
void take_plan(Message *request);
// Runs that plan, once. Sends "started" and later "ended", or "failed" if the command never ran.
void answer_run(void);
