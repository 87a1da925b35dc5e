#include "keeper/disk.h"

#include <poll.h>
#include <pthread.h>
#include <sys/eventfd.h>
#include <sys/statvfs.h>

#include "keeper/usage.h"
#include "plan/ledger.h"

// Space that others free can hide what the run takes, so a walk is also due after a long rest.
enum { TICK_MS = 50, LONG_REST_MS = 3000, THREAD_STACK = 4 << 20 };

typedef struct {
  int fd;
  uint64_t device, free_at_start, free_before;
} FileSystem;

static const Plan *plan;
static LIST(FileSystem) file_systems;
static Usage at_start;
// `taken` is all the free space that has gone since the last walk, to whomever.
static uint64_t growth, taken;
static int passed = -1, ending = -1;
static pthread_t thread;
static bool running;

static uint64_t free_bytes(int fd) {
  struct statvfs status;
  return fstatvfs(fd, &status) == 0 ? status.f_bfree * status.f_frsize : 0;
}

static uint64_t beyond(uint64_t more, uint64_t less) { return more > less ? more - less : 0; }

static void note_file_system(const char *path) {
  CLOSED_ON_RETURN int fd = open(path, O_PATH | O_CLOEXEC);
  FileInfo info;
  if (fd < 0 || !inspect(fd, "", &info)) return;
  EACH(known, file_systems) if (known->device == info.id.device) return;
  file_systems.items = grow(file_systems.items, file_systems.count, sizeof(FileSystem));
  uint64_t room = free_bytes(fd);
  file_systems.items[file_systems.count++] = (FileSystem){fcntl(fd, F_DUPFD_CLOEXEC, 3), info.id.device, room, room};
}

static void count_what_was_taken(void) {
  EACH(each, file_systems) {
    uint64_t room = free_bytes(each->fd);
    taken += beyond(each->free_before, room);
    each->free_before = room;
  }
}

static void walk(void) {
  taken = 0;
  Usage now = measure_usage(plan);
  growth = beyond(now.bytes, at_start.bytes);
  // probe closed-directory-counts: remove
  if (now.unreadable > at_start.unreadable) {
    // The run has closed a directory, so all that the disks have lost may lie in it.
    uint64_t lost = 0;
    EACH(each, file_systems) lost += beyond(each->free_at_start, each->free_before);
    if (lost > growth) growth = lost;
  }
}

static bool may_be_beyond(void) {
  count_what_was_taken();
  return growth + taken > plan->disk_bytes;
}

static void *watch_disk(void *unused) {
  int64_t walked_ms = now_ms(), cost_ms = 0;
  while (growth <= plan->disk_bytes && poll(&(struct pollfd){.fd = ending, .events = POLLIN}, 1, TICK_MS) <= 0) {
    int64_t rest_ms = now_ms() - walked_ms;
    bool due = may_be_beyond() ? rest_ms >= cost_ms : rest_ms >= LONG_REST_MS + 50 * cost_ms;
    if (!due) continue;
    int64_t began_ms = now_ms();
    walk();
    walked_ms = now_ms();
    cost_ms = walked_ms - began_ms;
  }
  // probe disk-limit-stops: remove
  if (growth > plan->disk_bytes) eventfd_write(passed, 1);
  return unused;
}

bool measure_disk(const Plan *given) {
  plan = given;
  if (!plan->disk_bytes) return true;
  EACH(root, plan->disk_roots) note_file_system(*root);
  EACH(rule, plan->rules) if (rule->kind == RULE_SHARED) note_file_system(rule->path);
  at_start = measure_usage(plan);
  passed = eventfd(0, EFD_CLOEXEC);
  ending = eventfd(0, EFD_CLOEXEC);
  return (passed >= 0 && ending >= 0) || set_up_failed("watch", "the disk");
}

int start_disk_watch(void) {
  if (!plan->disk_bytes) return -1;
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, THREAD_STACK);
  errno = pthread_create(&thread, &attributes, watch_disk, NULL);
  running = errno == 0;
  return running ? passed : -1;
}

bool finish_disk_watch(void) {
  if (!running) return false;
  eventfd_write(ending, 1);
  pthread_join(thread, NULL);
  if (growth <= plan->disk_bytes) {
    count_what_was_taken();
    walk();
  }
  return growth > plan->disk_bytes;
}

uint64_t disk_growth(void) { return growth; }
