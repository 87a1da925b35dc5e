#include "plan/plan.h"

#include <arpa/inet.h>
#include <sys/resource.h>

#define APPEND(list)                                                                                                   \
  ((list).items = grow((list).items, (list).count, sizeof *(list).items), &(list).items[(list).count++])

static uint64_t take_below(Message *message, const char *name, uint64_t limit) {
  uint64_t number = take_number(message, name);
  if (number < limit) return number;
  message->broken = true;
  return 0;
}

static bool take_switch(Message *message, const char *name) { return take_below(message, name, 2); }

static const char *take_path(Message *message, const char *name) {
  const char *path = take_text(message, name);
  if (*path != '/') message->broken = true;
  return path;
}

static void take_command(Message *message, Plan *plan) {
  plan->file = take_text(message, "file");
  plan->cwd = take_path(message, "cwd");
  plan->on_terminal = take_switch(message, "onTerminal");
}

static void take_limits(Message *message, Plan *plan) {
  plan->timeout_ms = take_below(message, "timeoutMs", 1ULL << 62);
  plan->output_bytes = take_number(message, "outputBytes");
  plan->disk_bytes = take_number(message, "diskBytes");
  plan->watched_memory = take_number(message, "watchedMemory");
  plan->watched_tasks = take_number(message, "watchedTasks");
  plan->cgroup = take_text(message, "cgroup");
}

static void take_layer(Message *message, struct landlock_ruleset *layer) {
  layer->files = take_number(message, "files");
  layer->network = take_number(message, "network");
  layer->scopes = take_number(message, "scopes");
}

static void take_rights(Message *message, Plan *plan) {
  plan->file_rights = take_number(message, "file");
  plan->write_rights = take_number(message, "write");
  plan->terminal_rights = take_number(message, "terminal");
}

static void take_broker(Message *message, Plan *plan) {
  plan->brokered = true;
  plan->open_network = take_switch(message, "openNetwork");
  plan->own_unix_sockets = take_switch(message, "ownUnixSockets");
  plan->takes_descriptors = take_switch(message, "takesDescriptors");
  plan->debug = take_switch(message, "debug");
  plan->dotenv_stand_ins = take_switch(message, "dotenvStandIns");
}

static void take_write_record(Message *message, Plan *plan) {
  plan->record = take_path(message, "path");
  plan->record_limit = take_number(message, "limit");
  plan->record_skips_stores = take_switch(message, "skipsStores");
}

static void take_rule(Message *message, Rule *rule) {
  rule->path = take_path(message, "path");
  rule->kind = take_below(message, "kind", RULE_KINDS);
  rule->rights = take_number(message, "rights");
  rule->id.device = take_number(message, "device");
  rule->id.inode = take_number(message, "inode");
}

static void take_hole(Message *message, Hole *hole) {
  hole->path = take_path(message, "path");
  hole->kind = take_switch(message, "secret") ? HOLE_SECRET : HOLE_PROTECTED;
  hole->rule = take_text(message, "rule");
  hole->in_tree = take_switch(message, "inTree");
  hole->exists = take_switch(message, "exists");
}

static void take_pool(Message *message, PoolSite *site) {
  site->tree = take_path(message, "tree");
  site->directory = take_path(message, "site");
}

static void take_endpoint(Message *message, Endpoint *endpoint) {
  if (inet_pton(AF_INET6, take_text(message, "address"), &endpoint->address) != 1) message->broken = true;
  endpoint->port = take_below(message, "port", 65536);
}

static void take_rlimit(Message *message, Rlimit *limit) {
  limit->name = take_text(message, "name");
  limit->resource = take_below(message, "resource", RLIM_NLIMITS);
  limit->soft = take_number(message, "soft");
  limit->hard = take_number(message, "hard");
}

// The filter is hexadecimal text: eight bytes an instruction, as they lie in memory.
static void take_filter(Message *message, Plan *plan) {
  static const char DIGITS[] = "0123456789abcdef";
  const char *text = take_text(message, "code");
  size_t length = strlen(text), width = 2 * sizeof(struct sock_filter);
  if (length % width || strspn(text, DIGITS) != length) message->broken = true;
  for (; !message->broken && *text; text += width) {
    unsigned char *bytes = (unsigned char *)APPEND(plan->filter);
    for (size_t i = 0; i < width; i++) bytes[i / 2] = bytes[i / 2] << 4 | (strchr(DIGITS, text[i]) - DIGITS);
  }
}

bool parse_plan(Message *message, Plan *plan) {
  *plan = (Plan){0};
  while (has_more(message)) {
    const char *word = take_record(message);
    if (!strcmp(word, "rule"))
      take_rule(message, APPEND(plan->rules));
    else if (!strcmp(word, "hole"))
      take_hole(message, APPEND(plan->holes));
    else if (!strcmp(word, "argument"))
      *APPEND(plan->arguments) = take_text(message, "text");
    else if (!strcmp(word, "variable"))
      *APPEND(plan->environment) = take_text(message, "text");
    else if (!strcmp(word, "lifted"))
      *APPEND(plan->lifted) = take_path(message, "path");
    else if (!strcmp(word, "watched"))
      *APPEND(plan->watched) = take_path(message, "path");
    else if (!strcmp(word, "disk-root"))
      *APPEND(plan->disk_roots) = take_path(message, "path");
    else if (!strcmp(word, "stand-in"))
      *APPEND(plan->stand_in_paths) = take_path(message, "path");
    else if (!strcmp(word, "plain"))
      *APPEND(plan->plain_prefixes) = take_path(message, "path");
    else if (!strcmp(word, "preload"))
      plan->preload = take_path(message, "path");
    else if (!strcmp(word, "write-record"))
      take_write_record(message, plan);
    else if (!strcmp(word, "recorded"))
      *APPEND(plan->recorded_roots) = take_path(message, "path");
    else if (!strcmp(word, "pool"))
      take_pool(message, APPEND(plan->pools));
    else if (!strcmp(word, "listed"))
      *APPEND(plan->listed) = take_path(message, "path");
    else if (!strcmp(word, "unlisted"))
      *APPEND(plan->unlisted) = take_path(message, "path");
    else if (!strcmp(word, "proc"))
      plan->serves_proc = take_switch(message, "served");
    else if (!strcmp(word, "endpoint"))
      take_endpoint(message, APPEND(plan->endpoints));
    else if (!strcmp(word, "rlimit"))
      take_rlimit(message, APPEND(plan->rlimits));
    else if (!strcmp(word, "command"))
      take_command(message, plan);
    else if (!strcmp(word, "limits"))
      take_limits(message, plan);
    else if (!strcmp(word, "command-layer"))
      take_layer(message, &plan->command_layer);
    else if (!strcmp(word, "broker-layer"))
      take_layer(message, &plan->broker_layer);
    else if (!strcmp(word, "rights"))
      take_rights(message, plan);
    else if (!strcmp(word, "broker"))
      take_broker(message, plan);
    else if (!strcmp(word, "filter"))
      take_filter(message, plan);
    else
      message->broken = true;
  }
  bool whole = plan->cwd && plan->cgroup && plan->file_rights && plan->arguments.count && plan->command_layer.files &&
               plan->filter.count && plan->filter.count <= BPF_MAXINSNS;
  *APPEND(plan->arguments) = NULL;
  *APPEND(plan->environment) = NULL;
  return whole && !message->broken;
}

void free_plan(Plan *plan) {
  void *lists[] = {
      plan->arguments.items, plan->environment.items,    plan->rules.items,          plan->holes.items,
      plan->lifted.items,    plan->stand_in_paths.items, plan->plain_prefixes.items, plan->pools.items,
      plan->endpoints.items, plan->rlimits.items,        plan->filter.items,         plan->recorded_roots.items,
      plan->listed.items,    plan->unlisted.items,       plan->watched.items,        plan->disk_roots.items};
  for (size_t i = 0; i < COUNT(lists); i++) free(lists[i]);
}
