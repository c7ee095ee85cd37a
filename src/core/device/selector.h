/* Parses and evaluates LIGHTER_DEVICES, which says which devices are offered and in what order. The
 * functions keep no state, so any thread may call. */
#pragma once
#include "base/settings.h"
#include "core/vendors.h"

enum { LT_MAX_SELECTOR_TERMS = 128, LT_EVERY_DEVICE = -1, LT_DEVICE_BY_RANK = -2 };

struct lt_selector_term {
  unsigned platform; /* an index for lt_vendor_at */
  int device;        /* an index, LT_EVERY_DEVICE or LT_DEVICE_BY_RANK */
  bool excludes;
};

/* Devices come in the order of the terms that include them, unless any term excludes them. */
struct lt_selector {
  struct lt_selector_term terms[2 * LT_MAX_SELECTOR_TERMS]; /* the user's, then the defaults */
  size_t count;
  unsigned rank;            /* the process's MPI rank on its node */
  bool includes_by_default; /* the text had no including term */
};

/* If no term includes a device, as when `text` is null, every platform is included in the default
 * order. On failure *out is unchanged. */
LT_API lt_status lt_selector_parse(const char *text, unsigned rank, struct lt_selector *out);

/* Whether any device of the platform could be admitted, which is known without starting it. */
LT_API bool lt_selector_admits_platform(const struct lt_selector *selector, unsigned platform);

/* Returns the first term that includes the device, which fixes its place in the order, or null if
 * the device is left out. `count` is the number of devices that the platform has. */
LT_API const struct lt_selector_term *lt_selector_find_term(const struct lt_selector *selector,
                                                            unsigned platform, unsigned device,
                                                            unsigned count);
