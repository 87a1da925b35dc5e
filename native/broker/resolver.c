#include "broker/resolver.h"

#include <sys/mman.h>

// The supervisor answers at that address, over TCP. Without a search list, it gets each name as it was written.
static const char RESOLVER_SETTINGS[] = "nameserver 198.18.0.1\nsearch .\noptions use-vc ndots:0\n";

bool is_resolver_settings(const Call *call, const char *path, int flags) {
  bool only_reads = !(flags & (O_ACCMODE | O_CREAT | O_TRUNC | O_DIRECTORY));
  return only_reads && !call->plan->open_network && !strcmp(path, "/etc/resolv.conf");
}

Answer open_resolver_settings(const Call *call, int flags) {
  int fd = memfd_create("resolv.conf", MFD_CLOEXEC | MFD_ALLOW_SEALING);
  if (fd >= 0 && pwrite(fd, RESOLVER_SETTINGS, strlen(RESOLVER_SETTINGS), 0) < 0) close_fd(&fd);
  // Landlock does not see a file in memory, so the run must get none that it could fill with a program.
  // probe resolver-settings-sealed: remove
  if (fd >= 0 && fcntl(fd, F_ADD_SEALS, F_SEAL_WRITE | F_SEAL_GROW | F_SEAL_SHRINK | F_SEAL_SEAL)) close_fd(&fd);
  return answer_with_descriptor(call, fd, flags & O_CLOEXEC);
}
