// A file with a secret's name may have arrived where Landlock allows everything. Only the broker can find that out.
#pragma once
#include <stdbool.h>

// Whether the path's last name may be a secret's. It errs towards yes, which costs only a trip to the broker.
bool looks_secret(const char *path);
