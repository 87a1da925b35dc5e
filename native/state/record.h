// The run's record of its writes: a file outside the run's reach, to which the broker adds each change before it is
// made. It is advice, since a program can go past the broker. `src/core/helper/write-record.ts` has the format.
#pragma once
#include "plan/plan.h"

typedef enum {
  TOUCH_WRITE = 'w',
  TOUCH_METADATA = 'm',
  TOUCH_REMOVE = 'r',
  TOUCH_PLACE = 'p',
  // The path's last touch did not take place after all.
  TOUCH_WITHDRAWN = 'x',
} TouchKind;

typedef struct {
  char text[128];
} Stamp;
#define NO_STAMP ((Stamp){"-"})

// In the keeper, before the broker starts. Does nothing if the plan asks for no record.
bool open_write_record(const Plan *plan);
bool is_recording(void);
// Whether the path lies in one of the trees that the record is about.
bool is_recorded(const char *path);
// Of `name`, which is not followed; "" is the descriptor itself. NO_STAMP if there is no such file.
Stamp stamp_of(int directory, const char *name);
// `found` is what the path holds now. `placed` is what a move or a link brings there.
void record_touch(TouchKind kind, const char *path, Stamp found, Stamp placed);
// Whether the path's last touch is known to be of this kind.
bool was_last_touch(TouchKind kind, const char *path);
// A change goes unrecorded, so the record will never be whole.
void note_gap_in_record(void);
// Once no process of the run is left.
void end_write_record(void);
