#include "base/wire.h"

#include <poll.h>
#include <sys/socket.h>

enum { MESSAGE_LIMIT = 1 << 30 };

static bool receive_exactly(void *buffer, size_t size) {
  for (size_t done = 0; done < size;) {
    ssize_t got = recv(CONTROL_FD, (char *)buffer + done, size - done, MSG_WAITALL);
    if (got > 0)
      done += got;
    else if (got == 0 || errno != EINTR)
      return false;
  }
  return true;
}

bool receive_message(Message *message) {
  uint32_t size;
  if (!receive_exactly(&size, sizeof size) || size > MESSAGE_LIMIT) return false;
  *message = (Message){.data = allocate(size), .size = size};
  if (receive_exactly(message->data, size)) return true;
  free(message->data);
  return false;
}

bool has_field(const Message *message) { return !message->broken && message->at < message->size; }

char *take_text(Message *message) {
  char *start = message->data + message->at;
  char *end = has_field(message) ? memchr(start, 0, message->size - message->at) : NULL;
  if (!end) {
    message->broken = true;
    return "";
  }
  message->at += end - start + 1;
  return start;
}

uint64_t take_number(Message *message) {
  char *text = take_text(message), *end;
  errno = 0;
  uint64_t number = strtoull(text, &end, 10);
  if (*text >= '0' && *text <= '9' && !*end && !errno) return number;
  message->broken = true;
  return 0;
}

// While a message is written, `size` is its capacity and `at` its length.
Message begin_message(const char *verb) {
  Message message = {.data = allocate(256), .size = 256, .at = sizeof(uint32_t)};
  put_text(&message, verb);
  return message;
}

void put_text(Message *message, const char *text) {
  size_t length = strlen(text) + 1;
  if (message->at + length > message->size) {
    message->size = 2 * (message->at + length);
    if (message->size > MESSAGE_LIMIT || !(message->data = realloc(message->data, message->size))) abort();
  }
  memcpy(message->data + message->at, text, length);
  message->at += length;
}

void put_number(Message *message, uint64_t number) {
  char text[24];
  format(text, sizeof text, "%llu", (unsigned long long)number);
  put_text(message, text);
}

void send_message(Message *message) {
  uint32_t size = message->at - sizeof size;
  memcpy(message->data, &size, sizeof size);
  for (size_t done = 0; done < message->at;) {
    ssize_t sent = send(CONTROL_FD, message->data + done, message->at - done, MSG_NOSIGNAL);
    if (sent > 0)
      done += sent;
    else if (errno != EINTR)
      break;
  }
  free(message->data);
}

void send_verb(const char *verb) {
  Message message = begin_message(verb);
  send_message(&message);
}

void send_notice(const char *verb, const char *subject) {
  Message message = begin_message(verb);
  put_text(&message, subject);
  send_message(&message);
}

void send_failure(const char *step, const char *subject, int error) {
  Message message = begin_message("failed");
  put_text(&message, step);
  put_text(&message, subject);
  put_number(&message, error);
  put_text(&message, strerror(error));
  send_message(&message);
}

bool supervisor_is_gone(void) { return poll(&(struct pollfd){.fd = CONTROL_FD, .events = POLLRDHUP}, 1, 0) > 0; }
