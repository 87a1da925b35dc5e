#include "plan/ledger.h"

#include <sys/mman.h>

#include "survey/names.h"

enum { HARMLESS_LIMIT = 10 };

Ledger *ledger;

bool open_ledger(void) {
  ledger = mmap(NULL, sizeof *ledger, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  return ledger != MAP_FAILED;
}

bool set_up_failed(const char *step, const char *subject) { return set_up_failed_as(FAILED_OTHER, step, subject); }

bool set_up_failed_as(FailureKind kind, const char *step, const char *subject) {
  if (ledger->failed_step[0]) return false;
  ledger->failed_kind = kind;
  ledger->failed_error = errno;
  format(ledger->failed_subject, sizeof ledger->failed_subject, "%s", subject);
  format(ledger->failed_step, sizeof ledger->failed_step, "%s", step);
  return false;
}

static bool is_harmless(const char *operation, const char *target, const char *rule) {
  // That is how one thread gives another its name.
  if (!strncmp(target, "/proc/", 6) && !strcmp(strrchr(target, '/'), "/comm")) return true;
  char path[TARGET_LIMIT], *rest = path;
  format(path, sizeof path, "%s", target);
  unsigned flags = 0;
  for (char *name; (name = strsep(&rest, "/"));) flags |= name_flags(name);
  // A JVM that starts looks into the files of each other JVM in /tmp.
  bool needed = !strcmp(operation, "execute") || (!strcmp(operation, "read") && strcmp(rule, "not-own-tmp"));
  return flags & NAME_ROUTINE && !needed;
}

void record_denial(const char *operation, const char *target, const char *rule) {
  record_denial_as(operation, target, rule, is_harmless(operation, target, rule));
}

void record_denial_as(const char *operation, const char *target, const char *rule, bool harmless) {
  size_t harmless_count = 0;
  for (Denial *known = ledger->denials; known < ledger->denials + ledger->denial_count; known++) {
    harmless_count += known->harmless;
    if (known->harmless != harmless) continue;
    if (strncmp(known->target, target, TARGET_LIMIT - 1) || strcmp(known->operation, operation)) continue;
    known->count++;
    return;
  }
  // probe harmless-bounded: remove
  if (harmless && harmless_count >= HARMLESS_LIMIT) return;
  // The last places are kept for the plan's holes, so that a search through unreadable files cannot crowd them out.
  size_t limit = strncmp(rule, "not-", 4) ? DENIAL_LIMIT : DENIAL_LIMIT * 3 / 4;
  bool fits = ledger->denial_count < limit;
  Denial *denial = fits ? &ledger->denials[ledger->denial_count] : &ledger->unlisted;
  format(denial->operation, sizeof denial->operation, "%s", operation);
  format(denial->rule, sizeof denial->rule, "%s", rule);
  format(denial->target, sizeof denial->target, "%s", target);
  const char *last_slash = strrchr(target, '/');
  denial->secret_name = last_slash && name_flags(last_slash + 1) & NAME_ANY_SECRET;
  denial->harmless = harmless;
  denial->count = 1;
  if (fits)
    ledger->denial_count++;
  else
    ledger->denials_dropped = true;
}

void put_denial(Message *message, const Denial *denial) {
  put_text(message, "operation", denial->operation);
  put_text(message, "target", denial->target);
  put_text(message, "rule", denial->rule);
  put_number(message, "count", denial->count);
  put_number(message, "harmless", denial->harmless);
  put_number(message, "secretName", denial->secret_name);
}

void note_command_end(pid_t pid, int status, uint64_t cpu_ms) {
  if (pid != ledger->command || ledger->command_ended) return;
  ledger->command_status = status;
  ledger->command_cpu_ms = cpu_ms;
  ledger->command_ended = true;
}
