#include "plan/marks.h"

static Mark *table;
static size_t capacity, used;

static Mark *slot_of(FileId id) {
  size_t at = (id.inode * 0x9e3779b97f4a7c15ULL + id.device) >> 20;
  for (;; at++) {
    Mark *mark = &table[at & (capacity - 1)];
    if (!mark->id.inode || (mark->id.inode == id.inode && mark->id.device == id.device)) return mark;
  }
}

// overlayfs changes a birth time when it copies a file up, so that is asked only where a number could be reused: a rule
// keeps its inode alive, and the run cannot remove a directory on the way to a hole.
static bool is_mark_of(const Mark *mark, FileId id) {
  // probe marks-survive-copy-up: false
  bool lasting = mark->flags & (MARK_READ | MARK_WRITE | MARK_TREE | MARK_READ_ONLY_TREE | MARK_SHARED) || mark->way;
  return lasting ? same_inode(mark->id, id) : same_file(mark->id, id);
}

Mark find_mark(FileId id) {
  const Mark *mark = capacity ? slot_of(id) : NULL;
  return mark && is_mark_of(mark, id) ? *mark : (Mark){0};
}

static void double_table(void) {
  Mark *old = table;
  size_t old_capacity = capacity;
  capacity = capacity ? 2 * capacity : 512;
  table = allocate(capacity * sizeof *table);
  for (size_t i = 0; i < old_capacity; i++)
    if (old[i].id.inode) *slot_of(old[i].id) = old[i];
  free(old);
}

Mark *edit_mark(FileId id) {
  if (2 * used >= capacity) double_table();
  Mark *mark = slot_of(id);
  used += !mark->id.inode;
  if (!is_mark_of(mark, id)) *mark = (Mark){.id = id};
  return mark;
}
