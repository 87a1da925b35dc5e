// The calls that the filter refuses whatever their paths. They come to the broker only to be named.
#pragma once
#include "broker/call.h"

// The filter's error for this call, with a denial. UNDECIDED if the filter has left the call to a handler.
Answer name_filter_refusal(const Call *call);
// glibc asks about an interface through any socket that it can get: for Unix datagrams, or else for UDP.
bool wants_any_socket(const Call *call);
