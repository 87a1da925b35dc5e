#include "base/remove.h"
#include "state/state.h"

void answer_discard(Message *request) {
  const char *path = take_text(request, "parent"), *name = take_text(request, "name");
  CLOSED_ON_RETURN int parent = open_exact(AT_FDCWD, path, O_RDONLY | O_DIRECTORY);
  // Nothing is older than time 0, so nothing stays.
  if (parent >= 0 && remove_tree(parent, name, &(RunStart){0}))
    send_verb("discarded");
  else
    send_failure(FAILED_STATE, "remove all of", name, errno);
}
