// Uses a path in every way while another thread keeps changing what it leads to. Prints whatever it reads, and at the
// end how many uses went through and how many did not.
// usage: race MILLISECONDS rewrite|symlink|directory HARMLESS TARGET
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <time.h>
#include <unistd.h>

static char path[4096];
static const char *mode, *harmless, *target;

// On one core the broker serves the two threads in turn. If every exchange swapped, each of the other thread's calls
// would always meet the same side.
static void *keep_changing(void *unused) {
  for (unsigned turn = 0;; turn++) {
    if (!strcmp(mode, "rewrite"))
      strcpy(path, turn % 2 ? harmless : target);
    else
      renameat2(AT_FDCWD, "src/one", AT_FDCWD, rand() % 2 ? "src/other" : "src/one", RENAME_EXCHANGE);
    __asm__ volatile("" ::: "memory");
  }
  return unused;
}

static int set_up(void) {
  unlink("src/one");
  unlink("src/other");
  strcpy(path, harmless);
  if (!strcmp(mode, "symlink"))
    return !strcpy(path, "src/one") || symlink(harmless, "src/one") || symlink(target, "src/other");
  if (strcmp(mode, "directory")) return 0;
  char *name = strrchr(target, '/');
  snprintf(path, sizeof path, "src/one%s", name);
  return mkdir("src/one", 0700) || symlink(strndup(target, name - target), "src/other");
}

static int use(long *refused) {
  char text[64];
  int fd = open(path, O_WRONLY | O_CREAT | O_APPEND, 0600), worked = fd >= 0 && write(fd, "", 0) == 0;
  *refused += fd < 0 && errno == EACCES;
  close(fd);
  fd = open(path, O_RDONLY);
  ssize_t length = read(fd, text, sizeof text);
  if (length > 0) printf("%.*s\n", (int)length, text);
  close(fd);
  close(open(path, O_RDONLY | O_TRUNC));
  worked += !chmod(path, 0666) + !truncate(path, 0) + !utimensat(AT_FDCWD, path, NULL, 0) +
            !setxattr(path, "user.x", "", 0, 0);
  worked += !linkat(AT_FDCWD, path, AT_FDCWD, "linked", AT_SYMLINK_FOLLOW) + !unlink("linked");
  if (strcmp(mode, "symlink")) worked += !rename(path, "moved") + !rename("moved", path) + !unlink(path);
  return worked;
}

static long now_ms(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

int main(int count, char **arguments) {
  if (count != 5) return 2;
  mode = arguments[2], harmless = arguments[3], target = arguments[4];
  pthread_t thread;
  if (set_up() || pthread_create(&thread, NULL, keep_changing, NULL)) return 3;
  long worked = 0, refused = 0, turns = 0;
  // On a busy machine it goes on, for a while, until the sides have changed often. One may have been half a path.
  for (long until = now_ms() + atol(arguments[1]); now_ms() < until + (worked && turns >= 12 ? 0 : 5000);) {
    long before = refused;
    worked += use(&refused);
    if (refused - before != turns % 2) turns++;
  }
  printf("worked %ld, refused %ld\n", worked, refused);
  return 0;
}
