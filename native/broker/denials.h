// Tells the supervisor of denials as they happen.
#pragma once
#include <poll.h>

#include "broker/call.h"

// Answers a call that has just been dispatched. One that met a new denial waits until the supervisor has written that
// down, so that whatever runs after the failure finds it in $RUNCAGE_DENIALS.
void answer_and_tell(const Call *call, Answer answer);
// For the broker's loop: tells what the line had no room for, and has the loop wait for room if some is left.
void tell_remaining_denials(struct pollfd *line);
