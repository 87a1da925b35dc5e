// Landlock judges a name, but a change reaches a file under all of its names. A package store or the repository that
// was cloned may hold some of them, so before the run changes such a file it gets a copy of its own.
#pragma once
#include "broker/resolve.h"

// Whether the entry is a file that has hard links outside the places that the run may write.
bool has_names_outside(const Plan *plan, const Entry *entry);
// Puts a copy at the name of the pinned file, and makes the entry describe the copy. If that cannot be done, it
// records a denial of `operation` and is false, with errno: the change must not go ahead.
bool make_own_copy(const Call *call, Entry *entry, const char *operation);
