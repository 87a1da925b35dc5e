// One spare file, while it holds a copy of a program and stands at that program's names.
#pragma once
#include "broker/pools.h"

enum { NAME_LIMIT = 16 };

typedef struct {
  const Pool *pool;
  PoolName copy_name, original_name;
  FileId copy, original;
  // The two files as they were when the loan began.
  struct stat copy_was, original_was;
  // O_PATH descriptors, opened by each of the copy's names. Their paths follow renames, whoever makes them.
  int names[NAME_LIMIT], name_count;
  bool lent;
  // When the loan began, the original had a hard link outside the run's places.
  bool linked_outside;
  uint64_t last_run;
} Loan;

// Copies the program into the spare, and gives the original a name in the pool.
bool begin_loan(Loan *loan, int original);
// Puts the pool's file `incoming` at a name in place of the file that `leased` is open on. Undone if the name had gone
// to another file, or if someone has asked to open the old one since the lease was taken.
bool swap_name(const Loan *loan, const PoolName *incoming, int directory, const char *name, int leased);
// Gives the original its names back, with whatever was done to the copy.
// With F_WRLCK nobody may have the copy open or be running it; with F_RDLCK, nobody may be writing it.
bool end_loan(Loan *loan, int lease);
// Whether the original has been written since the loan began, through another hard link.
bool is_outdated(const Loan *loan);

struct stat status_in_pool(const Loan *loan, const PoolName *name);
int open_in_pool(const Loan *loan, const PoolName *name, int access);
