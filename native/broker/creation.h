// Who may give something a new name.
#pragma once
#include "broker/judge.h"

// For a name that does not exist: true if the broker is to create it, with the caller's umask in force. Otherwise the
// call is left to the floor, which allows or refuses it.
bool admit(const Call *call, const Entry *entry, mode_t type, Verdict *verdict);

// The last name as the caller wrote it, with its slash, for calls that never follow it.
typedef struct {
  char text[NAME_MAX + 2];
} Spelling;
Spelling spelling(const Entry *entry);
