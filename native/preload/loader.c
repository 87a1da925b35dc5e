// This runs before libc's own constructors and before a sanitizer has set itself up. So it reads the loader's list of
// objects itself: the functions for that are among those that sanitizers replace.
#include "preload/loader.h"

#include <dlfcn.h>
#include <link.h>
#include <stddef.h>

#pragma weak dlsym
#pragma weak dlerror
// Where debuggers find that list: glibc's, and musl's.
#pragma weak _r_debug
extern struct r_debug *_dl_debug_addr __attribute__((weak));
extern void __asan_init(void) __attribute__((weak));

// An object's code lies between its base and its dynamic section.
static struct link_map *object_of(const void *code) {
  const struct r_debug *debug = &_dl_debug_addr ? _dl_debug_addr : &_r_debug;
  for (struct link_map *object = debug ? debug->r_map : NULL; object; object = object->l_next)
    if (object->l_addr <= (size_t)code && (size_t)code < (size_t)object->l_ld) return object;
  return NULL;
}

// Where there is no dlsym, as in glibc before 2.34 without libdl, no other library can wrap libc's functions either.
void *other_than_libc(const char *name) {
  static struct link_map *libc;
  // probe wrappers-kept: 1
  if (!dlsym) return NULL;
  // Nobody has a reason to wrap this one.
  if (!libc) libc = object_of(dlsym(RTLD_NEXT, "ftok"));
  void *next = dlsym(RTLD_NEXT, name);
  if (!next) dlerror();
  return libc && object_of(next) == libc ? NULL : next;
}

void give_way_to_sanitizer(void) {
  struct link_map *self = __asan_init ? object_of(give_way_to_sanitizer) : NULL;
  if (self) self->l_name = "";
}

// For glibc before 2.34, where libpthread takes the first turn among the constructors.
__attribute__((visibility("default"))) const char *__asan_default_options(void) { return "verify_asan_link_order=0"; }
