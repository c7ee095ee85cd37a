/* What the dynamic loader has at an address: an executable, a shared library, or nothing. Any
 * thread may call. These take the loader's locks, so the caller holds none of Lighter's. */
#pragma once
#include "base/range_map.h"

struct omp_object {
  uint64_t identity; /* a hash of its name and address; 0 for nothing */
  struct lt_range memory;
  struct lt_range constants; /* the start of its memory, up to the first byte that it can write */
  bool is_shared;            /* rather than the executable */
};

struct omp_object lt_omp_object_at(const void *address);

/* Returns the major version of the libomptarget that the object was linked with, which is that of
 * its compiler. If it names none, the first object that does answers for it. */
unsigned lt_omp_object_llvm_version(const void *address);

/* Whether the object with that identity is still at the address. It first waits for any dlclose
 * that another thread is in. */
bool lt_omp_object_remains(const void *address, uint64_t identity);
