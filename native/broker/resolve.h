// Turns a caller's path into a pinned directory and a last name. Everything after that acts on the pin.
#pragma once
#include "broker/call.h"

typedef struct {
  // O_PATH. -1 for a file that is in no directory: a pipe, a socket.
  int directory;
  char name[NAME_MAX + 1];
  // Only in a question about a path: the directories still to be made between the two, as "/a/b". Else NULL.
  const char *missing_parents;
  bool exists;
  FileInfo info;
  // The path ended in a slash; in ".", ".." or at the root.
  bool slashed, dotted;
  // The path led through /proc, and so means something else to the broker.
  bool through_proc;
  // Set if the file itself was pinned before its name was found.
  int file;
  // The file was reached through a descriptor, and `name` is no longer its name.
  bool nameless;
  // `name` only stands for a file that is made without one.
  bool unnamed;
  // For such a file, S_IRUSR and S_IWUSR say how that descriptor is open; `held_as` is its number.
  mode_t held;
  int held_as;
} Entry;

#define ENTRY(variable) __attribute__((cleanup(release_entry))) Entry variable = {.directory = -1, .file = -1}
void release_entry(Entry *entry);

// False, with the errno that the kernel would give, if the directory cannot be reached. The last name need not exist.
bool resolve_path(const Call *call, int base, const char *path, bool follow, Entry *entry);
// The same for a file that must exist, whose path is in the caller's memory, with AT_SYMLINK_NOFOLLOW and AT_EMPTY_PATH
// as in the *at calls.
bool resolve_argument(const Call *call, int base, uint64_t address, int flags, Entry *entry);
bool resolve_descriptor(const Call *call, int fd, Entry *entry);
// An O_PATH descriptor, which the entry keeps, of the very file that `info` describes; -1 if that has been replaced.
int pin_file(Entry *entry);
// The canonical path of one of the broker's descriptors, with `name` appended unless that is NULL.
bool path_of(int fd, const char *name, char path[PATH_MAX]);
