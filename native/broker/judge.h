// Whether the plan lets the command at an entry, and who has to act: the kernel or the broker.
#pragma once
#include "broker/resolve.h"
#include "plan/marks.h"

typedef enum {
  // In no writable tree.
  ZONE_OUTSIDE,
  // Beneath a rule of the command's that allows everything.
  ZONE_NATIVE,
  // In a writable tree but beneath no such rule.
  ZONE_SERVED,
  // Directly in a directory like /tmp.
  ZONE_SHARED,
  // Beneath a directory that the run made there.
  ZONE_OWNED,
} Zone;

typedef struct {
  Zone zone;
  // The entry's own mark, and its directory.
  Mark mark;
  FileInfo directory;
  // Whether the floor itself lets the command read the entry.
  bool floor_reads;
  // Whether the plan lets it read, and change, the entry; `rule` says why not.
  bool readable, writable;
  const char *rule;
  // A hole beneath the entry, which therefore has to stay where it is.
  const Hole *beneath;
  // The entry's directory has a hole beneath it, and a secret.
  bool beside_hole, beside_secret;
  // The plan closes it, whatever it holds.
  bool in_secret_hole;
  // A name that would be closed had the run not made the file itself.
  bool secret_name;
} Verdict;

// With `reading`, the answer may stop at `floor_reads`.
Verdict judge(const Entry *entry, bool reading);
// Whether Landlock itself lets the command open the entry, and whether the broker would do it for the command.
bool floor_opens(const Verdict *verdict, bool reading);
bool broker_opens(const Entry *entry, const Verdict *verdict, bool reading);
// The rule that keeps a file of this type from taking the entry's name, or NULL. `moved` if the file exists already.
const char *name_refusal(const Entry *entry, const Verdict *verdict, mode_t type, bool moved);
// Records the refusal, and returns `answer`.
Answer deny(const Entry *entry, const char *operation, const char *rule, Answer answer);
// Keeps track of a file that the broker has just put at the entry. False, with ENOSPC, if it could not and removed it.
bool note_arrival(const Entry *entry, const Verdict *verdict);
