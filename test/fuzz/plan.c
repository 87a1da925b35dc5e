// The plan's parser takes any bytes, and a plan that it accepts is whole.
#include <assert.h>

#include "plan/plan.h"

// Random bytes would rarely get past the fixed fields, so half of the inputs start with valid ones.
static const char HEADER[] = "/bin/true\0/\0\0"
                             "1\0"
                             "0\0"
                             "0\0"
                             "1\0"
                             "0\0"
                             "0\0"
                             "7\0"
                             "7\0"
                             "6\0"
                             "0\0"
                             "0\0"
                             "1\0"
                             "0\0"
                             "1\0"
                             "1\0"
                             "0";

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
