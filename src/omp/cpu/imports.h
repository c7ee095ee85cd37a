/* The OpenMP routines that code on the CPU device gets from Lighter, because libomp's would answer
 * for the host. */
#pragma once
#include "image/symbols.h"
#include "omp/cpu/calls.h"

struct omp_imports {
  struct lt_import list[80]; /* as lt_program_load takes it */
  size_t count;
  struct omp_image_calls calls;
  bool needs_libomp; /* some of the functions call lt_libomp_routines */
};

/* Lists those that a CPU image imports. One that is compressed, has yet to be compiled, or
 * `is_linked` to the code of other images, is taken to import everything, which only costs time. */
void lt_omp_imports_list(const struct lt_image *image, unsigned device_number, bool is_linked,
                         struct omp_imports *out);

/* Called once the image is loaded. Finds libomp's routines, since a launch may come while another
 * thread holds the dynamic loader. Returns the calls to launch its kernels with. */
struct omp_image_calls lt_omp_imports_prepare(const struct omp_imports *imports);
