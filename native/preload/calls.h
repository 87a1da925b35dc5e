// The library's own system calls. Each gives what libc's function would, and sets errno.
#pragma once

long open_kernel_first(int directory, long path, int flags, unsigned mode);
// `kind` is MARKS_NAMES or MARKS_MOVES. The error `final`, if not 0, is one that the broker never turns into another.
long call_kernel_first(int kind, int final, long number, long a, long b, long c, long d, long e);
