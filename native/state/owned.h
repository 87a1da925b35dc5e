// What the run made directly in /tmp and /dev/shm: all that it may reach there, and what is cleared away when it ends.
#pragma once
#include "base/files.h"

// Keeps a copy of `fd`.
bool add_shared_directory(int fd, FileId id);
bool is_owned(FileId id);
bool has_room_to_own(void);
// Replaces any record of that name.
bool add_owned(FileId directory, const char *name, FileId id);
void forget_owned(FileId directory, const char *name);
// The broker has put another inode at the name. Nothing happens unless the name is one of these.
void replace_owned(int directory, const char *name, FileId id);
// Leaves what the run only moved there. False if something of its own could not be removed.
bool remove_owned(void);
