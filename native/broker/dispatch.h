// Gives each trapped call to its handler.
#pragma once
#include "broker/call.h"

// Answers the call, unless it has to wait. Then it is served again once the supervisor has replied.
void serve_call(const Call *call);
