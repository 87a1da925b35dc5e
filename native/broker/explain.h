// What a run would be allowed at each of some paths, by the code that decides during the run. Changes nothing on disk.
#pragma once
#include "base/wire.h"

// The request holds records `path`, then a record `plan` and that plan. Paths are canonical. One that ends in a slash
// stands for a new file with an ordinary name in that directory.
void answer_judge(Message *request);
