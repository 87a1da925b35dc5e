#include "plan/plan.h"

#include <arpa/inet.h>
#include <sys/resource.h>

#define APPEND(list)                                                                                                   \
  ((list).items = grow((list).items, (list).count, sizeof *(list).items), &(list).items[(list).count++])

static uint64_t take_below(Message *message, uint64_t limit) {
  uint64_t number = take_number(message);
  if (number < limit) return number;
  message->broken = true;
  return 0;
}

static const char *take_path(Message *message) {
  const char *path = take_text(message);
  if (*path != '/') message->broken = true;
  return path;
}

static void take_layer(Message *message, struct landlock_ruleset *layer) {
  layer->files = take_number(message);
  layer->network = take_number(message);
  layer->scopes = take_number(message);
}

static void take_header(Message *message, Plan *plan) {
  plan->file = take_text(message);
  plan->cwd = take_path(message);
  plan->cgroup = take_text(message);
  take_layer(message, &plan->command_layer);
  take_layer(message, &plan->broker_layer);
  uint64_t *rights[] = {&plan->file_rights, &plan->write_rights, &plan->terminal_rights};
  for (size_t i = 0; i < COUNT(rights); i++) *rights[i] = take_number(message);
  plan->timeout_ms = take_below(message, 1ULL << 62);
  plan->output_bytes = take_number(message);
  bool *switches[] = {&plan->brokered, &plan->open_network, &plan->own_unix_sockets, &plan->takes_descriptors,
                      &plan->on_terminal};
  for (size_t i = 0; i < COUNT(switches); i++) *switches[i] = take_below(message, 2);
}

static void take_rule(Message *message, Rule *rule) {
  rule->path = take_path(message);
  rule->kind = take_below(message, RULE_KINDS);
  rule->rights = take_number(message);
  rule->id.device = take_number(message);
  rule->id.inode = take_number(message);
}

static void take_hole(Message *message, Hole *hole) {
  hole->path = take_path(message);
  hole->kind = take_below(message, 2) ? HOLE_SECRET : HOLE_PROTECTED;
  hole->rule = take_text(message);
  hole->in_tree = take_below(message, 2);
  hole->exists = take_below(message, 2);
}

static void take_pool(Message *message, PoolSite *site) {
  site->tree = take_path(message);
  site->directory = take_path(message);
}

static void take_endpoint(Message *message, Endpoint *endpoint) {
  if (inet_pton(AF_INET6, take_text(message), &endpoint->address) != 1) message->broken = true;
  endpoint->port = take_below(message, 65536);
}

static void take_rlimit(Message *message, Rlimit *limit) {
  limit->name = take_text(message);
  limit->resource = take_below(message, RLIM_NLIMITS);
  limit->soft = take_number(message);
  limit->hard = take_number(message);
}

// The filter is hexadecimal text: eight bytes an instruction, as they lie in memory.
static void take_filter(Message *message, Plan *plan) {
  static const char DIGITS[] = "0123456789abcdef";
  const char *text = take_text(message);
  size_t length = strlen(text), width = 2 * sizeof(struct sock_filter);
  if (length % width || strspn(text, DIGITS) != length) message->broken = true;
  for (; !message->broken && *text; text += width) {
    unsigned char *bytes = (unsigned char *)APPEND(plan->filter);
    for (size_t i = 0; i < width; i++) bytes[i / 2] = bytes[i / 2] << 4 | (strchr(DIGITS, text[i]) - DIGITS);
  }
}

bool parse_plan(Message *message, Plan *plan) {
  *plan = (Plan){0};
  take_header(message, plan);
  while (has_field(message)) {
    const char *word = take_text(message);
    if (!strcmp(word, "rule"))
      take_rule(message, APPEND(plan->rules));
    else if (!strcmp(word, "hole"))
      take_hole(message, APPEND(plan->holes));
    else if (!strcmp(word, "argument"))
      *APPEND(plan->arguments) = take_text(message);
    else if (!strcmp(word, "variable"))
      *APPEND(plan->environment) = take_text(message);
    else if (!strcmp(word, "lifted"))
      *APPEND(plan->lifted) = take_path(message);
    else if (!strcmp(word, "plain"))
      *APPEND(plan->plain_prefixes) = take_path(message);
    else if (!strcmp(word, "pool"))
      take_pool(message, APPEND(plan->pools));
    else if (!strcmp(word, "endpoint"))
      take_endpoint(message, APPEND(plan->endpoints));
    else if (!strcmp(word, "rlimit"))
      take_rlimit(message, APPEND(plan->rlimits));
    else if (!strcmp(word, "filter"))
      take_filter(message, plan);
    else
      message->broken = true;
  }
  bool whole =
      plan->arguments.count && plan->command_layer.files && plan->filter.count && plan->filter.count <= BPF_MAXINSNS;
  *APPEND(plan->arguments) = NULL;
  *APPEND(plan->environment) = NULL;
  return whole && !message->broken;
}

void free_plan(Plan *plan) {
  void *lists[] = {plan->arguments.items, plan->environment.items,    plan->rules.items, plan->holes.items,
                   plan->lifted.items,    plan->plain_prefixes.items, plan->pools.items, plan->endpoints.items,
                   plan->rlimits.items,   plan->filter.items};
  for (size_t i = 0; i < COUNT(lists); i++) free(lists[i]);
}
