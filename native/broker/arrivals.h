// The plan knows the secrets of the run's start. A file may become one later, so the supervisor is asked about it.
#pragma once
#include "broker/judge.h"
#include "broker/supervisor.h"

// A path with its file's state, as `readQuestioned` in src/core/helper/questions.ts takes it apart.
typedef struct {
  char text[PATH_MAX + 96];
} Description;

// Whether the entry is in one of the user's trees, and in no dependency tree or git directory there.
bool is_watched(const Plan *plan, const Entry *entry);
// Whether what the entry holds decides if the run may have it, and nobody has cleared that yet. Describes it if so.
bool is_in_question(const Plan *plan, const Entry *entry, const Verdict *verdict, Description *description);
// Before a call reads, writes, moves or removes the entry. UNDECIDED if it may go on by `verdict`, which is brought up
// to date; else PARKED or -EACCES. Landlock may allow the call, so a refusal must never be left to the floor.
Answer review(const Call *call, const Entry *entry, Verdict *verdict, bool reading);
// The same for a change, whose refusal it records.
Answer review_change(const Call *call, const Entry *entry, Verdict *verdict, const char *operation);
