// The control channel. A message is a 32-bit length and then NUL-terminated fields, the first of them its verb.
#pragma once
#include "base/system.h"

enum { CONTROL_FD = 3, PROTOCOL_VERSION = 1 };

// The supervisor picks an error's code and remedy by these numbers; `src/helper/failure.ts` has the same list.
typedef enum { FAILED_OTHER, FAILED_RLIMIT, FAILED_LISTENER, FAILED_CWD, FAILED_STATE, FAILED_REPLACED } FailureKind;

typedef struct {
  char *data;
  size_t size, at;
  // Set once a field was missing or was no number; such a field reads as "" or 0.
  bool broken;
} Message;

// False when the supervisor is gone. The caller frees `data`.
bool receive_message(Message *message);
bool supervisor_is_gone(void);
bool has_field(const Message *message);
char *take_text(Message *message);
uint64_t take_number(Message *message);

Message begin_message(const char *verb);
void put_text(Message *message, const char *text);
void put_number(Message *message, uint64_t number);
// Frees the message. A supervisor that is gone shows at the next receive.
void send_message(Message *message);
void send_verb(const char *verb);
// Tells the supervisor something that it did not ask for.
void send_notice(const char *verb, const char *subject);
// Answers a request that failed: the step, the path it concerned, and errno.
void send_failure(const char *step, const char *subject, int error);
