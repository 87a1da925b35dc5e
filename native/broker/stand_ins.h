// A stand-in is a file that the supervisor writes, and that the command reads in place of one that it may not read.
#pragma once
#include "broker/judge.h"

// The answer to a read-only open that the plan refuses by `rule`: a stand-in if there is one, and else `refusal`.
Answer refuse_or_stand_in(const Call *call, const Entry *entry, const char *rule, int flags, Answer refusal);
