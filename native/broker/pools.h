// Spare inodes. `execve` cannot be brokered, but Landlock's rules follow inodes: files and empty directories that got a
// rule before the start are moved to where the run needs one. A rule lasts as long as any process under it, so each run
// makes its own pool of spares, and destroys it.
#pragma once
#include "confine/layers.h"

enum { SPARE_FILES = 16, SPARE_DIRECTORIES = 16 };
// In a pool, a symbolic link whose name starts so leads to a program that is apart from its other hard links.
#define PARTED_PREFIX "parted-"

typedef struct {
  char text[32];
} PoolName;

typedef struct {
  // The pool is `name` in the directory `site`.
  int fd, site;
  PoolName name;
  uint64_t mount;
  int directories_used;
} Pool;

// Makes one pool for each mount that needs one, and gives its spares their rules. Tells the supervisor of a tree
// without.
bool make_pools(const Plan *plan, const Layers *layers);
void remove_pools(void);
// NULL if that mount has none.
Pool *pool_on(uint64_t mount);
PoolName pool_name(const char *prefix, uint64_t number);
