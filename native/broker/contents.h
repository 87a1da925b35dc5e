// The user may put a hole into a new directory, which no plan names. The run must not carry that directory, and the
// hole with it, to where a Landlock rule would open it.
#pragma once
#include "broker/judge.h"

// The rule of a hole inside the directory at `entry` that a move from `source` to `target` would open, or NULL.
const char *hole_opened_by_move(const Entry *entry, const Verdict *source, const Verdict *target);
