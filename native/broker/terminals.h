// The pseudo-terminals that the run made. The user's others lie in the same directory and stay closed.
#pragma once
#include "broker/call.h"

bool is_own_terminal(const FileInfo *info);
Answer open_own_terminal(const Call *call, const FileInfo *info, int flags);
