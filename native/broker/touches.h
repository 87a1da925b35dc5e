// What each call adds to the run's record of its writes. A handler calls these once the plan allows its call, and
// before it is made. The kernel has the last word, so they leave out what it plainly refuses or what changes nothing:
// the file may be someone else's.
#pragma once
#include "broker/judge.h"
#include "state/record.h"

// Whether the permissions of a file, given as for `inspect`, let the run write it.
bool may_write(int directory, const char *name, const FileInfo *info);

// Whether the record has nothing to say of this path, as of one in $TMPDIR. The last name is not followed.
bool is_unrecorded(const Call *call, int base, const char *path);

// A write or a change of metadata that the caller has found to be permitted. Repeats are left out.
void note_change(TouchKind kind, const Entry *entry);
// The same, repeats included.
void note_touch(TouchKind kind, const Entry *entry);
void note_creation(const Entry *entry, const Verdict *verdict);
// An install makes thousands of files by absolute paths, many in each directory. For such a file this does all that
// is needed with fewer system calls, and the call is then the kernel's. False if it has done nothing.
bool note_creation_quickly(const Call *call, const char *path);
// Also of a name that is missing: that is all that git does at the path of a packed ref that it deletes.
void note_removal(const Entry *entry, const Verdict *verdict, bool as_directory);
// A directory stands for all that lies in it now, under the old path and the new.
void note_rename(const Entry *from, const Verdict *source, const Entry *to, const Verdict *target, bool exchange);
void note_link(const Entry *from, const Entry *to, const Verdict *target);
