// The secrets that the user adds during a run. `git add -A` would stop at one, so the supervisor has git ignore them.
#pragma once
#include "broker/call.h"

// Called before a file of this name is made. True if the call is parked until the supervisor has heard of them.
bool waits_for_new_secrets(const Call *call, const char *name);
