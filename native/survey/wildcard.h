// One name against one pattern, for the helper and for the preloaded library, which has no libc.
#pragma once
#include <stdbool.h>

static inline unsigned char lower(unsigned char byte) { return byte >= 'A' && byte <= 'Z' ? byte + 32 : byte; }

// `pattern` is in lower case, and `*` is its only wildcard.
static inline bool matches(const char *pattern, const char *name, const char *end) {
  const char *after_star = 0, *retry = 0;
  while (name < end) {
    if (*pattern == '*')
      after_star = ++pattern, retry = name;
    else if ((unsigned char)*pattern == lower(*name))
      pattern++, name++;
    else if (after_star)
      pattern = after_star, name = ++retry;
    else
      return false;
  }
  while (*pattern == '*') pattern++;
  return !*pattern;
}
