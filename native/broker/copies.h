// Where a rename fails with EXDEV, `mv` copies and then removes the source. The copy is new, but it is all that is left
// of the user's file, so the clean-up must keep it like the file itself.
#pragma once
#include "broker/resolve.h"

// After such a rename of `from` to `to`.
void expect_copy(const Entry *from, const Entry *to);
// Records the expected copies that have appeared. Call before each trapped call: `mv` sets a copy's times or mode.
void notice_copies(void);
bool expects_copies(void);
