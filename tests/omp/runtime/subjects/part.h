/* The interface of `part`, a shared library with device code. If PART_OFFLOADS is set, its
 * constructor and destructor offload. PART_WAITS_FOR makes its constructor wait for another
 * thread that offloads: "thread", "team", "nowait" or "race". */
#pragma once
#include <dlfcn.h>

#include "subject.h"

/* Each library defines this weakly, like a C++ inline variable, and the program's definition
 * wins. */
extern int part_setting;

struct part {
  /* Counts calls in a device variable. Returns the count, from 1, or 0 if the host ran the
   * region. */
  int (*count)(int device);
  /* These map the value on the default device, double it there, and copy it back. */
  void (*keep)(int *value), (*twice)(int *value), (*fetch)(int *value);
  /* Sends `part_setting` to the default device, and returns the value that a region sees there. */
  int (*send_setting)(void);
  /* Maps one of the library's variables and never unmaps it. Returns whether it was present. */
  int (*leave_mapped)(void);
  /* Adds to `part_setting` in a region, and returns the sum. */
  int (*add_to_setting)(int amount);
  /* Sets a function for the library's destructor to call, before the library unregisters. */
  void (*call_when_closed)(void (*function)(void));
};

static inline const struct part *part_open(const char *path, void **handle) {
  *handle = dlopen(path, RTLD_NOW);
  if (!*handle)
    fprintf(stderr, "%s\n", dlerror());
  CHECK(*handle);
  const struct part *part = dlsym(*handle, "part");
  CHECK(part);
  return part;
}

static inline void part_close(const char *path, void *handle) {
  CHECK(!dlclose(handle));
  CHECK(!dlopen(path, RTLD_NOW | RTLD_NOLOAD));
}
