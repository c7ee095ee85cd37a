/* The OpenMP routines that code on the CPU device gets from Lighter, because libomp's would answer
 * for the host. */
#pragma once
#include "image/symbols.h"

struct omp_imports {
  struct lt_import list[32]; /* as lt_program_load takes it */
  size_t count;
};

struct omp_imports lt_omp_imports_for(unsigned device_number);

/* Adds the routines of cancellation.h, league.h and parallel.h to those for a CPU image, if it may
 * have kernels that need them. Any other image keeps libomp's. */
void lt_omp_imports_add_fortran(struct omp_imports *imports, const struct lt_image *image);
