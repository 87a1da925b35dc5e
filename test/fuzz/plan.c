// The plan's parser takes any bytes, and a plan that it accepts is whole.
#include <assert.h>

#include "plan/plan.h"

// Random bytes would rarely make the records that every plan needs, so half of the inputs start with them.
static const char HEADER[] = "command\0file=/bin/true\0cwd=/\0onTerminal=0\0"
                             "limits\0timeoutMs=0\0outputBytes=0\0cgroup=\0"
                             "command-layer\0files=1\0network=0\0scopes=0\0"
                             "rights\0file=7\0write=7\0terminal=6\0"
                             "argument\0text=true\0"
                             "filter\0code=060000000000ff7f";

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  size_t header = size % 2 ? sizeof HEADER : 0;
  Message message = {.data = allocate(header + size), .size = header + size};
  memcpy(message.data, HEADER, header);
  memcpy(message.data + header, data, size);
  Plan plan;
  if (parse_plan(&message, &plan)) {
    assert(plan.arguments.items[0] && !plan.arguments.items[plan.arguments.count - 1] && plan.filter.count);
    EACH(rule, plan.rules) assert(rule->path[0] == '/' && rule->kind < RULE_KINDS);
    EACH(hole, plan.holes) assert(hole->path[0] == '/' && hole->kind != HOLE_NONE);
  }
  free_plan(&plan);
  free(message.data);
  return 0;
}
