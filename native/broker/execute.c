#include "broker/arrivals.h"
#include "broker/handlers.h"
#include "broker/hard_links.h"
#include "broker/judge.h"
#include "broker/programs.h"
#include "broker/shortcut.h"

// As in the kernel.
enum { INTERPRETER_DEPTH = 4, FIRST_LINE = 256 };

static bool read_interpreter(Entry *entry, char path[PATH_MAX]) {
  char line[FIRST_LINE];
  if (pin_file(entry) < 0 || read_text(AT_FDCWD, own_link(entry->file).text, line, sizeof line) < 3 ||
      strncmp(line, "#!", 2))
    return false;
  const char *start = line + 2 + strspn(line + 2, " \t");
  return format(path, PATH_MAX, "%.*s", (int)strcspn(start, " \t\n"), start);
}

// Sees that the program has a rule. UNDECIDED, with `path` replaced, if its interpreter may need one too.
static Answer make_runnable(const Call *call, int base, char path[PATH_MAX]) {
  ENTRY(entry);
  if (!resolve_path(call, base, path, true, &entry) || !entry.exists || entry.nameless) return PASS;
  if (take_back_if_outdated(entry.info.id)) return make_runnable(call, base, path);
  if (!S_ISREG(entry.info.mode) || !(entry.info.mode & (S_IXUSR | S_IXGRP | S_IXOTH))) return PASS;
  Verdict verdict = judge(&entry, false);
  // The spare that a program is copied into has a rule for reading.
  Answer reviewed = verdict.floor_reads ? UNDECIDED : review_change(call, &entry, &verdict, "execute");
  if (reviewed != UNDECIDED) return reviewed;
  if (!verdict.floor_reads && !verdict.writable) return deny(&entry, "execute", judge(&entry, true).rule, PASS);
  bool script = verdict.zone != ZONE_OUTSIDE && read_interpreter(&entry, path);
  if (!verdict.floor_reads && is_waiting(call) && !lend_spare_file(&entry, has_names_outside(call->plan, &entry)))
    return errno == ETXTBSY ? -ETXTBSY : deny(&entry, "execute", "no-spare", PASS);
  return script ? UNDECIDED : PASS;
}

// The kernel runs the program, so Landlock has the last word whatever happens here.
Answer on_execute(const Call *call, PathArgument path) {
  char text[PATH_MAX];
  if (!read_string(call, path.address, text, sizeof text) || is_plain(call->plan, text)) return PASS;
  for (int depth = 0; depth <= INTERPRETER_DEPTH; depth++) {
    Answer answer = make_runnable(call, depth ? AT_FDCWD : path.base, text);
    if (answer != UNDECIDED) return answer;
  }
  return PASS;
}
