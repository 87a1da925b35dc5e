// Searches for the secrets that the user has added during the run, before a call that concerns many files at once.
#pragma once
#include "broker/judge.h"

void note_start_of_run(void);
// Called before a file of this name is made. `git add -A` would stop at a new secret, so the supervisor has git ignore
// it. True if the call is parked until then.
bool waits_for_new_secrets(const Call *call, const char *name);
// A directory must not take a new secret to where nobody asks about it, or to where Landlock allows it. UNDECIDED if
// the move may go on; else PARKED or -EACCES.
Answer review_move(const Call *call, const Entry *from, const Verdict *source, const Entry *to, const Verdict *target);
