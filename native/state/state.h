// What the helper holds for the supervisor, which has no flock and may die at any moment.
#pragma once
#include "base/wire.h"

// Makes and locks a run's directory, with directories in it, after sweeping those whose lock nobody holds.
void answer_claim(Message *request);
// Removes those directories. What cannot be removed is left to a later sweep.
void release_claims(void);

void answer_lock(Message *request);
void release_lock(void);
