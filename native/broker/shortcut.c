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

static bool is_remembered(FileId directory) { return same_file(native[directory.inode % REMEMBERED], directory); }

// A directory in such a directory is one too. Without this, each level of a new tree would climb all those above it.
static bool inherits_from_parent(char *path, char *end, FileId directory) {
  FileInfo parent;
  strcpy(end, "..");
  if (!inspect(proc_directory, path, &parent) || !is_remembered(parent.id)) return false;
  remember_native(directory);
  return true;
}

// The mount of the path's directory, or 0. Describes the last name in *last, if that is asked for and the name exists.
static uint64_t look_at(const Call *call, int base, const char *path, FileInfo *last) {
  char whole[sizeof(LinkName) + PATH_MAX + sizeof ".."];
  char *start = whole;
  if (*path != '/') start = stpcpy(stpcpy(whole, caller_link(call, base).text), "/");
  strcpy(start, path);
  char *name = strrchr(whole, '/') + 1, first = *name;
  FileInfo info;
  *name = 0;
  if (!first || !inspect(proc_directory, whole, &info)) return 0;
  if (!is_remembered(info.id) && !inherits_from_parent(whole, name, info.id)) return 0;
  strcpy(start, path);
  if (first == '.' && (!name[1] || name[1] == '.')) return 0;
  if (last) inspect(proc_directory, whole, last);
  return info.mount;
}

uint64_t native_mount(const Call *call, int base, const char *path, bool follow) {
  FileInfo last = {0};
  uint64_t mount = look_at(call, base, path, follow ? &last : NULL);
  return S_ISLNK(last.mode) ? 0 : mount;
}

bool is_native_to_write(const Call *call, int base, const char *path) {
  FileInfo last = {0};
  if (!look_at(call, base, path, &last)) return false;
  // probe shortcut-sees-links: without last.links <= 1
  return !S_ISLNK(last.mode) && last.links <= 1;
}

bool is_native(const Call *call, int base, const char *path, bool follow) {
  return native_mount(call, base, path, follow);
}
