/* An executable or shared library that has device code. The registry owns it, and calls these with
 * its lock held or before other threads can see the library. */
#pragma once
#include "base/process/object.h"
#include "core/device/device.h"
#include "mapping/table.h"
#include "omp/common/abi.h"

enum omp_entry_kind {
  OMP_KERNEL,
  OMP_VARIABLE,
  OMP_INDIRECT_FUNCTION,
  OMP_VIRTUAL_TABLE,
  OMP_HOST_FUNCTION
};

struct omp_entry {
  void *host; /* for a kernel, the address that stands for its region */
  const char *name;
  size_t size;
  enum omp_entry_kind kind;
  bool is_link; /* the pointer to a `link` variable, which is present only while it is mapped */
  struct omp_library *library;

  /* For globals.c, of a variable that another library defines too. */
  bool is_duplicate;
  atomic_bool has_known_access, is_constant;
  struct omp_entry *next_duplicate;
};

struct omp_library {
  const struct tgt_descriptor *descriptor;
  struct lt_object object;

  /* From lt_omp_library_read. Names and image bytes stay in the library's own memory. */
  struct omp_entry *entries;
  size_t entry_count;
  bool has_variables;
  uint32_t requirements;
  struct lt_bundle bundle;
  struct lt_text unreadable; /* a line for each image that is damaged */

  struct lt_map_library map;              /* from lt_omp_globals_init */
  _Atomic(struct omp_entry *) duplicates; /* a list that only grows */

  /* By device number; null where nothing fits. Set before any construct can use that device. */
  _Atomic(struct omp_module *) modules[LT_MAX_DEVICES];

  /* The registry's. */
  struct lt_list link;
  uint64_t serial;
  bool is_read, is_unregistered, is_gone, has_warned;
  unsigned devices_considered;
};

/* Fills in the entries and images. A damaged image is no failure: it is noted in `unreadable`.
 * After a failure, what was read stays for lt_omp_library_free. It calls nothing outside Lighter
 * but malloc. */
lt_status lt_omp_library_read(struct omp_library *library);
void lt_omp_library_free(struct omp_library *library);

/* With unified shared memory, device code reaches each variable through a pointer to the host's.
 * Returns whether the entry is such a pointer. */
bool lt_omp_entry_points_to_host(const struct omp_entry *entry);

/* For LIGHTER_WARMUP: starts opening the default device in the background. It needs no lock. */
void lt_omp_library_warm_up(const struct tgt_descriptor *descriptor);

/* Returns the image that fits the device best. If none does, or the device lacks what the library
 * requires, returns null after appending the reason to `why`, which may be null. */
const struct lt_image *lt_omp_library_image(const struct omp_library *library,
                                            const struct lt_device *device, struct lt_text *why);
