// A timer that interrupts blocking calls with EINTR, for those that have no time limit of their own.
#pragma once

void start_ticks(int milliseconds);
// Leaves errno alone.
void stop_ticks(void);
