#include "broker/copies.h"

#include "state/journal.h"

enum { EXPECTED_LIMIT = 64, PATIENCE_MS = 10000 };

typedef struct {
  FileId source, replaced;
  int directory;
  char name[NAME_MAX + 1];
  int64_t until;
} Expected;

static Expected expected[EXPECTED_LIMIT];
static size_t expected_count;

static void drop(size_t index) {
  close(expected[index].directory);
  expected[index] = expected[--expected_count];
}

void expect_copy(const Entry *from, const Entry *to) {
  if (expected_count == EXPECTED_LIMIT) drop(0);
  Expected *copy = &expected[expected_count++];
  *copy = (Expected){.source = from->info.id, .directory = dup(to->directory), .until = now_ms() + PATIENCE_MS};
  if (to->exists) copy->replaced = to->info.id;
  strcpy(copy->name, to->name);
}

void notice_copies(void) {
  for (size_t i = expected_count; i-- > 0;) {
    const Expected *copy = &expected[i];
    FileInfo info;
    bool arrived = inspect(copy->directory, copy->name, &info) && !same_file(info.id, copy->replaced);
    if (arrived) journal_new_identity(copy->source, info.id);
    if (arrived || now_ms() > copy->until) drop(i);
  }
}

bool expects_copies(void) { return expected_count > 0; }
