// Spare directories. Each is handed out once and never returns, since a rule, a descriptor or someone's working
// directory may be on it. When they are used up, the broker serves new directories itself.
#pragma once
#include "broker/judge.h"

// Makes the entry a directory by moving a spare there. False if none fits, and nothing was done.
bool place_spare_directory(const Entry *entry, const Verdict *verdict, mode_t mode);
