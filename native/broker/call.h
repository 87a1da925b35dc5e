// One trapped system call: the broker's own copy of its arguments, and the answer.
#pragma once
#include "plan/plan.h"

typedef struct {
  const Plan *plan;
  int listener, number;
  uint64_t id, arguments[6];
  pid_t thread;
  // Set on the second pass of a call that waited for the supervisor's answer.
  const struct Question *question;
  // The supervisor has had its look before this call; see `waits_for_settling`.
  bool settled;
} Call;

// A result, a negative errno, or one of these.
typedef int64_t Answer;
// Let the kernel run the call. Only where the floor would itself refuse any argument that the caller swapped in.
#define PASS INT64_MIN
#define ALREADY_ANSWERED (INT64_MIN + 1)
// The call waits for the supervisor; see `consult`.
#define PARKED (INT64_MIN + 2)
// These two go from a step of a handler to that handler, and never to the caller. The step has left the call to the
// next one; or the entry changed between the look and the act, and is to be looked up again.
#define UNDECIDED (INT64_MIN + 3)
#define AGAIN (INT64_MIN + 4)

bool receive_call(const Plan *plan, int listener, Call *call);
void answer_call(const Call *call, Answer answer);
// Answers with a copy of `fd` in the caller, or with errno if `fd` is negative. Closes `fd`.
Answer answer_with_descriptor(const Call *call, int fd, bool close_on_exec);
// A system call's result as an answer.
Answer outcome(long result);
// Whether the caller still waits, and so whether what was read under its id was its own. Ask before acting.
bool is_waiting(const Call *call);

bool read_memory(const Call *call, uint64_t address, void *buffer, size_t size);
bool read_string(const Call *call, uint64_t address, char *buffer, size_t size);
// A number from the caller's /proc status; -1 on failure.
long long read_status(const Call *call, const char *label, int base);
// Makes the caller's umask the broker's.
bool adopt_umask(const Call *call);
// A copy of the caller's descriptor, where the system allows pidfd_getfd.
int take_descriptor(const Call *call, int fd);

// /proc and /proc/self/fd, kept open to save lookups on every call.
extern int proc_directory, own_descriptors;
bool open_proc(void);
// The name of the caller's descriptor, or of its directory for AT_FDCWD, relative to `proc_directory`.
typedef struct {
  char text[48];
} LinkName;
LinkName caller_link(const Call *call, int fd);
// An absolute path that leads to the very file of one of the broker's descriptors.
LinkName own_link(int fd);
