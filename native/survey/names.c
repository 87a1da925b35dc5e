#include "survey/names.h"

#include "survey/wildcard.h"

enum { BUCKETS = 2048 };

typedef struct Pattern {
  struct Pattern *next;
  unsigned flags;
  char text[];
} Pattern;

// Filed by their last two bytes, or else their first two: most names then meet no pattern at all.
static Pattern *by_end[BUCKETS], *by_start[BUCKETS], *others;

static size_t bucket(const char *pair) { return (lower(pair[0]) * 67u + lower(pair[1])) % BUCKETS; }

void add_names(Message *request) {
  while (has_more(request) && !strcmp(take_record(request), "pattern")) {
    const char *text = take_text(request, "text");
    size_t length = strlen(text);
    Pattern *pattern = allocate(sizeof *pattern + length + 1), **list = &others;
    for (size_t i = 0; i < length; i++) pattern->text[i] = lower(text[i]);
    pattern->flags = take_number(request, "flags");
    if (length >= 2 && !strchr(text + length - 2, '*'))
      list = &by_end[bucket(text + length - 2)];
    else if (length >= 2 && !memchr(text, '*', 2))
      list = &by_start[bucket(text)];
    pattern->next = *list;
    *list = pattern;
  }
}

static unsigned match_all(const char *name, size_t length, size_t *stem) {
  if (length < 2) return 0;
  const Pattern *lists[] = {by_end[bucket(name + length - 2)], by_start[bucket(name)], others};
  unsigned flags = 0;
  for (size_t i = 0; i < COUNT(lists); i++)
    for (const Pattern *pattern = lists[i]; pattern; pattern = pattern->next) {
      if (!matches(pattern->text, name, name + length)) continue;
      flags |= pattern->flags;
      if (pattern->flags & NAME_BACKUP) *stem = length - strlen(strrchr(pattern->text, '*') ?: "*") + 1;
    }
  return flags;
}

unsigned name_flags(const char *name) {
  size_t stem = 0, unused;
  unsigned flags = match_all(name, strlen(name), &stem);
  if (stem > 0) {
    unsigned original = match_all(name, stem, &unused);
    // Vim and Emacs put a character in front as well.
    if (*name == '.' || *name == '#') original |= match_all(name + 1, stem - 1, &unused);
    flags |= original & (NAME_ANY_SECRET | NAME_HARMLESS | NAME_DOTENV);
  }
  if (*name == '.') flags |= NAME_SETTINGS;
  // probe look-alikes-open: remove
  if (flags & NAME_HARMLESS) flags &= ~(NAME_ANY_SECRET | NAME_DOTENV);
  return flags;
}
