// The library's dealings with the dynamic loader.
#pragma once

// The function that a program would call without this library, or NULL if that is libc's own.
void *other_than_libc(const char *name);
// gcc's AddressSanitizer ends a program in which its runtime is not the first library with a name.
void give_way_to_sanitizer(void);
