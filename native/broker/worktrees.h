// `git worktree remove` cannot be stopped halfway without harm, so the supervisor gets to refuse its very first step.
// This is against accidents: it only ever refuses more.
#pragma once
#include "broker/handlers.h"
#include "broker/resolve.h"

bool is_removing_worktree(const Call *call);
// For each removal by such a caller. UNDECIDED if it may go on.
Answer review_worktree_removal(const Call *call, const Entry *entry);
