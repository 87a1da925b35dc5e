// Makes a directory and a file at the top of the project, and prints what it reads back.
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

const char *__asan_default_options(void) { return "detect_leaks=0"; }

int main(int count, char **arguments) {
  const char *name = arguments[count - 1];
  if (mkdir(name, 0777) || rmdir(name) || close(open("src/main.c", O_RDONLY))) return 1;
  // libc opens this one by itself, just after a marked call.
  FILE *file = fopen(name, "w");
  printf("%s\n", file && unlink(name) == 0 ? name : "failed");
}
