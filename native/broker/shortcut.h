// Most calls concern a directory in which the floor allows everything, and one or two system calls can show that.
// Passing is always safe, so a wrong answer here can only cost a refusal. A secret's name never takes the shortcut.
#pragma once
#include "broker/call.h"

// Whether the path is the system's own, which its text alone tells.
bool is_plain(const Plan *plan, const char *path);
// Whether the path's last name stands in such a directory and, with `follow`, is no link that could lead out of it.
bool is_native(const Call *call, int base, const char *path, bool follow);
// The same, with the mount of that directory; 0 if it is no such directory.
uint64_t native_mount(const Call *call, int base, const char *path, bool follow);
// Whether the last name of such a path is a directory.
bool is_directory_at(const Call *call, int base, const char *path);
// Like `is_native` with `follow`, but false for a file with several hard links.
bool is_native_to_write(const Call *call, int base, const char *path);
// Like `is_native`, but only for a name that does not exist. Describes its directory.
bool is_native_and_missing(const Call *call, int base, const char *path, FileInfo *directory);
void remember_native(FileId directory);
// After a directory has moved.
void forget_native(void);
