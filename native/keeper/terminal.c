#include "keeper/terminal.h"

Terminal save_terminal(void) {
  Terminal terminal = {.fd = -1, .foreground = getpgrp()};
  for (int fd = 0; fd <= 2 && terminal.fd < 0; fd++)
    if (tcgetpgrp(fd) == terminal.foreground && tcgetattr(fd, &terminal.modes) == 0)
      terminal.fd = fcntl(fd, F_DUPFD_CLOEXEC, 3);
  return terminal;
}

void restore_terminal(Terminal *terminal, bool modes) {
  pid_t foreground = tcgetpgrp(terminal->fd);
  // If the user's shell has the terminal by now, it is not ours to touch.
  if (foreground > 1 && foreground != terminal->foreground && getpgid(foreground) < 0)
    tcsetpgrp(terminal->fd, terminal->foreground);
  if (modes && tcgetpgrp(terminal->fd) == terminal->foreground) tcsetattr(terminal->fd, TCSANOW, &terminal->modes);
  close_fd(&terminal->fd);
}
