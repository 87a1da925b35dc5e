#include "broker/explain.h"

#include <sys/wait.h>

#include "broker/judge.h"
#include "broker/proc_files.h"
#include "confine/layers.h"
#include "plan/holes.h"
#include "plan/ledger.h"
#include "survey/names.h"

// The rules that refuse; NULL where the run may.
typedef struct {
  const char *reading, *writing;
} Refusals;

static const Refusals UNREACHABLE = {"not-readable", "not-writable"};

// The machine has no seccomp listener to offer, so the run would have Landlock alone.
static bool without_broker;
static Plan plan;

static const char *open_refusal(Entry *entry, bool reading) {
  Verdict verdict = judge(entry, reading);
  if (floor_opens(&verdict, reading)) return NULL;
  ProcFile in_proc = reading ? judge_proc_file(&plan, entry, &verdict) : PROC_NOT_SERVED;
  if (in_proc != PROC_NOT_SERVED) return in_proc == PROC_OPEN || without_broker ? NULL : "outside-process";
  if (!broker_opens(entry, &verdict, reading)) return verdict.rule;
  return without_broker ? "no-broker" : NULL;
}

// Sets *all_beneath if the run may also make whatever it likes in the new directory.
static const char *creation_refusal(const Entry *entry, mode_t type, bool *all_beneath) {
  Verdict verdict = judge(entry, false);
  *all_beneath = !verdict.beneath;
  if (verdict.zone == ZONE_NATIVE) return NULL;
  const char *rule = name_refusal(entry, &verdict, type, false);
  return !rule && without_broker ? "no-broker" : rule;
}

// Points the entry at the name that starts at `slash` in `rest`, which is the part of the path that does not exist.
static bool aim(Entry *entry, const char *rest, const char *slash) {
  static char parents[PATH_MAX];
  const char *name = slash[1] ? slash + 1 : "#";
  entry->missing_parents = parents;
  return format(parents, sizeof parents, "%.*s", (int)(slash - rest), rest) &&
         format(entry->name, sizeof entry->name, "%.*s", (int)strcspn(name, "/"), name);
}

// Goes as `mkdir -p` and an `open` would.
static Refusals judge_missing(Entry *entry, const char *rest) {
  const char *last = strrchr(rest, '/'), *rule = NULL;
  for (const char *slash = rest; !rule; slash = strchr(slash + 1, '/')) {
    bool all_beneath;
    if (!aim(entry, rest, slash)) return UNREACHABLE;
    rule = creation_refusal(entry, slash == last ? S_IFREG : S_IFDIR, &all_beneath);
    if (!rule && (all_beneath || slash == last)) return (Refusals){0};
  }
  // The run cannot make the file, so what is left to say is whether it could read one that the user made.
  if (!aim(entry, rest, last)) return UNREACHABLE;
  entry->exists = true;
  entry->info = (FileInfo){.mode = S_IFREG};
  Verdict whole = judge(entry, false);
  return (Refusals){open_refusal(entry, true), whole.writable ? rule : whole.rule};
}

static Refusals judge_path(const char *path) {
  ENTRY(entry);
  entry.directory = open("/", O_PATH | O_CLOEXEC);
  for (const char *rest = path, *next; aim(&entry, rest, rest); rest = next) {
    entry.exists = rest[1] && inspect(entry.directory, entry.name, &entry.info);
    if (!entry.exists) return judge_missing(&entry, rest);
    // In a canonical path, a link is one that leads in a circle.
    if (S_ISLNK(entry.info.mode)) break;
    next = strchr(rest + 1, '/');
    if (!next) return (Refusals){open_refusal(&entry, true), open_refusal(&entry, false)};
    int inner = open_exact(entry.directory, entry.name, O_PATH | O_DIRECTORY);
    if (inner < 0) break;
    close(entry.directory);
    entry.directory = inner;
  }
  return UNREACHABLE;
}

static bool send_judgements(Message *request) {
  LIST(const char *) paths = {0};
  without_broker = take_number(request, "withoutBroker");
  while (!strcmp(take_record(request), "path")) {
    paths.items = grow(paths.items, paths.count, sizeof *paths.items);
    paths.items[paths.count] = take_text(request, "text");
    if (*paths.items[paths.count++] != '/') return false;
  }
  // The ledger says what a run owns in /tmp: nothing, before it has begun.
  if (!parse_plan(request, &plan) || !open_proc() || !open_ledger()) return false;
  mark_rules(&plan);
  index_holes(&plan);
  Message reply = begin_message("judged");
  EACH(path, paths) {
    Refusals refusals = judge_path(*path);
    put_record(&reply, "path");
    put_text(&reply, "reading", refusals.reading ? refusals.reading : "");
    put_text(&reply, "writing", refusals.writing ? refusals.writing : "");
    put_number(&reply, "secretName", !!(name_flags(strrchr(*path, '/') + 1) & (NAME_SECRET | NAME_SUSPECT)));
  }
  send_message(&reply);
  return true;
}

// In a child, so that no mark of this plan is left for a run.
void answer_judge(Message *request) {
  pid_t child = fork();
  if (child == 0) _exit(send_judgements(request) ? 0 : 1);
  int status;
  if (child < 0 || waitpid(child, &status, 0) < 0)
    send_failure(FAILED_OTHER, "judge", "the paths", errno);
  else if (status != 0)
    send_failure(FAILED_OTHER, "judge", "the paths", EINVAL);
}
