// The requests that read the disk and the kernel for the supervisor.
#pragma once
#include "base/wire.h"

// Sends what this kernel offers: Landlock's ABI, a seccomp listener, pidfd_getfd.
void send_features(void);
// Walks trees and answers with (kind, path, flags, mode, device, inode, links) for each find, and "end" for each tree.
void answer_walk(Message *request);
// Answers, for each directory, with (name, is a directory, device, inode) for each entry and then an empty field.
void answer_list(Message *request);
// Answers with the stamp of each directory in a tree, and with how much the tree holds.
void answer_stamp(Message *request);
// Answers with the flags of each given name that matches a pattern.
void answer_flags(Message *request);
