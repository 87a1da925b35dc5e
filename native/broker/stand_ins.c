#include "broker/stand_ins.h"

#include "broker/own_writes.h"
#include "broker/redirect.h"
#include "broker/supervisor.h"

// Every other refusal is given at once, whatever the supervisor is busy with.
static bool may_have_stand_in(const Plan *plan, unsigned flags, const char *path, const char *rule) {
  EACH(listed, plan->stand_in_paths) {
    if (!strcmp(*listed, path)) return true;
  }
  if (!strcmp(rule, CONTENT_RULE)) return true;
  bool is_dotenv = plan->dotenv_stand_ins && flags & NAME_DOTENV;
  return (is_dotenv || flags & NAME_SUSPECT) && !strcmp(rule, "secret-name");
}

Answer refuse_or_stand_in(const Call *call, const Entry *entry, const char *rule, int flags, Answer refusal) {
  char path[PATH_MAX], subject[PATH_MAX + 16];
  unsigned name = secret_flags(entry->name, &entry->info);
  bool named = S_ISREG(entry->info.mode) && entry->directory >= 0 && path_of(entry->directory, entry->name, path);
  if (!named || !may_have_stand_in(call->plan, name, path, rule)) return deny(entry, "read", rule, refusal);
  format(subject, sizeof subject, "%u 0 %s", name, path);
  Reply reply = consult(call, "stand-in", subject);
  if (reply.parked) return PARKED;
  return deny(entry, "read", rule, reply.allowed ? redirect_open(call, reply.text, flags) : refusal);
}
