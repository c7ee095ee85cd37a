/* Routines that code on the CPU device gets from Lighter, as libomp answers for the host. */
#pragma once
#include "image/symbols.h"

struct omp_imports {
  struct lt_import list[32]; /* as lt_program_load takes it */
  size_t count;
};

struct omp_imports lt_omp_imports_for(unsigned device_number);

/* Adds what flang's kernels need. An image that has no code of flang's keeps libomp's own. */
void lt_omp_imports_add_fortran(struct omp_imports *imports, const struct lt_image *image);
