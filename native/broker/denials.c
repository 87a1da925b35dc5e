#include "broker/denials.h"

#include "broker/marking.h"
#include "broker/supervisor.h"
#include "plan/ledger.h"

// Beyond the ledger's list, a run that is refused in a loop must not keep the supervisor busy. Each rule has a ration
// of its own, so that a search through unreadable files does not silence the others.
enum { RATION = 1000, RATION_MS = 60000, RULE_LIMIT = 48, RECENT_LIMIT = 4096 };

typedef struct {
  char rule[sizeof ledger->unlisted.rule];
  int64_t until;
  int left;
} Ration;

static size_t listed_told;

static bool tell(const char *verb, const Denial *denial) {
  Message message = begin_message(verb);
  put_denial(&message, denial);
  return offer_message(&message);
}

// The ledger is the queue, so a supervisor that is slow to read loses none of these.
static bool tell_listed(void) {
  size_t before = listed_told;
  while (listed_told < ledger->denial_count && tell("denied", &ledger->denials[listed_told])) listed_told++;
  return listed_told > before;
}

static bool take_ration(const char *rule) {
  static Ration rations[RULE_LIMIT];
  Ration *ration = rations;
  // probe ration-for-each-rule: remove
  while (ration < rations + RULE_LIMIT - 1 && ration->rule[0] && strcmp(ration->rule, rule)) ration++;
  format(ration->rule, sizeof ration->rule, "%s", rule);
  if (now_ms() >= ration->until) {
    ration->until = now_ms() + RATION_MS;
    ration->left = RATION;
  }
  if (ration->left == 0) return false;
  ration->left--;
  return true;
}

static bool tell_unlisted(void) {
  // Repeats use up no ration. One that is forgotten here is told again, and the supervisor knows it.
  static uint64_t recent[RECENT_LIMIT];
  Denial *denial = &ledger->unlisted;
  if (!denial->count) return false;
  uint64_t hash = hash_text(hash_text(EMPTY_HASH, denial->operation), denial->target);
  bool told = recent[hash % RECENT_LIMIT] != hash && take_ration(denial->rule) && tell("denied-unlisted", denial);
  if (told) recent[hash % RECENT_LIMIT] = hash;
  denial->count = 0;
  return told;
}

void answer_and_tell(const Call *call, Answer answer) {
  update_marking();
  bool told_listed = tell_listed(), told_unlisted = tell_unlisted();
  bool is_open = answer != PARKED && answer != ALREADY_ANSWERED;
  if ((told_listed || told_unlisted) && is_open && hold_until_heard(call, answer)) return;
  answer_call(call, answer);
}

void tell_remaining_denials(struct pollfd *line) {
  if (line->fd >= 0) tell_listed();
  line->events = listed_told < ledger->denial_count ? POLLIN | POLLOUT : POLLIN;
}
