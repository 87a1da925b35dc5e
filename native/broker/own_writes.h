// What the run itself puts under a secret's name is no secret. The user may fill that file in later, so the broker
// keeps a digest of what it held when the run closed it.
// It does the same for a file of settings beside a hole.
#pragma once
#include <poll.h>

#include "broker/resolve.h"
#include "survey/names.h"

// A digest covers a file's size and this much of its start. src/core/helper/digest.ts computes the same.
enum { DIGEST_LIMIT = 1 << 20 };

// 0 unless the name is one that secrets have, or the run has linked the file to such a name. Else that name's flags.
// `info` may be NULL.
unsigned secret_flags(const char *name, const FileInfo *info);
// Says that the run has linked these two names, and so may reach a later secret by an ordinary one.
void note_linked_names(const Entry *from, const char *to);
bool any_secret_name_is_linked(void);

// 0 if the file cannot be read.
uint64_t digest_of(const Entry *entry);
// The run may have the file for as long as it holds this.
void clear_content(FileId file, uint64_t digest);
// The file holds what the run put there.
void take_as_own(int fd);
// For a descriptor that the run is about to get. False, with errno, if its closing cannot be watched for.
bool watch_writer(int fd);

// For the broker's loop: what to poll, and the work that has to come before the next call.
struct pollfd writers_source(void);
void notice_closed_writers(void);
