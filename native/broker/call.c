#include "broker/call.h"

#include <linux/seccomp.h>
#include <sys/uio.h>

int proc_directory = -1, own_descriptors = -1;

bool open_proc(void) {
  proc_directory = open("/proc", O_PATH | O_DIRECTORY | O_CLOEXEC);
  own_descriptors = openat(proc_directory, "self/fd", O_PATH | O_DIRECTORY | O_CLOEXEC);
  return own_descriptors >= 0;
}

bool receive_call(const Plan *plan, int listener, Call *call) {
  struct seccomp_notif notice = {0};
  if (ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &notice)) return false;
  *call = (Call){.plan = plan, .listener = listener, .number = notice.data.nr, .id = notice.id, .thread = notice.pid};
  memcpy(call->arguments, notice.data.args, sizeof call->arguments);
  return true;
}

void answer_call(const Call *call, Answer answer) {
  if (answer == ALREADY_ANSWERED || answer == PARKED) return;
  struct seccomp_notif_resp response = {.id = call->id};
  if (answer == PASS)
    response.flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE;
  else if (answer < 0)
    response.error = answer;
  else
    response.val = answer;
  ioctl(call->listener, SECCOMP_IOCTL_NOTIF_SEND, &response);
}

Answer answer_with_descriptor(const Call *call, int fd, bool close_on_exec) {
  if (fd < 0) return -errno;
  CLOSED_ON_RETURN int given = fd;
  struct seccomp_notif_addfd request = {.id = call->id, .srcfd = given, .newfd_flags = close_on_exec ? O_CLOEXEC : 0};
  // Adding and answering are two steps, so that our copy is closed before the caller goes on: it would keep a new
  // program busy (ETXTBSY), and a FIFO or a lock open. The caller waits killably only, so it cannot leave between the
  // two.
  return outcome(ioctl(call->listener, SECCOMP_IOCTL_NOTIF_ADDFD, &request));
}

Answer outcome(long result) { return result < 0 ? -errno : result; }

bool is_waiting(const Call *call) { return ioctl(call->listener, SECCOMP_IOCTL_NOTIF_ID_VALID, &call->id) == 0; }

bool read_memory(const Call *call, uint64_t address, void *buffer, size_t size) {
  struct iovec local = {buffer, size}, remote = {(void *)address, size};
  ssize_t got = process_vm_readv(call->thread, &local, 1, &remote, 1, 0);
  if (got >= 0) errno = EFAULT;
  return got == (ssize_t)size;
}

bool read_string(const Call *call, uint64_t address, char *buffer, size_t size) {
  enum { PAGE = 4096, FIRST_READ = 256 };
  for (size_t done = 0, length; done < size; done += length) {
    // The string may end just before a page that is not mapped.
    length = PAGE - (address + done) % PAGE;
    if (done == 0 && length > FIRST_READ) length = FIRST_READ;
    if (length > size - done) length = size - done;
    if (!read_memory(call, address + done, buffer + done, length)) return false;
    if (memchr(buffer + done, 0, length)) return true;
  }
  errno = ENAMETOOLONG;
  return false;
}

long long read_status(const Call *call, const char *label, int base) {
  char path[32], text[4096];
  format(path, sizeof path, "%d/status", call->thread);
  // Every label starts with a newline, which the thread's name cannot hold unescaped.
  return read_text(proc_directory, path, text, sizeof text) > 0 ? number_after(text, label, base) : -1;
}

bool adopt_umask(const Call *call) {
  long long mask = read_status(call, "\nUmask:", 8);
  if (mask >= 0) umask(mask);
  return mask >= 0;
}

int take_descriptor(const Call *call, int fd) {
  // A handle stays with its process, so a kept one fails rather than reach a new process with the same id.
  static int process = -1;
  static pid_t kept_for;
  int copy = kept_for == call->thread ? syscall(NR_pidfd_getfd, process, fd, 0) : -1;
  if (copy >= 0) return copy;
  close_fd(&process);
  process = syscall(NR_pidfd_open, call->thread, 0);
  kept_for = process < 0 ? 0 : call->thread;
  if (process < 0) process = syscall(NR_pidfd_open, (pid_t)read_status(call, "\nTgid:", 10), 0);
  return process < 0 ? -1 : syscall(NR_pidfd_getfd, process, fd, 0);
}

// On every call's path, where printf would show.
static char *put_digits(char *text, unsigned number) {
  if (number > 9) text = put_digits(text, number / 10);
  *text = '0' + number % 10;
  return text + 1;
}

LinkName caller_link(const Call *call, int fd) {
  LinkName link;
  char *end = put_digits(link.text, call->thread);
  if (fd == AT_FDCWD)
    strcpy(end, "/cwd");
  else
    *put_digits(stpcpy(end, "/fd/"), fd) = 0;
  return link;
}

LinkName own_link(int fd) {
  LinkName link;
  format(link.text, sizeof link.text, "/proc/self/fd/%d", fd);
  return link;
}
