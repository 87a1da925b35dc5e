#include "plan/holes.h"

#include "plan/marks.h"

enum { BUCKETS = 1024 };

// Paths are known by a hash of their folded form. A collision can only close more.
typedef struct Known {
  struct Known *next;
  uint64_t hash;
  const Hole *hole, *beneath;
  const char *lifted;
  bool above_secret;
} Known;

static Known *buckets[BUCKETS];

// What Unicode case folding turns into ASCII letters.
static const char *const FOLDS[][2] = {
    {"\u212a", "k"},  {"\u017f", "s"},   {"\u00df", "ss"},  {"\u1e9e", "ss"}, {"\ufb00", "ff"}, {"\ufb01", "fi"},
    {"\ufb02", "fl"}, {"\ufb03", "ffi"}, {"\ufb04", "ffl"}, {"\ufb05", "st"}, {"\ufb06", "st"},
};

// Some case-folding file systems ignore invisible characters. These are the blocks that hold them.
static size_t invisible_length(const char *text) {
  static const char *const PREFIXES[] = {"\xe2\x80", "\xe2\x81", "\xef\xb8", "\xef\xbb", "\xe1\xa0"};
  if (!strncmp(text, "\u00ad", 2) || !strncmp(text, "\u034f", 2)) return 2;
  for (size_t i = 0; i < COUNT(PREFIXES); i++)
    if (!strncmp(text, PREFIXES[i], 2) && text[2] & 0x80) return 3;
  return 0;
}

static uint64_t mix(uint64_t hash, unsigned char byte) {
  return (hash ^ (byte >= 'A' && byte <= 'Z' ? byte + 32 : byte)) * 0x100000001b3ULL;
}

static const char *hash_character(const char *text, uint64_t *hash) {
  if (*text & 0x80) {
    for (size_t i = 0; i < COUNT(FOLDS); i++) {
      if (strncmp(text, FOLDS[i][0], strlen(FOLDS[i][0]))) continue;
      for (const char *letter = FOLDS[i][1]; *letter; letter++) *hash = mix(*hash, *letter);
      return text + strlen(FOLDS[i][0]);
    }
    if (invisible_length(text)) return text + invisible_length(text);
  }
  *hash = mix(*hash, *text);
  return text + 1;
}

static const char *hash_component(const char *text, uint64_t *hash) {
  do text = hash_character(text, hash);
  while (*text && *text != '/');
  return text;
}

static Known *add_known(uint64_t hash) {
  Known *known = allocate(sizeof *known);
  *known = (Known){.next = buckets[hash % BUCKETS], .hash = hash};
  return buckets[hash % BUCKETS] = known;
}

static void add_way(uint64_t hash, const Hole *leads_to) {
  Known *known = buckets[hash % BUCKETS];
  while (known && !(known->hash == hash && known->beneath)) known = known->next;
  if (!known) {
    known = add_known(hash);
    known->beneath = leads_to;
  }
  known->above_secret |= leads_to->kind == HOLE_SECRET && strcmp(leads_to->rule, CONTENT_RULE);
}

static Known *add_path(const char *path, const Hole *leads_to) {
  uint64_t hash = EMPTY_HASH;
  while (*(path = hash_component(path, &hash)))
    if (leads_to) add_way(hash, leads_to);
  return add_known(hash);
}

const Hole *stricter_hole(const Hole *one, const Hole *other) {
  return !one || (other && other->kind > one->kind) ? other : one;
}

void index_holes(const Plan *plan) {
  EACH(hole, plan->holes) {
    add_path(hole->path, hole->in_tree ? hole : NULL)->hole = hole;
    FileInfo info;
    if (!hole->exists || !inspect(AT_FDCWD, hole->path, &info)) continue;
    Mark *mark = edit_mark(info.id);
    mark->hole = stricter_hole(mark->hole, hole);
  }
  EACH(path, plan->lifted) add_path(*path, NULL)->lifted = *path;
  // probe renamed-directory-stays: remove
  mark_ways(plan);
}

static bool applies(const Hole *hole, const char *path, size_t length) {
  return hole && (hole->in_tree || (!strncmp(hole->path, path, length) && !hole->path[length]));
}

PathFacts look_up_path(const char *path) {
  PathFacts facts = {0};
  uint64_t hash = EMPTY_HASH;
  for (const char *end = path; *end;) {
    end = hash_component(end, &hash);
    for (const Known *known = buckets[hash % BUCKETS]; known; known = known->next) {
      if (known->hash != hash) continue;
      if (applies(known->hole, path, end - path)) facts.hole = stricter_hole(facts.hole, known->hole);
      if (!*end && known->beneath) facts.beneath = known->beneath;
      if (!*end && known->above_secret) facts.above_secret = true;
      if (!*end && known->lifted && !strcmp(known->lifted, path)) facts.lifted = true;
    }
  }
  return facts;
}
