// Answers an open with another file than the one that was named.
#pragma once
#include "broker/call.h"

// `path` comes from the supervisor, and lies in the run's `private` directory, which the broker can open and the
// command cannot. The file must exist. The caller gets it with the access that its `flags` ask for.
Answer redirect_open(const Call *call, const char *path, int flags);
