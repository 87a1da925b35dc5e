// Who may give something a new name.
#pragma once
#include "broker/judge.h"

// The rule that keeps a file of this type from taking the entry's name, or NULL. `moved` if the file exists already.
const char *name_refusal(const Entry *entry, const Verdict *verdict, mode_t type, bool moved);
// For a name that does not exist: 0 if the broker is to create it, with the caller's umask in force; else the answer.
Answer admit(const Call *call, const Entry *entry, mode_t type, Verdict *verdict);

// The last name as the caller wrote it, with its slash, for calls that never follow it.
typedef struct {
  char text[NAME_MAX + 2];
} Spelling;
Spelling spelling(const Entry *entry);
