// Changes to protected paths that the supervisor may make on the run's behalf. The broker only describes the call: it
// never opens, removes or replaces a protected file.
//
// Each function gives PASS if the call is no such change or the supervisor declined, and the handler goes on as usual.
#pragma once
#include "broker/handlers.h"
#include "broker/judge.h"

// An exclusive create gets a draft: a private file, whose bytes the supervisor judges later.
Answer vet_create(const Call *call, const Entry *entry, int flags, mode_t mode);
// So does any other open of a protected file that may be meant to write what it holds already.
Answer vet_rewrite(const Call *call, const Entry *entry, const Verdict *verdict, int flags);
Answer vet_mkdir(const Call *call, const Entry *entry, mode_t mode);
// A new `.git`, or the directory with which a migration of refs begins. This is refused if the supervisor declines.
Answer vet_git_directory(const Call *call, const Entry *entry);
Answer vet_unlink(const Call *call, const Entry *entry, int flags);
Answer vet_rename(const Call *call, const Entry *from, const Entry *to, unsigned flags);
Answer vet_chmod(const Call *call, PathArgument path, int flags, mode_t mode);

// No call tells that a draft has been closed. So while one is open, the supervisor gets to look before every call.
// True if the call is parked until it has.
bool waits_for_settling(const Call *call);
bool is_change_unsettled(void);
