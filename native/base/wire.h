// Messages to and from the supervisor. A message is a 32-bit length and then NUL-terminated words. A word without "="
// begins a record, and the words `name=value` after it are that record's fields. The first record is the verb.
#pragma once
#include "base/system.h"

// The keeper speaks on CONTROL_FD, the broker on BROKER_FD.
enum { CONTROL_FD = 3, BROKER_FD = 4, PROTOCOL_VERSION = 2 };

// The supervisor picks an error's code and remedy by these numbers; `src/core/helper/failure.ts` has the same list.
typedef enum {
  FAILED_OTHER,
  FAILED_RLIMIT,
  FAILED_LISTENER,
  FAILED_CWD,
  FAILED_STATE,
  FAILED_REPLACED,
  FAILED_CENSUS
} FailureKind;

typedef struct {
  char *data;
  size_t size, at;
  // Set once a word was missing or was not the one expected; such a word reads as "" or 0.
  bool broken;
} Message;

// False when the supervisor is gone. The caller frees `data`.
bool receive_message(int channel, Message *message);
bool supervisor_is_gone(void);
bool has_more(const Message *message);
const char *take_record(Message *message);
// Fields are taken in the order in which they were written, and none may be left out.
char *take_text(Message *message, const char *name);
uint64_t take_number(Message *message, const char *name);

Message begin_message(const char *verb);
void put_record(Message *message, const char *name);
void put_text(Message *message, const char *name, const char *text);
void put_number(Message *message, const char *name, uint64_t number);
// Sends on CONTROL_FD and frees the message. A supervisor that is gone shows at the next receive.
void send_message(Message *message);
// Sends a short message on BROKER_FD without waiting, and frees it. False if it did not go.
bool offer_message(Message *message);
void send_verb(const char *verb);
// Tells the supervisor something that it did not ask for.
void send_notice(const char *verb, const char *subject);
// Answers a request that failed: the step, the path it concerned, and errno.
void send_failure(FailureKind kind, const char *step, const char *subject, int error);
