// What the helper holds for the supervisor, which has no flock and may die at any moment.
#pragma once
#include "base/wire.h"

// Makes and locks a run's directory, with directories in it, after sweeping those whose lock nobody holds.
void answer_claim(Message *request);
// Removes those directories. What cannot be removed is left to a later sweep.
void release_claims(void);
// Removes a tree that earlier runs have kept.
void answer_discard(Message *request);
// Waits until all that was written to a directory's file system is on the disk.
void answer_sync(Message *request);

// A descriptor that holds an exclusive flock on `path`; -1 with errno. A long wait is told to the supervisor.
int take_lock(const char *path, uint32_t patience_ms);
// Takes a flock on stdin. The supervisor has the same open file, so the lock outlasts this process.
void answer_lease(Message *request);

// Adds to a log under its lock, unless it has changed since the supervisor read its end.
void answer_append(Message *request);
// Gives up the lock that was kept for a second try.
void release_log(void);
