// What a file is, apart from its name, and how to read a directory.
#pragma once
#include <dirent.h>

#include "base/system.h"

// Inode numbers are reused, so the birth time is part of it: 0 where it is unknown.
typedef struct {
  uint64_t device, inode, born;
} FileId;

typedef struct {
  FileId id;
  uint64_t mount, size;
  mode_t mode;
  uid_t owner;
  unsigned links;
} FileInfo;

// Describes `name` without following it; "" is the descriptor itself.
bool inspect(int directory, const char *name, FileInfo *info);
bool same_file(FileId one, FileId other);
// For a file that a descriptor or a Landlock rule keeps alive. Its number cannot be reused, while its birth time can
// change: overlayfs gives it a new one when it copies the file up.
bool same_inode(FileId one, FileId other);

typedef struct {
  int fd;
  ssize_t size, at;
  bool failed;
  _Alignas(struct dirent64) char buffer[16 * 1024];
} Listing;

void begin_listing(Listing *listing, int fd);
// The next entry but "." and "..", or NULL at the end and on failure.
struct dirent64 *next_entry(Listing *listing);
int open_directory(int parent, const char *name);
// False also if the directory cannot be read.
bool has_entries(int parent, const char *name);
// Opens a directory of the given mount, though its owner may have made it unreadable or unwritable.
int force_open(int parent, const char *name, uint64_t mount);
// Where the descriptor's file is now: the path follows renames.
bool current_path(int fd, char path[PATH_MAX]);
