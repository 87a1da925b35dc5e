// The broker's path handling, in a small tree of its own that is only read: it must find the file that the kernel
// finds, and never call a secret readable.
#include <assert.h>

#include "base/remove.h"
#include "broker/judge.h"
#include "plan/holes.h"
#include "survey/names.h"

static char root[] = "/tmp/runcage-fuzz-XXXXXX", secret_path[PATH_MAX];
static Hole hole = {secret_path, "secret-name", HOLE_SECRET, true, true};
static Plan plan = {.holes = {&hole, 1}};
static FileInfo secret;
static int tree;

// Bytes from 0x80 up stand for these, so that inputs name things that exist.
static const char *const WORDS[] = {"d/",   "../",  "./",   "/",    "s",    "f",   "up",
                                    "loop", "to-s", "to-d", "gone", "twin", ".env"};

static void remove_root(void) { remove_tree(open("/tmp", O_PATH), root + strlen("/tmp/"), &(RunStart){0}); }

int LLVMFuzzerInitialize(int *count, char ***arguments) {
  (void)count, (void)arguments;
  static char patterns[] = "pattern\0text=.env\0flags=1\0"
                           "pattern\0text=*.key\0flags=1\0"
                           "pattern\0text=*~\0flags=32\0";
  FileInfo top;
  bool made = mkdtemp(root) && (tree = open(root, O_PATH)) >= 0 && !mkdirat(tree, "d", 0700) &&
              !mknodat(tree, "d/s", 0600, 0) && !mknodat(tree, "f", 0600, 0) && !linkat(tree, "d/s", tree, "twin", 0) &&
              !symlinkat("..", tree, "d/up") && !symlinkat("loop", tree, "loop") && !symlinkat("d/s", tree, "to-s") &&
              !symlinkat("d/", tree, "to-d") && !symlinkat("nothing", tree, "gone") && inspect(tree, "d/s", &secret) &&
              inspect(tree, "", &top) && open_proc();
  assert(made);
  atexit(remove_root);
  format(secret_path, sizeof secret_path, "%s/d/s", root);
  edit_mark(top.id)->flags = MARK_TREE;
  index_holes(&plan);
  add_names(&(Message){.data = patterns, .size = sizeof patterns});
  return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  char text[PATH_MAX], path[PATH_MAX + 16] = "./", *end = path + 2;
  format(text, sizeof text, "/%.*s", (int)size, size ? (const char *)data : "");
  look_up_path(text);
  name_flags(text + 1);
  for (size_t i = 0; i < size && end < path + PATH_MAX; i++)
    end = data[i] & 0x80 ? stpcpy(end, WORDS[data[i] % COUNT(WORDS)]) : stpcpy(end, (char[]){data[i], 0});

  ENTRY(entry);
  Call call = {.plan = &plan, .thread = getpid()};
  struct stat kernel;
  bool found = resolve_path(&call, tree, path, true, &entry) && entry.exists;
  if (entry.through_proc) return 0;
  if (fstatat(tree, path, &kernel, 0) == 0)
    assert(found && kernel.st_ino == entry.info.id.inode);
  else
    assert(!found || entry.slashed);
  if (found && same_file(entry.info.id, secret.id))
    assert(!judge(&entry, true).readable && !judge(&entry, false).writable);
  return 0;
}
