// One run as the supervisor planned it. Strings point into the message that it came in.
#pragma once
#include <linux/filter.h>
#include <netinet/in.h>

#include "base/files.h"
#include "base/wire.h"

#define LIST(Type)                                                                                                     \
  struct {                                                                                                             \
    Type *items;                                                                                                       \
    size_t count;                                                                                                      \
  }
#define EACH(item, list) for (__auto_type item = (list).items; item && item < (list).items + (list).count; item++)

typedef enum {
  // For the command and the broker. A root must be the inode that was planned; a sibling that is not is dropped.
  RULE_ROOT,
  RULE_SIBLING,
  // For the broker alone: a writable tree with holes, a directory like /tmp, and what else it needs.
  RULE_TREE,
  RULE_SHARED,
  RULE_BROKER,
  RULE_KINDS,
} RuleKind;

typedef struct {
  const char *path;
  RuleKind kind;
  uint64_t rights;
  FileId id;
} Rule;

// The rule of a file that is closed for a value in it.
#define CONTENT_RULE "secret-content"

typedef enum { HOLE_NONE, HOLE_PROTECTED, HOLE_SECRET } HoleKind;

typedef struct {
  const char *path, *rule;
  HoleKind kind;
  bool in_tree, exists;
} Hole;

// Where the spares for `tree` may be kept: the first such entry on the tree's own mount is used.
typedef struct {
  const char *tree, *directory;
} PoolSite;

// IPv4 addresses are mapped.
typedef struct {
  struct in6_addr address;
  uint16_t port;
} Endpoint;

typedef struct {
  int resource;
  uint64_t soft, hard;
  const char *name;
} Rlimit;

typedef struct {
  // Empty if the command was not found.
  const char *file;
  const char *cwd, *cgroup;
  // The run's copy of the preloaded library, or NULL.
  const char *preload;
  // Where the record of the run's writes goes, or NULL; its most bytes; and the trees that it is about.
  const char *record;
  uint64_t record_limit;
  LIST(const char *) recorded_roots;
  // The record may lack all but the files outside stores.
  bool record_skips_stores;
  LIST(char *) arguments, environment;
  struct landlock_ruleset command_layer, broker_layer;
  uint64_t file_rights, write_rights, terminal_rights;
  LIST(Rule) rules;
  LIST(Hole) holes;
  LIST(const char *) lifted, plain_prefixes, stand_in_paths;
  // The trees in which a secret may arrive during the run.
  LIST(const char *) watched;
  LIST(PoolSite) pools;
  // The broker opens for the command the directories within `listed`, less those within `unlisted`.
  LIST(const char *) listed, unlisted;
  // The broker opens the files in /proc for the command.
  bool serves_proc;
  LIST(Endpoint) endpoints;
  LIST(Rlimit) rlimits;
  LIST(struct sock_filter) filter;
  // 0 is no limit.
  uint64_t timeout_ms, output_bytes, disk_bytes;
  // The trees whose growth `disk_bytes` limits, none inside another.
  LIST(const char *) disk_roots;
  // The limits that the keeper watches in place of a cgroup.
  uint64_t watched_memory, watched_tasks;
  bool brokered, open_network, own_unix_sockets, takes_descriptors, debug, dotenv_stand_ins, on_terminal;
} Plan;

// False if the message is malformed or incomplete. `arguments` and `environment` end with NULL.
bool parse_plan(Message *message, Plan *plan);
void free_plan(Plan *plan);
