// A store is a directory that a tool fills with many files, none of them the run's own writing.
#pragma once

#include <stdbool.h>

// Goes by the path as it is spelt, so it is only a hint.
bool is_in_store(const char *path);
