// The survey's baseline: reads every directory beneath a path, and does nothing with the names.
// Prints the milliseconds that the walk took and the number of files that it saw.
#define _GNU_SOURCE
#include <dirent.h>
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static long count_files(int parent, const char *name) {
  int fd = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW);
  if (fd < 0) err(1, "open %s", name);
  _Alignas(struct dirent64) char buffer[32768];
  long files = 0, size;
  while ((size = syscall(SYS_getdents64, fd, buffer, sizeof buffer)) > 0) {
    for (long at = 0; at < size;) {
      const struct dirent64 *entry = (const void *)(buffer + at);
      at += entry->d_reclen;
      if (entry->d_type != DT_DIR)
        files++;
      else if (strcmp(entry->d_name, ".") && strcmp(entry->d_name, ".."))
        files += count_files(fd, entry->d_name);
    }
  }
  if (size < 0) err(1, "read %s", name);
  close(fd);
  return files;
}

static double now_ms(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1e3 + now.tv_nsec / 1e6;
}

int main(int argc, char **argv) {
  if (argc != 2) errx(1, "usage: getdents DIRECTORY");
  double started = now_ms();
  long files = count_files(AT_FDCWD, argv[1]);
  printf("%f %ld\n", now_ms() - started, files);
}
