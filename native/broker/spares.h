// Putting spare inodes to use, and taking them back.
#pragma once
#include "broker/judge.h"

// Makes the entry a directory by moving a spare there. False if none fits, and nothing was done.
bool place_spare_directory(const Entry *entry, const Verdict *verdict, mode_t mode);
// Removes the entry by moving it back to its pool. False if it is no empty spare, and nothing was done.
bool park_spare_directory(const Entry *entry);
// Keeps a spare that got attributes from passing them on.
void spoil_spare(const FileInfo *info);
// Replaces the entry with a copy in a spare file. False if there is none to be had.
bool copy_into_spare(Entry *entry, const Verdict *verdict);
