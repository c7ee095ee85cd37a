/* Lists the functions that the CPU backend binds to an image's imports when it loads the image. */
#include "omp/cpu/imports.h"

#include <string.h>

#include "omp/cpu/cancellation.h"
#include "omp/cpu/league.h"
#include "omp/cpu/parallel.h"

/* omp_get_device_num has no argument, and runs on any of libomp's threads. So the only way to know
 * the answer is to give each image a function that returns its device's number. */
/* clang-format off */
#define SIXTEEN(X, n) \
  X(n##0) X(n##1) X(n##2) X(n##3) X(n##4) X(n##5) X(n##6) X(n##7) \
  X(n##8) X(n##9) X(n##a) X(n##b) X(n##c) X(n##d) X(n##e) X(n##f)
#define EACH_NUMBER(X) \
  SIXTEEN(X, 0x0) SIXTEEN(X, 0x1) SIXTEEN(X, 0x2) SIXTEEN(X, 0x3) \
  SIXTEEN(X, 0x4) SIXTEEN(X, 0x5) SIXTEEN(X, 0x6) SIXTEEN(X, 0x7) \
  SIXTEEN(X, 0x8) SIXTEEN(X, 0x9) SIXTEEN(X, 0xa) SIXTEEN(X, 0xb) \
  SIXTEEN(X, 0xc) SIXTEEN(X, 0xd) SIXTEEN(X, 0xe) SIXTEEN(X, 0xf)
/* clang-format on */
_Static_assert(LT_MAX_DEVICES == 0x100, "each device number needs a function");

#define DEFINE(number) \
  static int return_##number(void) { return number; }
EACH_NUMBER(DEFINE)

/* A switch, since a table of addresses would have to be relocated whenever Lighter is loaded. */
static int (*function_returning(unsigned number))(void) {
#define CASE(number) \
  case number:       \
    return return_##number;
  switch (number) {
    EACH_NUMBER(CASE)
  default:
    return NULL;
  }
}

static void add(struct omp_imports *imports, const char *name, void (*function)(void)) {
  imports->list[imports->count++] = (struct lt_import){name, function};
}

#define ADD(imports, name, function) add(imports, name, (void (*)(void))(function))

/* Fortran that declares a routine itself, without omp_lib, calls it with an underscore. */
#define ADD_QUERY(imports, name, function) \
  (ADD(imports, name, function), ADD(imports, name "_", function))

struct omp_imports lt_omp_imports_for(unsigned device_number) {
  struct omp_imports imports = {0};
  ADD_QUERY(&imports, "omp_get_device_num", function_returning(device_number));
  ADD_QUERY(&imports, "omp_is_initial_device", function_returning(false));
  return imports;
}

/* A compressed image is taken to mention everything. That does no harm, since outside flang's
 * kernels each routine only calls libomp's. */
static bool mentions(const struct lt_image *image, const char *name) {
  return image->compression != LT_COMPRESSION_NONE ||
         memmem(image->bytes, image->size, name, strlen(name));
}

void lt_omp_imports_add_fortran(struct omp_imports *imports, const struct lt_image *image) {
  if (!(mentions(image, "_kernel_environment") || mentions(image, "__kmpc_parallel_60")))
    return;
  ADD_QUERY(imports, "omp_get_team_num", lt_omp_team_get_team_num);
  ADD_QUERY(imports, "omp_get_num_teams", lt_omp_team_get_num_teams);
  ADD_QUERY(imports, "omp_get_thread_limit", lt_omp_team_get_thread_limit);
  ADD_QUERY(imports, "omp_get_level", lt_omp_team_get_level);
  ADD_QUERY(imports, "omp_get_active_level", lt_omp_team_get_active_level);
  ADD_QUERY(imports, "omp_in_parallel", lt_omp_team_in_parallel);
  ADD_QUERY(imports, "omp_get_max_active_levels", lt_omp_team_get_max_active_levels);
  ADD(imports, "omp_set_max_active_levels", lt_omp_team_set_max_active_levels);
  ADD(imports, "omp_get_ancestor_thread_num", lt_omp_team_get_ancestor_thread_num);
  ADD(imports, "omp_get_team_size", lt_omp_team_get_team_size);
  ADD(imports, "__kmpc_barrier", lt_omp_cancellable_barrier);
  ADD(imports, "__kmpc_copyprivate", lt_omp_cancellable_copyprivate);
  ADD(imports, "__kmpc_reduce", lt_omp_cancellable_reduce);
  ADD(imports, "__kmpc_reduce_nowait", lt_omp_cancellable_reduce_nowait);
  ADD(imports, "__kmpc_end_reduce", lt_omp_team_end_reduce);
  ADD(imports, "__kmpc_end_reduce_nowait", lt_omp_team_end_reduce_nowait);
  ADD(imports, "__kmpc_ordered", lt_omp_ordered);
  ADD(imports, "__kmpc_end_ordered", lt_omp_end_ordered);
}
