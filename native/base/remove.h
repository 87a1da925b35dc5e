// Removing what a run made, and nothing else. A run can rename the user's files into a directory that goes when it
// ends, without the broker's hearing of it, so each file's birth time decides.
#pragma once
#include "base/files.h"

typedef struct {
  // In nanoseconds, as birth times are.
  uint64_t time;
  // Files that were there before, though their birth times no longer say so.
  FileId *older;
  size_t older_count;
} RunStart;

// Removes a file or a whole tree, at any depth and whatever its modes, without following a link or crossing a mount.
// What is older than the run stays, with all beneath it and the directories above it. False if anything is left.
bool remove_tree(int parent, const char *name, const RunStart *start);
// Whether `remove_tree` would leave something for that reason.
bool holds_older_file(int parent, const char *name, const RunStart *start);
