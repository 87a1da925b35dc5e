#include "broker/marking.h"

#include <sys/mman.h>

#include "broker/copies.h"
#include "broker/own_writes.h"
#include "broker/programs.h"
#include "broker/vetted.h"
#include "preload/marking.h"
#include "state/journal.h"
#include "state/record.h"

static unsigned char *marking;
static bool records_all;

void open_marking(const Plan *plan) {
  records_all = !plan->record_skips_stores;
  CLOSED_ON_RETURN int library = plan->preload ? open_exact(AT_FDCWD, plan->preload, O_RDWR) : -1;
  unsigned char *header = mmap(NULL, MARKING_OFFSET + 1, PROT_READ | PROT_WRITE, MAP_SHARED, library, 0);
  if (header != MAP_FAILED) marking = header + MARKING_OFFSET;
  update_marking();
}

static unsigned char calls_to_mark(void) {
  if (is_change_unsettled() || expects_copies()) return 0;
  unsigned char reads = MARKS_READS | (any_secret_name_is_linked() ? 0 : MARKS_LINKED_READS);
  // probe recorded-calls-unmarked: remove
  if (is_recording() && records_all) return reads;
  // probe lent-program-watched: 0
  // probe linked-write-unmarked: 0
  unsigned char only_in_stores = is_recording() && !records_all ? MARKS_FILES_IN_STORES : 0;
  unsigned char usual = reads | MARKS_NAMES | only_in_stores;
  // probe lent-program-watched: remove
  if (any_spare_file_is_lent()) return usual;
  return usual | MARKS_WRITES | (renames_change_births() ? 0 : MARKS_MOVES);
}

void update_marking(void) {
  // A store makes the page dirty, and may wait for the disk.
  if (marking && *marking != calls_to_mark()) *marking = calls_to_mark();
}
