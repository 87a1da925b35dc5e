// What the clean-up has to tell the user. A sweep comes before the run, so these wait for the run's end.
#pragma once
#include "base/remove.h"

// `name` in that directory holds files that no run made.
void note_kept(int directory, const char *name);
// The file at `path` is now a copy, apart from its other hard links.
void note_link_parted(const char *path);
void send_leftovers(void);

// Frees the name of a run's entry in /tmp or /dev/shm. If the run's directory names a place beneath `parent` to keep
// such entries in, it moves there. Otherwise it is removed. False if it should have gone, and could not.
bool clear_shared_entry(int run_directory, int parent, const char *name, const RunStart *start);
