// Finding and signalling this process's descendants, and nothing else.
#pragma once
#include "base/system.h"

typedef struct {
  pid_t pid, parent, group;
  uint64_t started;
} Process;

typedef void Visitor(const Process *process, void *context);

// `pid` may be a thread's id.
bool describe_process(pid_t pid, Process *process);
bool is_descendant(const Process *process);
void visit_descendants(Visitor *visit, void *context);
// Fails if the pid has meanwhile gone to another process.
bool signal_process(const Process *process, int signal);

typedef void Reaper(pid_t pid, int status, uint64_t cpu_ms);

// Reaps what has ended; false once there is no child left.
bool reap_children(Reaper *reaped, int options);
// SIGKILL until no descendant is left. The caller is a subreaper. False if some could not be ended within ten seconds.
bool kill_descendants(Reaper *reaped);
