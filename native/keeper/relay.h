// The command's output passes through the keeper, which counts it and cuts it at the limit.
#pragma once
#include "plan/plan.h"

// Puts pipes in place of descriptors 1 and 2. A terminal stays as it is unless there is a limit. Failures go to the
// ledger.
bool start_relays(const Plan *plan);
// Becomes readable when the limit is passed and when a stream ends.
int relay_events(void);
// What the command has written so far, read or not, which may be more than the limit.
uint64_t output_written(void);
// Waits a moment for output that goes to a file, which has no reader to wait for, so that the report knows its fate.
void settle_relays(void);
// Adds a record for each stream that could not be written. A reader that has left is no failure.
void put_lost_output(Message *message);
// Answers once all output has been handed on, or the supervisor speaks.
void answer_drain(void);
// For a forked child, which must not keep the streams' other ends open.
void close_relays(void);
