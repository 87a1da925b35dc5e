#include "preload/secret_names.h"

#include "survey/wildcard.h"

// src/core/run/preload.ts finds this text in the run's copy of the library, and writes the patterns over it. Each is
// its length in one byte, its text and a zero. A length of zero ends the list.
__attribute__((used)) const char SECRET_NAMES[4096] = "\0runcage-secret-names";

bool looks_secret(const char *path) {
  const char *name = path, *end = path, *entry = SECRET_NAMES;
  // The compiler must not take the list for the empty one that it sees.
  __asm__("" : "+r"(entry));
  for (; *end; end++)
    if (*end == '/') name = end + 1;
  if (name == end) return false;
  for (unsigned char length; (length = *entry); entry += length + 2) {
    unsigned char last = entry[length];
    if ((last == '*' || last == lower(end[-1])) && matches(entry + 1, name, end)) return true;
  }
  return false;
}
