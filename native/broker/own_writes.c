#include "broker/own_writes.h"

#include <sys/inotify.h>

#include "plan/marks.h"

typedef struct {
  // `file` is O_PATH, so it does not delay the event.
  int watch, file;
} Writer;

static int events = -1;
static LIST(Writer) writers;
static bool any_linked;

unsigned secret_flags(const char *name, const FileInfo *info) {
  unsigned flags = name_flags(name);
  if (flags & (NAME_SECRET | NAME_SUSPECT)) return flags;
  // probe linked-name-judged: 0
  return info && info->links > 1 ? find_mark(info->id).linked_name : 0;
}

void note_linked_names(const Entry *from, const char *to) {
  unsigned flags = secret_flags(from->name, &from->info) | secret_flags(to, NULL);
  if (!flags) return;
  edit_mark(from->info.id)->linked_name = flags;
  any_linked = true;
}

bool any_secret_name_is_linked(void) { return any_linked; }

static uint64_t digest_of_file(int pin) {
  static unsigned char bytes[DIGEST_LIMIT];
  CLOSED_ON_RETURN int fd = open(own_link(pin).text, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
  FileInfo info;
  ssize_t size = read(fd, bytes, sizeof bytes);
  if (size < 0 || !inspect(fd, "", &info)) return 0;
  return hash_bytes(EMPTY_HASH ^ info.size, bytes, size);
}

uint64_t digest_of(const Entry *entry) {
  CLOSED_ON_RETURN int pin = openat(entry->directory, entry->name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
  FileInfo info;
  return inspect(pin, "", &info) && same_inode(info.id, entry->info.id) ? digest_of_file(pin) : 0;
}

void clear_content(FileId file, uint64_t digest) {
  Mark *mark = edit_mark(file);
  mark->flags = (mark->flags | MARK_CLEARED) & ~MARK_WRITING;
  mark->digest = digest;
}

void take_as_own(int fd) {
  FileInfo info;
  char path[PATH_MAX];
  if (!inspect(fd, "", &info) || !S_ISREG(info.mode)) return;
  uint64_t digest = digest_of_file(fd);
  clear_content(info.id, digest);
  if (!path_of(fd, NULL, path) || !secret_flags(strrchr(path, '/') + 1, &info)) return;
  // If this is lost, later runs take the file for the user's, and close it.
  Message message = begin_message("wrote");
  put_text(&message, "path", path);
  put_number(&message, "digest", digest);
  offer_message(&message);
}

// The kernel joins equal events, so closes cannot be counted. The first one ends the run's say over the file.
bool watch_writer(int fd) {
  FileInfo info;
  if (!inspect(fd, "", &info)) return false;
  if (find_mark(info.id).flags & MARK_WRITING) return true;
  if (events < 0) events = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
  if (events < 0) return false;
  Writer writer = {.watch = inotify_add_watch(events, own_link(fd).text, IN_CLOSE_WRITE | IN_ONESHOT)};
  if (writer.watch < 0) return false;
  writer.file = open(own_link(fd).text, O_PATH | O_CLOEXEC);
  if (writer.file < 0) return false;
  writers.items = grow(writers.items, writers.count, sizeof writer);
  writers.items[writers.count++] = writer;
  edit_mark(info.id)->flags |= MARK_WRITING;
  return true;
}

struct pollfd writers_source(void) {
  return (struct pollfd){.fd = writers.count ? events : -1, .events = POLLIN};
}

void notice_closed_writers(void) {
  struct inotify_event event;
  while (writers.count && read(events, &event, sizeof event) == sizeof event) {
    for (size_t i = writers.count; i-- > 0;) {
      if (writers.items[i].watch != event.wd) continue;
      take_as_own(writers.items[i].file);
      close(writers.items[i].file);
      writers.items[i] = writers.items[--writers.count];
    }
  }
}
