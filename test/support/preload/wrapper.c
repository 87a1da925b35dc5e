// A user's own library, which wraps mkdir.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>

int mkdir(const char *path, unsigned mode) {
  int (*next)(const char *, unsigned) = dlsym(RTLD_NEXT, "mkdir");
  printf("wrapped %s\n", path);
  return next(path, mode);
}
