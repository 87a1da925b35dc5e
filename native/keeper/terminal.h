// The terminal as the run found it.
#pragma once
#include <termios.h>

#include "base/system.h"

typedef struct {
  int fd;
  pid_t foreground;
  struct termios modes;
} Terminal;

// `fd` is -1 unless one of descriptors 0 to 2 is a terminal with this job in the foreground.
Terminal save_terminal(void);
// Takes the terminal back from a job that died with the run, and undoes the modes of a program that could not.
void restore_terminal(Terminal *terminal, bool modes);
