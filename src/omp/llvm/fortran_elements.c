/* Calls a mapper for each element of a Fortran array whose elements are not as far apart as the
 * mapper's type is long: those of a polymorphic array, or of a section. Also maps the allocatable
 * components that the dynamic type of a polymorphic variable adds, of which no mapper knows. */
#include <stdlib.h>

#include "device/fortran_types.h"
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

/* What all components of one item share. `type` is the map type of data that a descriptor points
 * to. */
struct deep_map {
  void *handle;
  int64_t type;
};

/* Returns the table of the elements' type, or null if that is an intrinsic one. */
static const struct type *dynamic_type(const struct lt_array *array) {
  enum { HAS_TYPE = 1 };
  return array->extra & HAS_TYPE ? *type_in(array) : NULL;
}

static void map_components(const struct deep_map *map, char *object, const struct type *type,
                           size_t skipped);

/* The device needs the descriptor even if the data is not copied to it. */
static void map_allocatable(const struct deep_map *map, const struct component *part,
                            struct lt_array *array) {
  size_t size = descriptor_size(part) + (part->category == DERIVED ? sizeof(void *) : 0);
  lt_omp_push_mapper_component(map->handle, array, array, (int64_t)size,
                               (map->type & ~(TGT_MAP_POINTEE | TGT_MAP_FROM)) | TGT_MAP_TO, NULL);
  if (!array->base)
    return;
  size_t count = 1;
  for (unsigned i = 0; i < array->rank; i++)
    count *= (size_t)array->dimensions[i].extent;
  lt_omp_push_mapper_component(map->handle, array, array->base,
                               (int64_t)(count * array->element_size), map->type, NULL);
  for (size_t i = 0; dynamic_type(array) && i < count; i++)
    map_components(map, array->base + i * array->element_size, dynamic_type(array), 0);
}

/* Maps the object's allocatables, at any depth, but for those in its first `skipped` bytes. */
static void map_components(const struct deep_map *map, char *object, const struct type *type,
                           size_t skipped) {
  for (const struct component *part = type->components.items; part != end_of_components(type);
       part++) {
    if (part->genre == ALLOCATABLE && part->offset >= skipped)
      map_allocatable(map, part, (struct lt_array *)(object + part->offset));
    if (part->genre != DATA || part->category != DERIVED || !part->type.items)
      continue;
    for (size_t i = 0; i < element_count(part); i++) {
      size_t offset = part->offset + i * part->type.items->size;
      map_components(map, object + offset, part->type.items,
                     skipped > offset ? skipped - offset : 0);
    }
  }
}

/* `base` is the descriptor, whose first member points to the data. `mapper` is null if the declared
 * type needs none. */
void lt_omp_map_elements(void *handle, void *base, void *begin, int64_t size, int64_t type,
                         const char *name, tgt_mapper mapper, int64_t type_size) {
  if (!type_size) /* flang's mapper for a type with no components would divide by 0 */
    mapper = NULL;
  if (!(type & TGT_MAP_POINTEE)) {
    (mapper ? mapper : lt_omp_push_mapper_component)(handle, base, begin, size, type, name);
    return;
  }
  lt_omp_push_mapper_component(handle, base, begin, size, type, name);
  const struct lt_array *array = base;
  const struct type *extended =
      (int64_t)array->element_size > type_size ? dynamic_type(array) : NULL;
  if (!begin || !array->element_size || !(mapper || extended))
    return;
  struct deep_map map = {handle, type & (TGT_MAP_TO | TGT_MAP_FROM | TGT_MAP_POINTEE)};
  for (int64_t at = 0; at < size && at + type_size <= size;
       at += (int64_t)distance_between_objects(array)) {
    char *object = (char *)begin + at;
    if (mapper)
      mapper(handle, object, object, type_size, type & ~TGT_MAP_POINTEE, name);
    if (extended)
      map_components(&map, object, extended, (size_t)type_size);
  }
}
