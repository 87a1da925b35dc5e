#pragma once
#include "base/wire.h"

// Runs one plan. Sends "started" and later "ended", or "failed" if the command never ran.
void answer_run(Message *request);
