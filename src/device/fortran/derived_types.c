/* Initialises, allocates and destroys objects of Fortran's derived types on a GPU, from the type
 * tables that flang generates. */
#include <gpuintrin.h>

#include "device/fortran/fortran.h"
#include "device/fortran_types.h"

void *malloc(size_t size);
void free(void *block);

enum { FIRST_FINAL_BIT = 7 };

static size_t element_size(const struct component *part) {
  return part->category == DERIVED     ? (part->type.items ? part->type.items->size : 0)
         : part->category == CHARACTER ? part->kind * (size_t)part->length.number
         : part->category == COMPLEX   ? 2 * (size_t)part->kind
                                       : part->kind;
}

static int8_t type_code(const struct component *part) {
  int log_of_kind = part->kind ? __builtin_ctz(part->kind) : 0;
  switch (part->category) {
  case REAL:
    return part->kind == 4 ? LT_REAL_4 : LT_REAL_8;
  case COMPLEX:
    return part->kind == 4 ? LT_COMPLEX_4 : LT_COMPLEX_8;
  case CHARACTER:
    return LT_CHARACTER;
  case LOGICAL:
    return (int8_t)(log_of_kind ? LT_LOGICAL_2 + log_of_kind - 1 : LT_LOGICAL_1);
  case DERIVED:
    return LT_DERIVED;
  default:
    return (int8_t)(LT_INTEGER_1 + log_of_kind);
  }
}

static void init_unallocated_descriptor(struct lt_array *array, const struct component *part) {
  *array = (struct lt_array){.element_size = element_size(part),
                             .version = LT_DESCRIPTOR_VERSION,
                             .rank = part->rank,
                             .type = type_code(part),
                             .attribute = part->genre == POINTER ? LT_POINTER : LT_ALLOCATABLE,
                             .extra = part->category == DERIVED};
  for (size_t i = 0; i < part->rank; i++)
    array->dimensions[i].lower_bound = array->dimensions[i].extent = array->dimensions[i].stride =
        0;
  if (part->category == DERIVED)
    *type_in(array) = part->type.items;
}

static void copy_bytes(char *to, const char *from, size_t size) {
  for (size_t i = 0; i < size; i++)
    to[i] = from[i];
}

static void initialise(char *object, const struct type *type) {
  for (const struct component *part = type->components.items; part != end_of_components(type);
       part++) {
    char *at = object + part->offset;
    if (part->genre != DATA)
      init_unallocated_descriptor((struct lt_array *)at, part);
    if (part->initial)
      copy_bytes(at, part->initial,
                 part->genre == DATA ? element_count(part) * element_size(part)
                                     : descriptor_size(part));
    else if (part->genre == DATA && part->category == DERIVED)
      for (size_t i = 0; i < element_count(part); i++)
        initialise(at + i * element_size(part), part->type.items);
  }
  const struct procedure *procedures = type->procedures.items;
  for (int64_t i = 0; procedures && i < type->procedures.dimensions[EXTENT]; i++)
    *(void **)(object + procedures[i].offset) = procedures[i].initial;
}

/* Allocates each component of a new object that is allocated in `original`, with the same shape. */
static void allocate_like(char *object, const char *original, const struct type *type) {
  for (const struct component *part = type->components.items; part != end_of_components(type);
       part++) {
    char *own = object + part->offset;
    const char *other = original + part->offset;
    size_t count = part->genre == DATA ? element_count(part) : 0;
    if (part->genre == ALLOCATABLE && ((const struct lt_array *)other)->base) {
      struct lt_array *array = (struct lt_array *)own;
      copy_bytes(own, other, descriptor_size(part));
      if (part->category == DERIVED && array->element_size != element_size(part))
        lt_fail("on a GPU, a private variable cannot have a component of an extended type");
      count = lt_array_count(array);
      other = array->base;
      own = array->base = malloc(LT_MAX(count * array->element_size, 1));
      if (!own)
        lt_fail("the GPU's heap has no room for the components of a private variable");
      for (size_t i = 0; part->category == DERIVED && i < count; i++)
        initialise(own + i * element_size(part), part->type.items);
    }
    for (size_t i = 0; part->category == DERIVED && i < count; i++)
      allocate_like(own + i * element_size(part), other + i * element_size(part), part->type.items);
  }
}

static void destroy(char *object, const struct type *type) {
  if (type->specials >> FIRST_FINAL_BIT)
    lt_fail("on a GPU, a derived type cannot have a `final` procedure");
  for (const struct component *part = type->components.items; part != end_of_components(type);
       part++) {
    struct lt_array *array =
        part->genre == ALLOCATABLE ? (struct lt_array *)(object + part->offset) : NULL;
    if (part->genre == POINTER || (array && !array->base))
      continue;
    size_t count = array ? lt_array_count(array) : element_count(part);
    for (size_t i = 0; part->type.items && i < count; i++)
      destroy(array ? lt_array_element(array, i) : object + part->offset + i * element_size(part),
              part->type.items);
    if (array) {
      free(array->base);
      array->base = NULL;
    }
  }
}

void _FortranAInitialize(const struct lt_array *array, LT_FILE_LINE) {
  for (size_t i = 0, count = lt_array_count(array); i < count; i++)
    initialise(lt_array_element(array, i), *type_in(array));
}

void _FortranAInitializeClone(const struct lt_array *array, const struct lt_array *original,
                              LT_FILE_LINE) {
  for (size_t i = 0, count = lt_array_count(array); i < count; i++)
    allocate_like(lt_array_element(array, i), lt_array_element(original, i), *type_in(array));
}

void _FortranADestroy(const struct lt_array *array) {
  for (size_t i = 0, count = array->base ? lt_array_count(array) : 0; i < count; i++)
    destroy(lt_array_element(array, i), *type_in(array));
}

/* ALLOCATE and DEALLOCATE. flang inlines them unless the type is derived or the statement has
 * `stat=`. */

enum { NOT_ALLOCATED = 11, ALREADY_ALLOCATED, NO_MEMORY = 19 }; /* values of `stat=` */

static int report_status(int status, bool has_status, const char *text, const char *file,
                         int line) {
  if (!has_status)
    lt_fail("%.500s:%d: %s", file, line, text);
  return status;
}

void _FortranAAllocatableSetBounds(struct lt_array *array, int dimension, int64_t first,
                                   int64_t last) {
  if (array->base)
    return;
  array->dimensions[dimension].lower_bound = last < first ? 1 : first;
  array->dimensions[dimension].extent = LT_MAX(last - first + 1, 0);
}

int _FortranAAllocatableAllocate(struct lt_array *array, void *stream LT_UNUSED, bool has_status,
                                 void *message LT_UNUSED, const char *file, int line,
                                 void *copier LT_UNUSED) {
  if (array->base)
    return report_status(ALREADY_ALLOCATED, has_status, "the variable is already allocated", file,
                         line);
  size_t size = array->element_size;
  for (unsigned i = 0; i < array->rank; i++) {
    array->dimensions[i].stride = (ptrdiff_t)size;
    size *= (size_t)array->dimensions[i].extent;
  }
  array->base = malloc(LT_MAX(size, 1));
  if (!array->base)
    return report_status(NO_MEMORY, has_status, "the GPU's heap has no room for the variable", file,
                         line);
  if (array->type == LT_DERIVED)
    _FortranAInitialize(array, file, line);
  return 0;
}

int _FortranAAllocatableDeallocate(struct lt_array *array, bool has_status, void *message LT_UNUSED,
                                   const char *file, int line) {
  if (!array->base)
    return report_status(NOT_ALLOCATED, has_status, "the variable is not allocated", file, line);
  if (array->type == LT_DERIVED)
    _FortranADestroy(array);
  free(array->base);
  array->base = NULL;
  return 0;
}
