#include "broker/stand_ins.h"

#include "broker/redirect.h"
#include "broker/supervisor.h"
#include "survey/names.h"

// Every other refusal is given at once, whatever the supervisor is busy with.
static bool may_have_stand_in(const Plan *plan, const Entry *entry, const char *path, const char *rule) {
  EACH(listed, plan->stand_in_paths) {
    if (!strcmp(*listed, path)) return true;
  }
  return plan->dotenv_stand_ins && name_flags(entry->name) & NAME_DOTENV && !strcmp(rule, "secret-name");
}

Answer refuse_or_stand_in(const Call *call, const Entry *entry, const char *rule, int flags, Answer refusal) {
  char path[PATH_MAX];
  bool named = S_ISREG(entry->info.mode) && entry->directory >= 0 && path_of(entry->directory, entry->name, path);
  if (!named || !may_have_stand_in(call->plan, entry, path, rule)) return deny(entry, "read", rule, refusal);
  Reply reply = consult(call, "stand-in", path);
  if (reply.parked) return PARKED;
  return deny(entry, "read", rule, reply.allowed ? redirect_open(call, reply.text, flags) : refusal);
}
