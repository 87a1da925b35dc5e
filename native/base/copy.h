// Making one regular file like another.
#pragma once
#include "base/system.h"

// Holes stay holes.
bool copy_content(int source, int target);
bool same_content(int one, int other);
// The group, mode, ACL, the user's extended attributes and file flags, and the times. What the source lacks, the target
// loses.
bool copy_attributes(int source, int target);
