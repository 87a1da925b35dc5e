// The library's own system calls. Each gives what libc's function would, and sets errno.
#pragma once

#include <stdbool.h>

long open_kernel_first(int directory, long path, int flags, unsigned mode);
// `kind` is MARKS_NAMES or MARKS_MOVES. The error `final`, if not 0, is one that the broker never turns into another.
long call_kernel_first(int kind, int final, long number, long a, long b, long c, long d, long e);
// Whether making this name would go to the broker only to fail with EEXIST.
bool is_plainly_taken(int directory, long path);
// The kind under which a removal, or a rename or link, may be marked. 0 if the broker has to see it.
int kind_of_removal(int directory, long path);
int kind_of_move(int from_directory, long from, int to_directory, long to, int flags);

// This one gives a negative errno, which `with_errno` turns into libc's kind of result.
long system_call(long number, const long arguments[5], long mark);
long with_errno(long result);
