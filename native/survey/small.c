#include "survey/small.h"

#include "base/files.h"
#include "survey/names.h"

// Each depth has a share of its own, so that a large directory far down crowds out nothing nearer to the top.
enum { SETTINGS_AT_DEPTH = 1000, OTHERS_AT_DEPTH = 500, LARGEST = 128 << 10 };

// Code and media are most of any tree. Only near the top are they likely to be the user's own scripts and notes.
enum { BULK_LEVELS = 2 };

bool is_worth_a_look(const SmallFiles *small, unsigned flags, int depth) {
  if ((uint64_t)depth >= small->levels || depth >= SMALL_LEVEL_LIMIT) return false;
  if (flags & NAME_SETTINGS) return small->examined[depth][1] < SETTINGS_AT_DEPTH;
  if (flags & NAME_BULK && depth >= BULK_LEVELS) return false;
  return small->examined[depth][0] < OTHERS_AT_DEPTH;
}

void report_if_small(SmallFiles *small, Message *reply, int directory, const char *path, unsigned flags, int depth) {
  bool settings = flags & NAME_SETTINGS;
  small->examined[depth][settings]++;
  struct stat file;
  if (fstatat(directory, strrchr(path, '/') + 1, &file, AT_SYMLINK_NOFOLLOW) < 0) return;
  if (!S_ISREG(file.st_mode) || file.st_size == 0 || file.st_size > LARGEST) return;
  long long changed_ms = file.st_ctim.tv_sec * 1000LL + file.st_ctim.tv_nsec / 1000000;
  char facts[96];
  format(facts, sizeof facts, "%d %d %d %lld %llu", settings, depth, (int)file.st_size, changed_ms,
         (unsigned long long)file.st_ino);
  put_record(reply, "small");
  put_text(reply, "path", path);
  put_text(reply, "facts", facts);
}
