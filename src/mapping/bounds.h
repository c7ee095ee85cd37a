/* Checks the memory that the program passes to a routine such as omp_target_memcpy. */
#pragma once
#include "mapping/device.h"

/* Fails if the range runs out of its allocation, or is on another device. Memory that Lighter does
 * not know passes. `first` is `base` plus the routine's offset, `device` is null for the host, and
 * `role` is what a message calls the range. Any thread may call, with no table's lock held. */
lt_status lt_map_check_bounds(struct lt_map_device *device, const void *base, const char *first,
                              size_t size, const char *role);
