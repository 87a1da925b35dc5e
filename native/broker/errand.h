// The broker never blocks. What may (a FIFO's other end, a connection) is done and answered by a child of its own.
#pragma once
#include "broker/call.h"

// One try; -EINTR means that it is to be tried again.
typedef Answer Attempt(const Call *call, int fd, const void *context);

// `fd` is the one descriptor that the attempt needs. After `limit_ms`, unless that is 0, the answer is `late`.
Answer send_errand(const Call *call, Attempt *attempt, int fd, const void *context, int64_t limit_ms, Answer late);
bool is_errand(pid_t pid);
void forget_errand(pid_t pid);
