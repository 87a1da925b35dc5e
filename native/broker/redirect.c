#include "broker/redirect.h"

Answer redirect_open(const Call *call, const char *path, int flags) {
  int fd = open_exact(AT_FDCWD, path, flags & (O_ACCMODE | O_APPEND | O_NONBLOCK));
  return answer_with_descriptor(call, fd, flags & O_CLOEXEC);
}
