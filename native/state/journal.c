#include "state/journal.h"

#include <linux/magic.h>
#include <sys/vfs.h>
#include <time.h>

#include "state/leftovers.h"

#define TMP_ENTRIES "tmp-entries"
#define OLDER_FILES "older-files"

// A record may be out of date or half written: it counts only while the name leads to that very file.
typedef struct {
  FileId id;
  uint64_t run_began;
  char directory[128], name[NAME_MAX + 1];
} TmpEntry;

// The claim owns this descriptor.
static int first_directory = -1;
static int tmp_entries = -1;
// One in each of the run's directories, since a sweep takes them one by one.
static int older_files[2];
static size_t directory_count;
static uint64_t began;
static bool on_overlay;

static int create_record(int run_directory, const char *name, int flags) {
  return openat(run_directory, name, flags | O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
}

bool open_journal(int run_directory) {
  notice_file_system(run_directory);
  if (tmp_entries < 0) {
    // No birth time is ever behind the coarse clock.
    struct timespec now;
    clock_gettime(CLOCK_REALTIME_COARSE, &now);
    began = now.tv_sec * 1000000000ULL + now.tv_nsec;
    first_directory = run_directory;
    tmp_entries = create_record(run_directory, TMP_ENTRIES, 0);
  }
  int older = create_record(run_directory, OLDER_FILES, O_APPEND);
  if (tmp_entries < 0 || older < 0) return false;
  older_files[directory_count++] = older;
  return true;
}

void close_journal(void) {
  first_directory = -1;
  close_fd(&tmp_entries);
  while (directory_count > 0) close_fd(&older_files[--directory_count]);
}

void journal_tmp_entry(size_t index, int directory, const char *name, FileId id) {
  TmpEntry entry = {.id = id, .run_began = began};
  char path[PATH_MAX];
  if (!current_path(directory, path) || !format(entry.directory, sizeof entry.directory, "%s", path)) return;
  strcpy(entry.name, name);
  // Without its record, an entry is only left behind by a crash.
  if (pwrite(tmp_entries, &entry, sizeof entry, index * sizeof entry) < 0) return;
}

static RunStart read_start(uint64_t time, int older) {
  RunStart start = {.time = time};
  for (FileId id; pread(older, &id, sizeof id, start.older_count * sizeof id) == sizeof id;) {
    start.older = grow(start.older, start.older_count, sizeof id);
    start.older[start.older_count++] = id;
  }
  return start;
}

static bool stands_for_older(FileId id) {
  FileId listed;
  for (off_t at = 0; directory_count && pread(older_files[0], &listed, sizeof listed, at) == sizeof listed;
       at += sizeof listed)
    if (same_file(listed, id)) return true;
  return false;
}

bool is_born_before_run(FileId id) { return id.born < began; }

void journal_new_identity(FileId before, FileId after) {
  if (!before.born || same_file(before, after) || (before.born >= began && !stands_for_older(before))) return;
  for (size_t i = 0; i < directory_count; i++)
    if (write(older_files[i], &after, sizeof after) < 0) continue;
}

void notice_file_system(int directory) {
  struct statfs system;
  on_overlay |= fstatfs(directory, &system) == 0 && system.f_type == OVERLAYFS_SUPER_MAGIC;
}

bool renames_change_births(void) { return on_overlay; }

int own_run_directory(void) { return first_directory; }

RunStart own_run_start(void) { return read_start(began, directory_count ? older_files[0] : -1); }

static int open_record(int run_directory, const char *name) {
  return openat(run_directory, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
}

RunStart run_start_of(int run_directory) {
  FileInfo info = {0};
  inspect(run_directory, "", &info);
  CLOSED_ON_RETURN int older = open_record(run_directory, OLDER_FILES);
  return read_start(info.id.born, older);
}

// Inode numbers are reused, so without a birth time there is no proof.
static bool is_still_there(int directory, const TmpEntry *entry) {
  FileInfo info;
  if (!entry->id.born || strchr(entry->name, '/') || !inspect(directory, entry->name, &info)) return false;
  return same_inode(info.id, entry->id) && info.id.born == entry->id.born;
}

void sweep_tmp_entries(int run_directory) {
  CLOSED_ON_RETURN int entries = open_record(run_directory, TMP_ENTRIES);
  RunStart start = run_start_of(run_directory);
  for (TmpEntry entry; read(entries, &entry, sizeof entry) == sizeof entry;) {
    entry.directory[sizeof entry.directory - 1] = entry.name[NAME_MAX] = 0;
    CLOSED_ON_RETURN int directory = open_exact(AT_FDCWD, entry.directory, O_PATH | O_DIRECTORY);
    start.time = entry.run_began;
    if (is_still_there(directory, &entry)) clear_shared_entry(run_directory, directory, entry.name, &start);
  }
  free(start.older);
}
