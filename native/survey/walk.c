#include "base/files.h"
#include "survey/names.h"
#include "survey/small.h"
#include "survey/survey.h"

// What lies deeper is reported as blind, and so is never granted.
enum { DEPTH_LIMIT = 128, LENGTH_LIMIT = PATH_MAX - 2 * (NAME_MAX + 1) };

// How many directories pass between two looks at whether anyone still wants the answer.
enum { CHECK_EVERY = 256 };

typedef enum {
  FIND_NAMES,
  FIND_NAMES_AND_LINKS,
  FIND_NAMES_IN_TOOLCHAIN,
  FIND_LINKS,
  FIND_PRIVATE,
  FIND_TWINS,
  MODE_COUNT
} Mode;

typedef struct {
  FileId *ids;
  size_t count;
} IdList;

typedef struct {
  Message reply;
  Mode mode;
  // A search for links that stops at some depth also leaves out dependency trees.
  bool bounded;
  bool abandoned;
  unsigned directories;
  IdList avoided, wanted;
  SmallFiles small;
  char path[PATH_MAX];
} Walk;

static int by_inode(const void *one, const void *other) {
  uint64_t left = ((const FileId *)one)->inode, right = ((const FileId *)other)->inode;
  return (left > right) - (left < right);
}

static void add_id(IdList *list, const char *path) {
  FileInfo info;
  if (!inspect(AT_FDCWD, path, &info)) return;
  list->ids = grow(list->ids, list->count, sizeof *list->ids);
  list->ids[list->count++] = info.id;
}

static bool is_avoided(const Walk *walk, int fd) {
  FileInfo info;
  if (!walk->avoided.count || !inspect(fd, "", &info)) return false;
  for (size_t i = 0; i < walk->avoided.count; i++)
    if (same_file(walk->avoided.ids[i], info.id)) return true;
  return false;
}

static void report(Walk *walk, const char *kind, unsigned flags, const FileInfo *info) {
  put_record(&walk->reply, kind);
  put_text(&walk->reply, "path", walk->path);
  put_number(&walk->reply, "flags", flags);
  put_number(&walk->reply, "mode", info->mode);
  put_number(&walk->reply, "device", info->id.device);
  put_number(&walk->reply, "inode", info->id.inode);
  put_number(&walk->reply, "links", info->links);
}

static bool needs_a_look(const Walk *walk, const struct dirent64 *entry, unsigned flags) {
  switch (walk->mode) {
  case FIND_LINKS: return entry->d_type != DT_DIR;
  case FIND_PRIVATE: return entry->d_type != DT_LNK;
  case FIND_TWINS:
    return walk->wanted.count &&
           bsearch(&(FileId){.inode = entry->d_ino}, walk->wanted.ids, walk->wanted.count, sizeof(FileId), by_inode);
  default: break;
  }
  bool may_be_link = entry->d_type == DT_LNK || entry->d_type == DT_UNKNOWN;
  return flags & (NAME_ANY_SECRET | NAME_NOTABLE) || (walk->mode == FIND_NAMES_AND_LINKS && may_be_link);
}

static bool is_find(const Walk *walk, const FileInfo *info, unsigned flags) {
  if (walk->mode == FIND_NAMES_AND_LINKS) return flags & (NAME_ANY_SECRET | NAME_NOTABLE) || S_ISLNK(info->mode);
  mode_t open_to_all = S_ISDIR(info->mode) ? S_IROTH | S_IXOTH : S_IROTH;
  if (walk->mode == FIND_LINKS) return S_ISLNK(info->mode) || (S_ISREG(info->mode) && info->links > 1);
  return walk->mode != FIND_PRIVATE || (info->mode & open_to_all) != open_to_all;
}

static bool is_skipped(const Walk *walk, unsigned flags) {
  if (walk->mode == FIND_PRIVATE || walk->mode == FIND_TWINS) return false;
  if (walk->mode == FIND_LINKS) return walk->bounded && flags & (NAME_SKIPPED | NAME_SHALLOW);
  return flags & (NAME_SKIPPED | (walk->mode == FIND_NAMES_IN_TOOLCHAIN ? NAME_SKIPPED_IN_TOOLCHAIN : 0));
}

static void descend(Walk *walk, int fd, size_t length, int depth, uint64_t levels);

// False if the entry could not be examined, which leaves its directory blind.
static bool visit(Walk *walk, int fd, const struct dirent64 *entry, size_t length, int depth, uint64_t levels) {
  unsigned flags = name_flags(entry->d_name);
  bool look = needs_a_look(walk, entry, flags), directory = entry->d_type == DT_DIR;
  bool may_be_file = entry->d_type == DT_REG || entry->d_type == DT_UNKNOWN;
  bool small = may_be_file && is_worth_a_look(&walk->small, flags, depth);
  if (!look && !small && !directory && entry->d_type != DT_UNKNOWN) return true;
  walk->path[length] = '/';
  length = stpcpy(walk->path + length + 1, entry->d_name) - walk->path;
  if (small) report_if_small(&walk->small, &walk->reply, fd, walk->path, flags, depth);
  if (look || entry->d_type == DT_UNKNOWN) {
    FileInfo info;
    if (!inspect(fd, entry->d_name, &info)) return errno == ENOENT;
    directory = S_ISDIR(info.mode);
    if (look && is_find(walk, &info, flags)) {
      report(walk, "found", flags, &info);
      if (walk->mode == FIND_PRIVATE) return true;
    }
  }
  if (!directory || levels == 1 || is_skipped(walk, flags)) return true;
  uint64_t below = flags & NAME_SHALLOW && walk->mode <= FIND_NAMES_IN_TOOLCHAIN ? 1 : levels - 1;
  uint64_t small_levels = walk->small.levels;
  if (flags & (NAME_GENERATED | NAME_SHALLOW)) walk->small.levels = 0;
  descend(walk, open_directory(fd, entry->d_name), length, depth + 1, below);
  walk->small.levels = small_levels;
  return true;
}

static void descend(Walk *walk, int opened, size_t length, int depth, uint64_t levels) {
  CLOSED_ON_RETURN int fd = opened;
  if (fd < 0 ? errno == ENOENT || errno == ENOTDIR : depth > 0 && is_avoided(walk, fd)) return;
  if (++walk->directories % CHECK_EVERY == 0) walk->abandoned = supervisor_is_gone();
  bool seen = !walk->abandoned && fd >= 0 && depth < DEPTH_LIMIT && length < LENGTH_LIMIT;
  Listing listing;
  begin_listing(&listing, fd);
  for (struct dirent64 *entry; seen && !walk->abandoned && (entry = next_entry(&listing));)
    seen = visit(walk, fd, entry, length, depth, levels);
  walk->path[length] = 0;
  if (!seen || listing.failed) report(walk, "blind", 0, &(FileInfo){.mode = S_IFDIR});
}

static void walk_root(Walk *walk, Message *request) {
  const char *root = take_text(request, "path");
  uint64_t mode = take_number(request, "mode"), levels = take_number(request, "levels");
  walk->small = (SmallFiles){.levels = take_number(request, "small")};
  if (request->broken || mode >= MODE_COUNT || !format(walk->path, sizeof walk->path, "%s", root)) {
    request->broken = true;
    return;
  }
  walk->mode = mode;
  walk->bounded = levels > 0;
  if (walk->wanted.count) qsort(walk->wanted.ids, walk->wanted.count, sizeof(FileId), by_inode);
  descend(walk, open_exact(AT_FDCWD, root, O_RDONLY | O_DIRECTORY), strlen(root), 0, levels ?: UINT64_MAX);
  put_record(&walk->reply, "end");
}

void answer_walk(Message *request) {
  Walk walk = {.reply = begin_message("walked")};
  while (has_more(request)) {
    const char *word = take_record(request);
    if (!strcmp(word, "avoid"))
      add_id(&walk.avoided, take_text(request, "path"));
    else if (!strcmp(word, "twin"))
      add_id(&walk.wanted, take_text(request, "path"));
    else if (!strcmp(word, "root"))
      walk_root(&walk, request);
    else
      request->broken = true;
  }
  free(walk.avoided.ids);
  free(walk.wanted.ids);
  if (walk.abandoned) request->broken = true;
  if (!request->broken) return send_message(&walk.reply);
  free(walk.reply.data);
  send_failure(FAILED_OTHER, "read the request", "walk", EINVAL);
}
