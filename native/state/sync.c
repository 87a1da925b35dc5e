#include "state/state.h"

void answer_sync(Message *request) {
  const char *path = take_text(request, "path");
  CLOSED_ON_RETURN int directory = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (directory >= 0 && syncfs(directory) == 0)
    send_verb("synced");
  else
    send_failure(FAILED_STATE, "write to the disk all in", path, errno);
}
