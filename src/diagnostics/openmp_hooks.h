/* The table through which the OpenMP front end and the mapping engine call the diagnostics. Its
 * type is defined in omp/tools/events.h, which only openmp_hooks.c needs. */
#pragma once

extern const struct omp_diagnostics lt_openmp_hooks;
