#include "state/owned.h"

#include "plan/ledger.h"
#include "state/journal.h"
#include "state/leftovers.h"

#define EACH_OWNED(owned) for (Owned *owned = ledger->owned; owned < ledger->owned + ledger->owned_count; owned++)

static struct {
  int fd;
  FileId id;
} directories[4];
static size_t directory_count;

bool add_shared_directory(int fd, FileId id) {
  errno = E2BIG;
  if (directory_count == COUNT(directories)) return false;
  notice_file_system(fd);
  directories[directory_count].id = id;
  return (directories[directory_count++].fd = fcntl(fd, F_DUPFD_CLOEXEC, 3)) >= 0;
}

static int descriptor_of(FileId directory) {
  for (size_t i = 0; i < directory_count; i++)
    if (same_inode(directories[i].id, directory)) return directories[i].fd;
  return -1;
}

static bool is_in_place(const Owned *owned) {
  FileInfo info;
  return inspect(owned->directory, owned->name, &info) && same_file(info.id, owned->id);
}

static void record(const Owned *owned) {
  journal_tmp_entry(owned - ledger->owned, owned->directory, owned->name, owned->id);
}

bool is_owned(FileId id) {
  EACH_OWNED(owned) {
    if (same_file(owned->id, id) && is_in_place(owned)) return true;
  }
  return false;
}

bool has_room_to_own(void) { return ledger->owned_count < OWNED_LIMIT; }

void forget_owned(FileId directory, const char *name) {
  int fd = descriptor_of(directory);
  EACH_OWNED(owned) {
    if (owned->directory != fd || strcmp(owned->name, name)) continue;
    *owned = ledger->owned[ledger->owned_count - 1];
    ledger->owned_count--;
    record(owned);
    return;
  }
}

bool add_owned(FileId directory, const char *name, FileId id) {
  forget_owned(directory, name);
  if (!has_room_to_own()) return false;
  Owned *owned = &ledger->owned[ledger->owned_count];
  *owned = (Owned){.directory = descriptor_of(directory), .id = id};
  strcpy(owned->name, name);
  ledger->owned_count++;
  record(owned);
  return true;
}

void replace_owned(int directory, const char *name, FileId id) {
  FileInfo above;
  if (!inspect(directory, "", &above)) return;
  EACH_OWNED(owned) {
    if (owned->directory != descriptor_of(above.id) || strcmp(owned->name, name)) continue;
    owned->id = id;
    record(owned);
  }
}

bool remove_owned(void) {
  RunStart start = own_run_start();
  bool clean = true;
  EACH_OWNED(owned) {
    if (is_in_place(owned)) clean &= clear_shared_entry(own_run_directory(), owned->directory, owned->name, &start);
  }
  free(start.older);
  ledger->owned_count = 0;
  return clean;
}
