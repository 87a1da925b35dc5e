// A program that lies beneath no rule borrows a spare file: a copy in the spare takes its name, and the original waits
// in the pool. It gets its name back, with whatever was done to the copy, when the spare is needed or the run ends.
#pragma once
#include "broker/resolve.h"

// False with ETXTBSY if the program is open for writing, and with another errno if no spare is to be had.
bool lend_spare_file(Entry *entry, bool linked_outside);
// Each is true if the original has its name back. The first is for a copy that is about to run, though the original
// was written through another hard link; the second for either one, when it is about to be written.
bool take_back_if_outdated(FileId copy);
bool take_back_before_write(FileId file);
// While this holds, a write to any file may be one to an original.
bool any_lent_program_has_links(void);
// Whether the file is a lent program, as its copy or as its original, and whether that had hard links outside.
bool is_lent(FileId file);
bool is_lent_and_linked_outside(FileId file);
// Whether both are the same program, as its copy or as its original.
bool are_one_program(FileId one, FileId other);
void take_back_spare_files(void);

// The broker has to know every name of a copy, so it makes their hard links itself.
bool any_spare_file_is_lent(void);
void note_new_link(FileId file, const Entry *name);
