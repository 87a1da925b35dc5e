// What the plan says of an inode, under whatever name it is reached.
#pragma once
#include "plan/ways.h"

enum {
  // The command has a rule of its own on it.
  MARK_READ = 1 << 0,
  MARK_WRITE = 1 << 1,
  MARK_TREE = 1 << 2,
  MARK_SHARED = 1 << 3,
  // The run itself put it there, under a secret's name or beside a hole.
  MARK_OWN = 1 << 4,
  // A spare directory that waits in its pool.
  MARK_IN_POOL = 1 << 5,
  // A socket that the run itself bound.
  MARK_BOUND = 1 << 6,
  // The run may have it while its content has `digest`.
  MARK_CLEARED = 1 << 7,
  // The run has it open for writing, and its digest is to be taken at the close.
  MARK_WRITING = 1 << 8,
  // The root of a tree that the broker serves for reading alone.
  MARK_READ_ONLY_TREE = 1 << 9,
  // A private file that the run writes in place of a protected one.
  MARK_DRAFT = 1 << 10,
};

typedef struct {
  FileId id;
  unsigned flags;
  const Hole *hole;
  // Set on a directory that had a hole beneath it at the start.
  const Way *way;
  // The last count of hard links that met it: its number, and a file's links then, in all and in the run's places.
  unsigned count, links, links_inside;
  uint64_t digest;
  // The flags of a secret's name that the run has linked it to or from.
  unsigned linked_name;
} Mark;

// An empty mark if there is none.
Mark find_mark(FileId id);
// Adds the mark if need be. The pointer holds until the next call.
Mark *edit_mark(FileId id);
