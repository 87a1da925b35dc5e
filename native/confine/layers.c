#include "confine/layers.h"

#include "plan/ledger.h"
#include "plan/marks.h"
#include "state/owned.h"

int create_layer(const struct landlock_ruleset *handled) {
  // An older kernel takes a longer structure as long as the fields that it does not know are zero.
  return syscall(NR_landlock_create_ruleset, handled, sizeof *handled, 0);
}

bool allow_beneath(int layer, int fd, uint64_t rights) {
  return syscall(NR_landlock_add_rule, layer, LANDLOCK_PATH_RULE, &(struct landlock_path_rule){rights, fd}, 0) == 0;
}

bool enter_layer(int layer) { return syscall(NR_landlock_restrict_self, layer, 0) == 0; }

static unsigned marks_for(RuleKind kind, uint64_t rights) {
  if (kind == RULE_TREE) return rights & RIGHT_WRITE_FILE ? MARK_TREE : MARK_READ_ONLY_TREE;
  if (kind == RULE_SHARED) return MARK_SHARED;
  if (kind == RULE_BROKER) return 0;
  return (rights & RIGHT_READ_FILE ? MARK_READ : 0) | (rights & RIGHT_WRITE_FILE ? MARK_WRITE : 0);
}

void mark_rules(const Plan *plan) {
  EACH(rule, plan->rules) edit_mark(rule->id)->flags |= marks_for(rule->kind, rule->rights);
}

static bool grant(const Plan *plan, const Layers *layers, int fd, const FileInfo *info, RuleKind kind,
                  uint64_t rights) {
  if (!S_ISDIR(info->mode)) rights &= plan->file_rights;
  if (kind <= RULE_SIBLING && !allow_beneath(layers->command, fd, rights)) return false;
  if (!plan->brokered) return true;
  edit_mark(info->id)->flags |= marks_for(kind, rights);
  return allow_beneath(layers->broker, fd, rights);
}

static bool add_rule(const Plan *plan, const Layers *layers, const Rule *rule) {
  // probe rule-paths-not-followed: open(rule->path, O_PATH)
  CLOSED_ON_RETURN int fd = open_exact(AT_FDCWD, rule->path, O_PATH);
  FileInfo info;
  bool opened = fd >= 0 && inspect(fd, "", &info);
  // probe root-inode-checked: without !same_file(info.id, rule->id)
  if (!opened || !same_file(info.id, rule->id)) {
    bool gone = opened || errno == ENOENT || errno == ENOTDIR || errno == ELOOP || errno == EACCES;
    if (gone && rule->kind == RULE_SIBLING) return true;
    if (opened) errno = ESTALE;
    if (gone) return set_up_failed_as(FAILED_REPLACED, "find the planned inode at", rule->path);
    return set_up_failed("open", rule->path);
  }
  if (!grant(plan, layers, fd, &info, rule->kind, rule->rights))
    return set_up_failed("add a Landlock rule for", rule->path);
  if (rule->kind == RULE_SHARED && !add_shared_directory(fd, info.id)) return set_up_failed("keep open", rule->path);
  return true;
}

// The terminal that the command inherits, and no other, can be opened by name.
static bool add_terminals(const Plan *plan, const Layers *layers) {
  FileInfo info;
  for (int fd = 0; fd <= 2 && plan->on_terminal; fd++) {
    if (!isatty(fd) || !inspect(fd, "", &info)) continue;
    if (!grant(plan, layers, fd, &info, RULE_ROOT, plan->terminal_rights))
      return set_up_failed("add a Landlock rule for", "the terminal");
  }
  return true;
}

bool build_layers(const Plan *plan, Layers *layers) {
  layers->command = create_layer(&plan->command_layer);
  layers->broker = plan->brokered ? create_layer(&plan->broker_layer) : -1;
  if (layers->command < 0 || (plan->brokered && layers->broker < 0))
    return set_up_failed("create", "a Landlock ruleset");
  EACH(rule, plan->rules) {
    if (!add_rule(plan, layers, rule)) return false;
  }
  return add_terminals(plan, layers);
}
