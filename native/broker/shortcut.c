#include "broker/shortcut.h"

#include "broker/own_writes.h"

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

// Describes the path's directory, and its last name too if that is asked for and exists. False if it is no such
// directory.
static bool look_at(const Call *call, int base, const char *path, FileInfo *directory, FileInfo *last) {
  char whole[sizeof(LinkName) + PATH_MAX + sizeof ".."];
  char *start = whole;
  if (*path != '/') start = stpcpy(stpcpy(whole, caller_link(call, base).text), "/");
  strcpy(start, path);
  char *name = strrchr(whole, '/') + 1, first = *name;
  if (secret_flags(name, NULL)) return false;
  *name = 0;
  if (!first || !inspect(proc_directory, whole, directory)) return false;
  if (!is_remembered(directory->id) && !inherits_from_parent(whole, name, directory->id)) return false;
  strcpy(start, path);
  if (first == '.' && (!name[1] || name[1] == '.')) return false;
  if (!last) return true;
  return inspect(proc_directory, whole, last) ? !secret_flags(name, last) : errno == ENOENT;
}

uint64_t native_mount(const Call *call, int base, const char *path, bool follow) {
  FileInfo directory, last = {0};
  return look_at(call, base, path, &directory, follow ? &last : NULL) && !S_ISLNK(last.mode) ? directory.mount : 0;
}

bool is_directory_at(const Call *call, int base, const char *path) {
  FileInfo directory, last = {0};
  return look_at(call, base, path, &directory, &last) && S_ISDIR(last.mode);
}

bool is_native_to_write(const Call *call, int base, const char *path) {
  FileInfo directory, last = {0};
  if (!look_at(call, base, path, &directory, &last)) return false;
  // probe shortcut-sees-links: without last.links <= 1
  return !S_ISLNK(last.mode) && last.links <= 1;
}

bool is_native_and_missing(const Call *call, int base, const char *path, FileInfo *directory) {
  FileInfo last = {0};
  return look_at(call, base, path, directory, &last) && !last.mode;
}

bool is_native(const Call *call, int base, const char *path, bool follow) {
  return native_mount(call, base, path, follow);
}
