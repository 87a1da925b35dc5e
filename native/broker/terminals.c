#include "broker/terminals.h"

#include "broker/handlers.h"

enum { TERMINAL_LIMIT = 256 };

// A number is reused as soon as its master closes, but a pin stays on the old node, which then has no links.
static int pins[TERMINAL_LIMIT];
static size_t pin_count;

static int *find_pin(const FileInfo *wanted) {
  for (size_t i = 0; i < pin_count;) {
    FileInfo info;
    if (!inspect(pins[i], "", &info) || !info.links) {
      close(pins[i]);
      pins[i] = pins[--pin_count];
    } else if (same_file(info.id, wanted->id))
      return &pins[i];
    else
      i++;
  }
  return NULL;
}

bool is_own_terminal(const FileInfo *info) { return info->links && find_pin(info); }

Answer open_own_terminal(const Call *call, const FileInfo *info, int flags) {
  const int *pin = find_pin(info);
  if (!pin || !is_waiting(call)) return -EIO;
  int fd = open(own_link(*pin).text, (flags & (O_ACCMODE | O_NONBLOCK | O_APPEND)) | O_NOCTTY | O_CLOEXEC);
  return answer_with_descriptor(call, fd, flags & O_CLOEXEC);
}

// Only a master shows an index.
static long long index_of(const Call *call, int master) {
  char path[48], text[512];
  format(path, sizeof path, "%d/fdinfo/%d", call->thread, master);
  return read_text(proc_directory, path, text, sizeof text) > 0 ? number_after(text, "\ntty-index:", 10) : -1;
}

static bool pin_slave(const Call *call, int master, FileInfo *info) {
  char path[48];
  long long index = index_of(call, master);
  format(path, sizeof path, "/dev/pts/%lld", index);
  int pin = index < 0 ? -1 : open_exact(AT_FDCWD, path, O_PATH);
  // If the caller has that number after the pin was made, and the pin is alive after that, they are the same terminal.
  bool own = pin >= 0 && index_of(call, master) == index && is_waiting(call) && inspect(pin, "", info) && info->links;
  if (own && !find_pin(info) && pin_count < TERMINAL_LIMIT)
    pins[pin_count++] = pin;
  else
    close_fd(&pin);
  return own;
}

Answer on_unlock_terminal(const Call *call, int master) {
  FileInfo info;
  pin_slave(call, master, &info);
  return PASS;
}

Answer on_open_terminal_peer(const Call *call, int master, int flags) {
  FileInfo info;
  return pin_slave(call, master, &info) ? open_own_terminal(call, &info, flags) : PASS;
}
