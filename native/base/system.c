#include "base/system.h"

#include <stdarg.h>
#include <sys/resource.h>
#include <time.h>

void close_fd(int *fd) {
  int error = errno;
  if (*fd >= 0) close(*fd);
  *fd = -1;
  errno = error;
}

static void close_between(unsigned first, unsigned last) {
  if (first > last || syscall(NR_close_range, first, last, 0) == 0) return;
  // An old container's filter refuses close_range.
  struct rlimit limit = {0};
  getrlimit(RLIMIT_NOFILE, &limit);
  for (unsigned fd = first; fd <= last && fd < limit.rlim_max; fd++) close(fd);
}

void close_all_but(const int *kept, size_t count) {
  for (int from = 3;;) {
    int next = INT_MAX;
    for (size_t i = 0; i < count; i++)
      if (kept[i] >= from && kept[i] < next) next = kept[i];
    close_between(from, next - 1);
    if (next == INT_MAX) return;
    from = next + 1;
  }
}

static int open_name_by_name(int directory, const char *path, int flags) {
  char name[NAME_MAX + 1];
  struct stat about;
  size_t length = *path == '/' ? 1 : strcspn(path, "/");
  const char *rest = path + length + strspn(path + length, "/");
  if (!format(name, sizeof name, "%.*s", (int)length, path)) return -1;
  if (fstatat(directory, name, &about, AT_SYMLINK_NOFOLLOW) == 0 && S_ISLNK(about.st_mode)) return errno = ELOOP, -1;
  if (!*rest) return openat(directory, name, flags | O_NOFOLLOW | O_CLOEXEC);
  CLOSED_ON_RETURN int next = openat(directory, name, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
  return next < 0 ? -1 : open_name_by_name(next, rest, flags);
}

int open_exact(int directory, const char *path, int flags) {
  struct open_request how = {.flags = flags | O_CLOEXEC, .resolve = RESOLVE_WITHOUT_LINKS};
  int fd = syscall(NR_openat2, directory, path, &how, sizeof how);
  // An outer cage, or an old container's filter, refuses openat2.
  return fd < 0 && (errno == ENOSYS || errno == EPERM) ? open_name_by_name(directory, path, flags) : fd;
}

ssize_t read_text(int directory, const char *path, char *text, size_t size) {
  CLOSED_ON_RETURN int fd = openat(directory, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  ssize_t length = fd < 0 ? -1 : read(fd, text, size - 1);
  text[length < 0 ? 0 : length] = 0;
  return length;
}

long long number_after(const char *text, const char *label, int base) {
  const char *found = strstr(text, label);
  return found ? (long long)strtoull(found + strlen(label), NULL, base) : -1;
}

bool format(char *text, size_t size, const char *pattern, ...) {
  va_list arguments;
  va_start(arguments, pattern);
  int length = vsnprintf(text, size, pattern, arguments);
  va_end(arguments);
  if (length >= 0 && (size_t)length < size) return true;
  errno = ENAMETOOLONG;
  return false;
}

bool lies_within(const char *path, const char *directory) {
  size_t length = strlen(directory);
  return !strncmp(path, directory, length) && (!path[length] || path[length] == '/');
}

uint64_t hash_bytes(uint64_t hash, const void *bytes, size_t size) {
  for (size_t i = 0; i < size; i++) hash = (hash ^ ((const unsigned char *)bytes)[i]) * 0x100000001b3;
  return hash;
}

uint64_t hash_text(uint64_t hash, const char *text) { return hash_bytes(hash, text, strlen(text)); }

void *grow(void *array, size_t count, size_t element) {
  bool full = (count & (count - 1)) == 0;
  if (full && !(array = reallocarray(array, count ? 2 * count : 1, element))) abort();
  memset((char *)array + count * element, 0, element);
  return array;
}

void *allocate(size_t size) {
  void *memory = calloc(1, size ? size : 1);
  if (!memory) abort();
  return memory;
}

int64_t now_ms(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * 1000LL + time.tv_nsec / 1000000;
}

void release_stream(int fd) {
  CLOSED_ON_RETURN int filler = open("/", O_PATH | O_CLOEXEC);
  dup2(filler, fd);
}
