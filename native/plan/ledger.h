// Memory that the keeper and the broker share, so that what one knows outlasts its sudden death.
#pragma once
#include "base/files.h"
#include "base/wire.h"

enum { DENIAL_LIMIT = 100, TARGET_LIMIT = 512, OWNED_LIMIT = 16384, IPC_LIMIT = 1024 };

typedef struct {
  char operation[16], rule[32], target[TARGET_LIMIT];
  uint64_t count;
  bool harmless, secret_name;
} Denial;

// An entry that the run made directly in a shared directory. `directory` is open in both processes.
typedef struct {
  int directory;
  FileId id;
  char name[NAME_MAX + 1];
} Owned;

typedef enum { IPC_MEMORY, IPC_SEMAPHORES, IPC_QUEUE } IpcKind;

typedef struct {
  IpcKind kind;
  int id;
} OwnedIpc;

typedef struct {
  // A step of the set-up that failed.
  char failed_step[64], failed_subject[PATH_MAX];
  FailureKind failed_kind;
  int failed_error;

  pid_t command;
  bool command_ended;
  int command_status;
  uint64_t command_cpu_ms;
  // When the terminal last sent SIGINT or SIGQUIT.
  int64_t key_pressed_ms;

  bool record_has_gap;
  // The first file that was replaced by a copy, apart from its other hard links.
  char first_parted[PATH_MAX];

  bool denials_dropped;
  size_t denial_count, owned_count, ipc_count;
  Denial denials[DENIAL_LIMIT];
  // The newest denial that the list had no room for, until the broker has told it. Its count is 0 if there is none.
  Denial unlisted;
  OwnedIpc ipc[IPC_LIMIT];
  Owned owned[OWNED_LIMIT];
} Ledger;

extern Ledger *ledger;

bool open_ledger(void);
// Records the first failure of the set-up, with errno. Always false.
bool set_up_failed_as(FailureKind kind, const char *step, const char *subject);
// The same for a failure that has no remedy of its own.
bool set_up_failed(const char *step, const char *subject);
void record_denial(const char *operation, const char *target, const char *rule);
// For a caller that knows better than the target's name tells whether programs do without it.
void record_denial_as(const char *operation, const char *target, const char *rule, bool harmless);
void put_denial(Message *message, const Denial *denial);
// A `Reaper` that notes how the command ended.
void note_command_end(pid_t pid, int status, uint64_t cpu_ms);
