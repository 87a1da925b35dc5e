// The two Landlock layers: the broker's, and inside it the command's.
#pragma once
#include "plan/plan.h"

typedef struct {
  int command, broker;
} Layers;

// Opens every rule's path, and marks its inode for the broker. Failures go to the ledger.
bool build_layers(const Plan *plan, Layers *layers);
// The marks alone, for a plan that is only asked about.
void mark_rules(const Plan *plan);
int create_layer(const struct landlock_ruleset *handled);
bool allow_beneath(int layer, int fd, uint64_t rights);
bool enter_layer(int layer);
