// File calls and nothing else, for the benchmark.
// usage: files flat COUNT | files deep COUNT
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static int flat(int count) {
  for (int i = 0; i < count; i++)
    if (close(open("new", O_WRONLY | O_CREAT, 0666)) || rename("new", "old") || unlink("old")) return 1;
  return 0;
}

static int deep(int count) {
  for (int i = 0; i < count; i++)
    if (mkdir("d", 0777) || chdir("d")) return 1;
  for (int i = 0; i < count; i++)
    if (chdir("..") || rmdir("d")) return 1;
  return 0;
}

int main(int count, char **arguments) {
  if (count != 3) return 2;
  return (strcmp(arguments[1], "deep") ? flat : deep)(atoi(arguments[2]));
}
