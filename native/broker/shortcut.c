#include "broker/shortcut.h"

enum { REMEMBERED = 1024 };

static FileId native[REMEMBERED];

bool is_plain(const Plan *plan, const char *path) {
  if (*path != '/') return false;
  EACH(prefix, plan->plain_prefixes) {
    if (!strncmp(path, *prefix, strlen(*prefix))) return true;
  }
  return false;
}

// Without a birth time, a new directory elsewhere could be taken for a removed one.
void remember_native(FileId directory) {
  if (directory.born) native[directory.inode % REMEMBERED] = directory;
}

void forget_native(void) { memset(native, 0, sizeof native); }

uint64_t native_mount(const Call *call, int base, const char *path, bool follow) {
  char whole[sizeof(LinkName) + PATH_MAX];
  char *start = whole;
  if (*path != '/') start = stpcpy(stpcpy(whole, caller_link(call, base).text), "/");
  strcpy(start, path);
  char *name = strrchr(whole, '/') + 1, first = *name;
  FileInfo info;
  *name = 0;
  if (!first || !inspect(proc_directory, whole, &info)) return 0;
  if (!same_file(native[info.id.inode % REMEMBERED], info.id)) return 0;
  uint64_t mount = info.mount;
  *name = first;
  if (first == '.' && (!name[1] || name[1] == '.')) return 0;
  return follow && inspect(proc_directory, whole, &info) && S_ISLNK(info.mode) ? 0 : mount;
}

bool is_native(const Call *call, int base, const char *path, bool follow) {
  return native_mount(call, base, path, follow);
}
