/* What the dynamic loader has loaded: the executable and its shared libraries. Any thread may call.
 * These take the loader's locks, so the caller holds none of Lighter's. */
#pragma once
#include <link.h>

#include "base/range_map.h"

struct lt_object {
  uint64_t identity; /* a hash of its name and address; 0 for nothing */
  struct lt_range memory;
  struct lt_range constants; /* the start of its memory, up to the first byte that it can write */
  bool is_shared;            /* rather than the executable */

  uintptr_t base;        /* what the loader has added to its addresses */
  ElfW(Dyn) * dynamic;   /* its dynamic section, or null */
  struct lt_range relro; /* writable only until it has been relocated */
};

struct lt_object lt_object_at(const void *address);

/* Whether the object with that identity is still at the address. It first waits for any dlclose
 * that another thread is in. */
bool lt_object_remains(const void *address, uint64_t identity);

/* Calls `visit` for each object whose file name starts with `prefix`. No object is loaded or
 * unloaded meanwhile, so `visit` must not call the loader. */
void lt_object_visit_named(const char *prefix,
                           void (*visit)(const struct lt_object *object, void *data), void *data);

/* An object's destructor functions, which run from the last to the first. */
struct lt_destructors {
  void (*const *functions)(void);
  size_t count;
  void (*fini)(void); /* DT_FINI, which runs after those, or null. NVIDIA's driver has only this. */
};

/* Keeps the loader from running the object's destructors, and returns them. There are none if they
 * have been taken already or cannot be. Only for an object that is never unloaded. */
struct lt_destructors lt_object_take_destructors(const struct lt_object *object);

/* Has the loader call `function` in place of the first of the object's destructors to run, and sets
 * *replaced to that one. Does nothing if it cannot. Only for an object that is never unloaded. */
void lt_object_replace_first_destructor(const struct lt_object *object, void (*function)(void),
                                        void (**replaced)(void));

/* Returns the name of a library that the object is linked with and that starts with `prefix`, or
 * null. */
const char *lt_object_dependency(const struct lt_object *object, const char *prefix);

/* Returns the definition that the object's own uses of the symbol lead to, or null. */
const void *lt_object_resolve(const struct lt_object *object, const char *name);

/* Makes the object's calls of the named function go to another, if they pass through its global
 * offset table. Calls into other objects always do. */
void lt_object_redirect_calls(const struct lt_object *object, const char *name,
                              void (*function)(void));
