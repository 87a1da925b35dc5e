// Two files in the run's directory, where the command has no rule. They let a later run clean up after one that was
// killed: one lists the run's entries in /tmp, the other the user's files whose birth times mislead.
#pragma once
#include "base/remove.h"

// For each of the run's directories, of which there are at most two. The first call marks the run's start.
bool open_journal(int run_directory);
void close_journal(void);
// Records the run's entry number `index` in a directory like /tmp.
void journal_tmp_entry(size_t index, int directory, const char *name, FileId id);
// True also if its birth time is unknown.
bool is_born_before_run(FileId id);
// If the file was there before the run, records that `after` now stands for it.
void journal_new_identity(FileId before, FileId after);
// Takes a directory that is emptied when the run ends.
void notice_file_system(int directory);
// Whether any of those is on overlayfs, where a rename gives a file of the lower layer a new birth time.
bool renames_change_births(void);

// The first of the run's directories, or -1.
int own_run_directory(void);
// The caller frees `older`.
RunStart own_run_start(void);
RunStart run_start_of(int run_directory);
// Clears away the entries in /tmp that a dead run's journal proves to be its own.
void sweep_tmp_entries(int run_directory);
