/* Calls a mapper for each element of a Fortran array whose elements are not as far apart as the
 * mapper's type is long: those of a polymorphic array, or of a section. */
#include <stdlib.h>

#include "device/fortran_descriptor.h"
#include "omp/common/exports.h"
#include "omp/llvm/map_types.h"

static size_t greatest_common_divisor(size_t a, size_t b) {
  return b ? greatest_common_divisor(b, a % b) : a;
}

/* A section is mapped with its gaps. Each stride is a multiple of the size of the whole array's
 * elements, so stepping by their greatest common divisor reaches only real objects, and misses none
 * of the section's. */
static size_t distance_between_objects(const struct lt_array *array) {
  size_t distance = 0;
  for (unsigned i = 0; i < array->rank; i++)
    distance = greatest_common_divisor(distance, (size_t)labs(array->dimensions[i].stride));
  return distance ? distance : array->element_size;
}

/* `base` is the descriptor, whose first member points to the data. */
void lt_omp_map_elements(void *handle, void *base, void *begin, int64_t size, int64_t type,
                         const char *name, tgt_mapper mapper, int64_t type_size) {
  if (!(type & TGT_MAP_POINTEE)) {
    mapper(handle, base, begin, size, type, name);
    return;
  }
  lt_omp_push_mapper_component(handle, base, begin, size, type, name);
  for (int64_t at = 0; begin && at + type_size <= size;
       at += (int64_t)distance_between_objects(base))
    mapper(handle, (char *)begin + at, (char *)begin + at, type_size, type & ~TGT_MAP_POINTEE,
           name);
}
