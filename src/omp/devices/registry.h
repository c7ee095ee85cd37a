/* The libraries that have registered, and the devices that their images fit. These are the Register
 * and Select stages of docs/architecture.md. Any thread may call, with no lock held. Running out of
 * memory here stops the program. */
#pragma once
#include "omp/common/device.h"
#include "omp/program/library.h"

/* Private, and here only so that the check below is two loads. */
extern atomic_uint lt_omp_registry_changes, lt_omp_registry_changes_seen;
void lt_omp_registry_refresh(void);

/* Catches up with libraries that came or went: reads new ones, starts the platforms that their
 * images could fit, and numbers the devices that they do fit. */
static inline void lt_omp_registry_update(void) {
  if (LT_UNLIKELY(atomic_load(&lt_omp_registry_changes) !=
                  atomic_load(&lt_omp_registry_changes_seen)))
    lt_omp_registry_refresh();
}

/* Calls `visit` for each library that has been read. The registry's lock is held meanwhile. */
void lt_omp_registry_visit(void (*visit)(struct omp_library *library, void *data), void *data);
