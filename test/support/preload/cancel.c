// Cancels a thread that waits in the open of a FIFO.
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

static void *wait_for_writer(void *path) { return open(path, O_RDONLY) < 0 ? "failed" : "opened"; }

int main(int count, char **arguments) {
  pthread_t thread;
  void *result;
  alarm(10);
  pthread_create(&thread, NULL, wait_for_writer, arguments[count - 1]);
  usleep(100000);
  pthread_cancel(thread);
  pthread_join(thread, &result);
  puts(result == PTHREAD_CANCELED ? "cancelled" : result);
}
