/* Checks the memory that a routine is given. Any thread may call, with no table's lock held. */
#pragma once
#include "omp/common/device.h"

/* `first` is `base` plus the routine's offset, and `device` is null for the host. `role` is what a
 * message calls the range. Memory that Lighter does not know passes. */
lt_status lt_omp_check_range(struct omp_device *device, const void *base, const char *first,
                             size_t size, const char *role);
