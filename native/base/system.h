// Small wrappers around system calls, and the headers that every file needs.
#pragma once
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/abi.h"

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define CLOSED_ON_RETURN __attribute__((cleanup(close_fd)))

// Closes *fd if it is open, and leaves errno alone.
void close_fd(int *fd);
// Closes every descriptor from 3 up but those listed.
void close_all_but(const int *kept, size_t count);
// Opens a path, none of whose components may be a symbolic link.
int open_exact(int directory, const char *path, int flags);
// Reads the start of a file as a string; -1 on failure.
ssize_t read_text(int directory, const char *path, char *text, size_t size);
// The number after `label` in such a text, or -1.
long long number_after(const char *text, const char *label, int base);
// Like snprintf, but false with ENAMETOOLONG if the text does not fit.
__attribute__((format(printf, 3, 4))) bool format(char *text, size_t size, const char *pattern, ...);
// For canonical paths: whether `path` is `directory`, or lies beneath it. `directory` is not "/".
bool lies_within(const char *path, const char *directory);
// FNV-1a, continued from `hash`.
uint64_t hash_bytes(uint64_t hash, const void *bytes, size_t size);
uint64_t hash_text(uint64_t hash, const char *text);
#define EMPTY_HASH 0xcbf29ce484222325ULL
// Makes room for one more element, zeroed, at index `count`. Ends the process when memory runs out.
void *grow(void *array, size_t count, size_t element);
void *allocate(size_t size);
int64_t now_ms(void);
// Closes a standard stream, and keeps its number from being reused.
void release_stream(int fd);
