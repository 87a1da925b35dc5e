#include "keeper/relay.h"

#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/eventfd.h>

#include "plan/ledger.h"

enum { LARGE_PIPE = 1 << 20, THREAD_STACK = 256 * 1024, SETTLE_MS = 2000 };

// Each stream has a thread, since its destination may block and the keeper must not. Bytes go from `source` to `staged`
// under the lock, without blocking, so the count is exact whenever the keeper asks.
typedef struct {
  int source, staged[2], destination;
  bool copies, has_reader;
  atomic_bool running;
  atomic_int error;
} Relay;

static Relay relays[2] = {{.source = -1, .destination = -1}, {.source = -1, .destination = -1}};
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static uint64_t limit, taken, refused;
static int events = -1;

static void await(int fd, short event) { poll(&(struct pollfd){.fd = fd, .events = event}, 1, -1); }

static size_t waiting_in(int fd) {
  int count = 0;
  ioctl(fd, FIONREAD, &count);
  return count;
}

// Files opened for appending, and some devices, take no splice.
static ssize_t copy_some(Relay *relay, size_t count) {
  char buffer[64 * 1024];
  ssize_t length = read(relay->staged[0], buffer, count < sizeof buffer ? count : sizeof buffer);
  for (ssize_t done = 0; done < length;) {
    ssize_t written = write(relay->destination, buffer + done, length - done);
    if (written > 0)
      done += written;
    else if (errno == EAGAIN)
      await(relay->destination, POLLOUT);
    else
      return -1;
  }
  return length;
}

static bool hand_on(Relay *relay, size_t count) {
  while (count > 0) {
    ssize_t moved =
        relay->copies ? copy_some(relay, count) : splice(relay->staged[0], NULL, relay->destination, NULL, count, 0);
    if (moved > 0)
      count -= moved;
    else if (moved < 0 && errno == EAGAIN)
      await(relay->destination, POLLOUT);
    else if (moved < 0 && errno == EINVAL && !relay->copies)
      relay->copies = true;
    else
      return false;
  }
  return true;
}

// 0 at the end of the stream. Past the limit, output is read and dropped, so that the command ends by the keeper's
// hand.
static ssize_t take(Relay *relay, bool *dropped) {
  char discard[4096];
  pthread_mutex_lock(&lock);
  uint64_t room = limit - taken < LARGE_PIPE ? limit - taken : LARGE_PIPE;
  ssize_t count = room ? splice(relay->source, NULL, relay->staged[1], NULL, room, SPLICE_F_NONBLOCK)
                       : read(relay->source, discard, sizeof discard);
  if (count > 0 && !room && !refused) eventfd_write(events, 1);
  if (count > 0) *(room ? &taken : &refused) += count;
  pthread_mutex_unlock(&lock);
  *dropped = !room;
  return count;
}

static void note_failure(Relay *relay) {
  if (!relay->error && errno != EPIPE && errno != ECONNRESET) relay->error = errno ?: EIO;
}

static void *run_relay(void *argument) {
  Relay *relay = argument;
  for (uint64_t total = 0;;) {
    // A reader that has gone shows as an error on the destination; the command then gets its SIGPIPE.
    struct pollfd ends[] = {{.fd = relay->source, .events = POLLIN}, {.fd = relay->destination}};
    if (poll(ends, 2, -1) > 0 && ends[1].revents) break;
    bool dropped;
    ssize_t count = take(relay, &dropped);
    if (count == 0) break;
    if (count > 0 && !dropped && !hand_on(relay, count)) {
      note_failure(relay);
      break;
    }
    // A user's pipe memory is limited, so only a busy stream gets large pipes.
    if (count < 0 || total >= LARGE_PIPE || (total += count) < LARGE_PIPE) continue;
    fcntl(relay->source, F_SETPIPE_SZ, LARGE_PIPE);
    fcntl(relay->staged[0], F_SETPIPE_SZ, LARGE_PIPE);
  }
  pthread_mutex_lock(&lock);
  close_fd(&relay->source);
  pthread_mutex_unlock(&lock);
  // A network file system tells of a full disk only now.
  int destination = relay->destination;
  relay->destination = -1;
  if (close(destination)) note_failure(relay);
  relay->running = false;
  eventfd_write(events, 1);
  return NULL;
}

static bool start_relay(Relay *relay, int fd) {
  int ends[2];
  struct stat destination;
  if (fstat(fd, &destination) || pipe2(ends, O_CLOEXEC) || pipe2(relay->staged, O_CLOEXEC)) return false;
  // splice does not lock a file's offset, which other writers may share.
  relay->copies = S_ISREG(destination.st_mode);
  relay->has_reader = S_ISFIFO(destination.st_mode) || S_ISSOCK(destination.st_mode) || isatty(fd);
  relay->source = ends[0];
  relay->destination = fcntl(fd, F_DUPFD_CLOEXEC, 3);
  if (relay->destination < 0 || dup2(ends[1], fd) < 0 || fcntl(ends[0], F_SETFL, O_NONBLOCK)) return false;
  close(ends[1]);
  pthread_attr_t attributes;
  pthread_t thread;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, THREAD_STACK);
  pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
  relay->running = true;
  errno = pthread_create(&thread, &attributes, run_relay, relay);
  if (errno) relay->running = false;
  return !errno;
}

bool start_relays(const Plan *plan) {
  // probe output-cut: UINT64_MAX
  limit = plan->output_bytes ?: UINT64_MAX;
  FileInfo out, err;
  // Streams with one destination share a pipe, which keeps their order.
  bool joined = inspect(1, "", &out) && inspect(2, "", &err) && same_file(out.id, err.id);
  if ((events = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) < 0) return set_up_failed("create", "an event descriptor");
  for (int fd = 1; fd <= 2; fd++) {
    if (!plan->output_bytes && isatty(fd)) continue;
    if (fd == 2 && joined ? dup2(1, 2) < 0 : !start_relay(&relays[fd - 1], fd))
      return set_up_failed("relay", "the command's output");
  }
  return true;
}

int relay_events(void) { return events; }

uint64_t output_written(void) {
  pthread_mutex_lock(&lock);
  uint64_t total = taken + refused + waiting_in(relays[0].source) + waiting_in(relays[1].source);
  pthread_mutex_unlock(&lock);
  return total;
}

void settle_relays(void) {
  int64_t until = now_ms() + SETTLE_MS;
  eventfd_t count;
  for (Relay *relay = relays; relay < relays + COUNT(relays); relay++)
    for (int64_t left; relay->running && !relay->has_reader && (left = until - now_ms()) > 0;) {
      poll(&(struct pollfd){.fd = events, .events = POLLIN}, 1, left);
      eventfd_read(events, &count);
    }
}

void put_lost_output(Message *message) {
  for (int fd = 1; fd <= 2; fd++) {
    if (!relays[fd - 1].error) continue;
    put_record(message, "lost-output");
    put_number(message, "fd", fd);
    put_text(message, "description", strerror(relays[fd - 1].error));
  }
}

void answer_drain(void) {
  struct pollfd fds[] = {{.fd = events, .events = POLLIN}, {.fd = CONTROL_FD, .events = POLLIN}};
  for (eventfd_t count; (relays[0].running || relays[1].running) && !fds[1].revents; eventfd_read(events, &count))
    poll(fds, COUNT(fds), -1);
  Message reply = begin_message("drained");
  // probe late-loss-reported: remove
  put_lost_output(&reply);
  send_message(&reply);
}

void close_relays(void) {
  for (Relay *relay = relays; relay < relays + COUNT(relays); relay++) {
    close_fd(&relay->source);
    close_fd(&relay->destination);
  }
}
