/* Finds a kernel's entry from the address that stands for its region. */
#pragma once
#include "omp/program/library.h"

/* Returns null if no library that has been added has that region. Any thread may call, and it takes
 * no lock. */
LT_API const struct omp_entry *lt_omp_region_find(const void *region);

/* The caller holds the registry's lock. Two libraries may have the same region, from an inline
 * function, and then the first one's is used. A failure adds none of the library's regions. */
lt_status lt_omp_regions_add(const struct omp_library *library);
void lt_omp_regions_remove(const struct omp_library *library);
