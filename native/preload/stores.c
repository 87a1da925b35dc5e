#include "preload/stores.h"

static bool starts_with(const char *text, const char *start) {
  for (; *start; start++, text++)
    if (*text != *start) return false;
  return true;
}

bool is_in_store(const char *path) {
  bool inside = false;
  for (const char *name = path; *name; name++) {
    if (name != path && name[-1] != '/') continue;
    if (starts_with(name, "../")) inside = false;
    if (starts_with(name, "node_modules/") || starts_with(name, ".git/objects/")) inside = true;
  }
  return inside;
}
