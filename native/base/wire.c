#include "base/wire.h"

#include <poll.h>
#include <sys/socket.h>

enum { MESSAGE_LIMIT = 1 << 30 };

static bool receive_exactly(int channel, void *buffer, size_t size) {
  for (size_t done = 0; done < size;) {
    ssize_t got = recv(channel, (char *)buffer + done, size - done, MSG_WAITALL);
    if (got > 0)
      done += got;
    else if (got == 0 || errno != EINTR)
      return false;
  }
  return true;
}

bool receive_message(int channel, Message *message) {
  uint32_t size;
  if (!receive_exactly(channel, &size, sizeof size) || size > MESSAGE_LIMIT) return false;
  *message = (Message){.data = allocate(size), .size = size};
  if (receive_exactly(channel, message->data, size)) return true;
  free(message->data);
  return false;
}

bool has_more(const Message *message) { return !message->broken && message->at < message->size; }

static char *give_up(Message *message) {
  message->broken = true;
  return "";
}

static char *take_word(Message *message) {
  char *start = message->data + message->at;
  char *end = has_more(message) ? memchr(start, 0, message->size - message->at) : NULL;
  if (!end) return give_up(message);
  message->at += end - start + 1;
  return start;
}

const char *take_record(Message *message) {
  const char *word = take_word(message);
  return strchr(word, '=') ? give_up(message) : word;
}

char *take_text(Message *message, const char *name) {
  char *word = take_word(message);
  size_t length = strlen(name);
  return !strncmp(word, name, length) && word[length] == '=' ? word + length + 1 : give_up(message);
}

uint64_t take_number(Message *message, const char *name) {
  char *text = take_text(message, name), *end;
  errno = 0;
  uint64_t number = strtoull(text, &end, 10);
  if (*text >= '0' && *text <= '9' && !*end && !errno) return number;
  message->broken = true;
  return 0;
}

// While a message is written, `size` is its capacity and `at` its length.
Message begin_message(const char *verb) {
  Message message = {.data = allocate(256), .size = 256, .at = sizeof(uint32_t)};
  put_record(&message, verb);
  return message;
}

static void append(Message *message, const char *text, char end) {
  size_t length = strlen(text) + 1;
  if (message->at + length > message->size) {
    message->size = 2 * (message->at + length);
    if (message->size > MESSAGE_LIMIT || !(message->data = realloc(message->data, message->size))) abort();
  }
  *stpcpy(message->data + message->at, text) = end;
  message->at += length;
}

void put_record(Message *message, const char *name) { append(message, name, 0); }

void put_text(Message *message, const char *name, const char *text) {
  append(message, name, '=');
  append(message, text, 0);
}

void put_number(Message *message, const char *name, uint64_t number) {
  char text[24];
  format(text, sizeof text, "%llu", (unsigned long long)number);
  put_text(message, name, text);
}

// How many bytes went.
static size_t send_on(int channel, Message *message, int flags) {
  uint32_t size = message->at - sizeof size;
  memcpy(message->data, &size, sizeof size);
  size_t done = 0;
  while (done < message->at) {
    ssize_t sent = send(channel, message->data + done, message->at - done, MSG_NOSIGNAL | flags);
    if (sent > 0)
      done += sent;
    else if (errno != EINTR)
      break;
  }
  free(message->data);
  return done;
}

void send_message(Message *message) { send_on(CONTROL_FD, message, 0); }

bool offer_message(Message *message) {
  size_t sent = send_on(BROKER_FD, message, MSG_DONTWAIT);
  // The kernel takes a short message whole or not at all. Should it ever take a part, nothing may follow that.
  if (sent > 0 && sent < message->at) shutdown(BROKER_FD, SHUT_RDWR);
  return sent == message->at;
}

void send_verb(const char *verb) {
  Message message = begin_message(verb);
  send_message(&message);
}

void send_notice(const char *verb, const char *subject) {
  Message message = begin_message(verb);
  put_text(&message, "subject", subject);
  send_message(&message);
}

void send_failure(FailureKind kind, const char *step, const char *subject, int error) {
  Message message = begin_message("failed");
  put_number(&message, "kind", kind);
  put_text(&message, "step", step);
  put_text(&message, "subject", subject);
  put_number(&message, "errno", error);
  put_text(&message, "description", strerror(error));
  send_message(&message);
}

bool supervisor_is_gone(void) { return poll(&(struct pollfd){.fd = CONTROL_FD, .events = POLLRDHUP}, 1, 0) > 0; }
