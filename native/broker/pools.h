// Spare inodes. `execve` cannot be brokered, but Landlock's rules follow inodes: files and empty directories that got a
// rule before the start are moved to where the run needs one. A pool is kept between runs and leased by lock.
#pragma once
#include "confine/layers.h"

enum { SPARE_FILES = 16, SPARE_DIRECTORIES = 32 };

typedef struct {
  char name[8];
  FileId id;
  // When it was last used, by a count of uses. 0: never.
  uint64_t used;
  // A directory that is out of the pool; one that has attributes now, and so is not taken back.
  bool out, spoilt;
  // Where a file was put, so that it can be taken back.
  int directory;
  char placed_as[NAME_MAX + 1];
} Spare;

typedef struct {
  int fd;
  uint64_t mount;
  Spare files[SPARE_FILES], directories[SPARE_DIRECTORIES];
} Pool;

// Leases one pool for each mount that needs one, and gives its spares their rules. Tells the supervisor of a tree
// without.
bool lease_pools(const Plan *plan, const Layers *layers);
// Cuts the pools' links to the programs that the run leaves behind.
void return_pools(void);
// NULL if that mount has none.
Pool *pool_on(uint64_t mount);
