// What the library, the broker and the filter (src/core/enforce/seccomp*.ts) agree on.
#pragma once

// A call with this in its unused sixth argument goes to the kernel without the broker. It is no secret: whoever
// forges it only does without the broker's help.
enum { KERNEL_FIRST = 0x52434b46 };
// A `kill` with this goes to the broker, for the name of a refusal that Landlock has made.
enum { BROKER_TELLS = 0x52434254 };

// Which calls the library may mark at the moment. The broker keeps this up to date in the run's own copy of the
// library, in the low byte of its entry point, which a library has no use for. Every process has that page mapped.
enum {
  // Opens for writing of what may exist already.
  MARKS_WRITES = 1,
  // Renames and links.
  MARKS_MOVES = 2,
  // Making and removing a name.
  MARKS_NAMES = 4,
  // Opens that change nothing.
  MARKS_READS = 8,
  // Those too whose file has several names.
  MARKS_LINKED_READS = 16,
  // Narrows the first three: a file's creation, rewrite, move or removal is marked only in a store. See stores.h.
  MARKS_FILES_IN_STORES = 32,
};
enum { MARKING_OFFSET = 24 };
