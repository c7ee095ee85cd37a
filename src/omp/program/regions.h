/* Finds a kernel's entry from the address that stands for its region. */
#pragma once
#include "omp/program/library.h"

/* Takes no lock. Null if no library that has been added has that region. */
LT_API const struct omp_entry *lt_omp_region_find(const void *region);

/* One thread at a time may make these calls. Of two libraries with the same region, as an inline
 * function gives, either can run it. */
lt_status lt_omp_regions_add(const struct omp_library *library);
void lt_omp_regions_remove(const struct omp_library *library);
