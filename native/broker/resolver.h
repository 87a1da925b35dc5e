// While the network is closed, a resolver reads a stand-in for its settings, which sends its lookups to the supervisor.
#pragma once
#include "broker/call.h"

bool is_resolver_settings(const Call *call, const char *path, int flags);
Answer open_resolver_settings(const Call *call, int flags);
