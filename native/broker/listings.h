// Landlock's right to list a directory holds for all that is beneath it. So above a place whose names are private the
// command has no such right, and the broker opens directories for it.
#pragma once
#include "broker/resolve.h"

// Whether the entry is such a directory, outside those places. Pins it.
bool is_listed_by_broker(const Plan *plan, Entry *entry);
// Records a denial if Landlock is going to refuse the listing of this directory.
void name_refused_listing(const Plan *plan, Entry *entry, int flags);
