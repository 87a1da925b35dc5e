// The run's directories are removed after the report is made, so the report has to be told beforehand.
#pragma once

// Notes where each will be kept, if the run has moved an older file into it.
void note_kept_in_claims(void);
