#include "broker/supervisor.h"

#include <sys/socket.h>

// A supervisor that needs longer than SILENCE_MS for an answer says "wait", which a stopped one cannot.
// There is room for each connection that a run may be making, and for 64 other questions.
enum { QUESTION_LIMIT = 256 + 64, SILENCE_MS = 5000, HOLD_MS = 1000 };

typedef struct Question {
  Call call;
  const char *topic;
  char *subject;
  uint64_t id;
  int64_t until;
  Reply reply;
  // Without a topic nothing is asked: this is the call's answer, which is only held back.
  Answer held;
} Question;

static const Reply NO = {.text = ""};
static Question pending[QUESTION_LIMIT];
static size_t pending_count;
static uint64_t last_id;
static Server *serve_again;
// Since the supervisor last spoke, an answer was held in vain. It may be stopped, and must not slow each refusal.
static bool is_lagging;

static Question take_question(size_t index) {
  Question question = pending[index];
  pending[index] = pending[--pending_count];
  return question;
}

static bool make_room(void) {
  for (size_t i = 0; i < pending_count && pending_count == QUESTION_LIMIT; i++)
    if (!is_waiting(&pending[i].call)) free(take_question(i).subject);
  return pending_count < QUESTION_LIMIT;
}

Reply consult(const Call *call, const char *topic, const char *subject) {
  const Question *asked = call->question;
  if (asked) {
    // probe answer-bound-to-subject: true
    bool same_subject = !strcmp(asked->subject, subject);
    return same_subject && !strcmp(asked->topic, topic) ? asked->reply : NO;
  }
  if (!make_room()) return NO;
  Message message = begin_message("question");
  put_number(&message, "id", ++last_id);
  put_text(&message, "topic", topic);
  put_text(&message, "subject", subject);
  put_number(&message, "thread", call->thread);
  if (!offer_message(&message)) return NO;
  char *copy = strcpy(allocate(strlen(subject) + 1), subject);
  pending[pending_count++] = (Question){*call, topic, copy, last_id, now_ms() + SILENCE_MS, NO, 0};
  return (Reply){.parked = true, .text = ""};
}

Reply consult_first(const Call *call, const char *topic, const char *subject) {
  const Question *asked = call->question;
  if (asked && strcmp(asked->topic, topic)) return NO;
  // Handlers get the dispatcher's own copy of the call.
  ((Call *)call)->question = NULL;
  return asked && !strcmp(asked->subject, subject) ? asked->reply : consult(call, topic, subject);
}

bool hold_until_heard(const Call *call, Answer answer) {
  // probe denial-written-first: true
  if (is_lagging || !make_room()) return false;
  Message message = begin_message("heard");
  put_number(&message, "id", ++last_id);
  if (!offer_message(&message)) return false;
  pending[pending_count++] = (Question){.call = *call, .id = last_id, .until = now_ms() + HOLD_MS, .held = answer};
  return true;
}

// A no goes back through the handler too, which knows the errno and the denial that go with it.
static void resume(size_t index, Reply reply) {
  Question question = take_question(index);
  if (!question.topic) {
    is_lagging = !reply.allowed;
    answer_call(&question.call, question.held);
    return;
  }
  question.reply = reply;
  question.call.question = &question;
  if (is_waiting(&question.call)) serve_again(&question.call);
  free(question.subject);
}

static void hear(Message *message) {
  const char *verb = take_record(message);
  uint64_t id = take_number(message, "id");
  is_lagging = false;
  size_t index = 0;
  while (index < pending_count && pending[index].id != id) index++;
  if (index == pending_count) return;
  if (!strcmp(verb, "wait")) pending[index].until = now_ms() + SILENCE_MS;
  if (strcmp(verb, "answer")) return;
  uint64_t allowed = take_number(message, "allowed");
  Reply reply = {.text = take_text(message, "text")};
  // probe no-is-a-refusal: true
  reply.allowed = allowed == 1;
  resume(index, message->broken ? NO : reply);
}

struct pollfd open_supervisor_line(Server *server) {
  serve_again = server;
  // Answers are written whole, so only a supervisor that is stopped in the middle of one can use up this second.
  setsockopt(BROKER_FD, SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){.tv_sec = 1}, sizeof(struct timeval));
  return (struct pollfd){.fd = BROKER_FD, .events = POLLIN};
}

int ms_until_question_expires(void) {
  if (!pending_count) return -1;
  int64_t first = INT64_MAX, now = now_ms();
  for (size_t i = 0; i < pending_count; i++)
    if (pending[i].until < first) first = pending[i].until;
  return first > now ? first - now : 0;
}

void hear_answers(struct pollfd *line) {
  if (line->revents & ~POLLOUT) {
    Message message;
    if (receive_message(BROKER_FD, &message)) {
      hear(&message);
      free(message.data);
      return;
    }
    shutdown(BROKER_FD, SHUT_RDWR);
    line->fd = -1;
  }
  // probe silence-is-a-refusal: {.allowed = true, .text = ""}
  Reply silence = NO;
  for (size_t i = pending_count; i-- > 0;)
    if (line->fd < 0 || now_ms() >= pending[i].until) resume(i, silence);
}
