/* The operations on arrays and strings that flang leaves to its library. */
#include <gpuintrin.h>

#include "device/fortran/fortran.h"

struct extent {
  const char *begin, *end;
};

static struct extent extent_of(const struct lt_array *array) {
  struct extent extent = {array->base, array->base + array->element_size};
  for (unsigned i = 0; i < array->rank; i++) {
    ptrdiff_t reach = (array->dimensions[i].extent - 1) * array->dimensions[i].stride;
    *(reach < 0 ? &extent.begin : &extent.end) += reach;
  }
  return extent;
}

/* Only strings differ in size, and the shorter is padded. */
static void copy(char *to, size_t room, const char *from, size_t size) {
  if (room == size && !(((uintptr_t)to | (uintptr_t)from | size) % sizeof(uint32_t)))
    for (size_t i = 0; i < size / sizeof(uint32_t); i++)
      ((uint32_t *)to)[i] = ((const uint32_t *)from)[i];
  else
    for (size_t i = 0; i < room; i++)
      to[i] = i < size ? from[i] : ' ';
}

/* See compiler/flang/edits/derived_types/deep_copies.c. */
void __lighter_stop_deep_copy(int line) {
  lt_fail("line %d: on a GPU, assign this derived type's components one by one", line);
}

/* The host owns an allocatable's memory, so a new shape is an error. */
void _FortranAAssign(struct lt_array *to, const struct lt_array *from, LT_SOURCE) {
  bool conforms = to->base || (from->rank && !lt_array_count(from));
  conforms &= to->attribute != LT_ALLOCATABLE || to->element_size == from->element_size;
  for (unsigned i = 0; to->base && i < from->rank; i++)
    conforms &= to->dimensions[i].extent == from->dimensions[i].extent;
  if (!conforms)
    lt_fail("%.500s:%d: on a GPU, an assignment cannot allocate an array or change its shape", file,
            line);
  size_t count = to->base ? lt_array_count(to) : 0, size = from->element_size;
  if (!count)
    return;
  struct extent target = extent_of(to), source = extent_of(from);
  char *saved = NULL;
  if (target.begin < source.end && source.begin < target.end) {
    saved = lt_heap_demand(count * size);
    for (size_t i = 0; i < count; i++)
      copy(saved + i * size, size, lt_array_element(from, i), size);
  }
  for (size_t i = 0; i < count; i++)
    copy(lt_array_element(to, i), to->element_size,
         saved ? saved + i * size : lt_array_element(from, i), size);
  if (saved)
    lt_heap_give(saved, count * size);
}

void _FortranAAssignTemporary(struct lt_array *to, const struct lt_array *from, LT_SOURCE) {
  _FortranAAssign(to, from, file, line);
}

int64_t _FortranASize(const struct lt_array *array, LT_SOURCE) {
  return (int64_t)lt_array_count(array);
}

bool _FortranAIsContiguous(const struct lt_array *array) {
  ptrdiff_t stride = (ptrdiff_t)array->element_size;
  bool has_gaps = false;
  for (unsigned i = 0; i < array->rank; i++) {
    has_gaps |= array->dimensions[i].extent != 1 && array->dimensions[i].stride != stride;
    stride *= array->dimensions[i].extent;
  }
  return !has_gaps || !stride;
}

/* These two pass a section with gaps to a procedure that needs contiguous elements. */

static void copy_elements(struct lt_array *to, const struct lt_array *from) {
  for (size_t i = 0, count = lt_array_count(from); i < count; i++)
    copy(lt_array_element(to, i), from->element_size, lt_array_element(from, i),
         from->element_size);
}

void _FortranACopyInAssign(struct lt_array *packed, const struct lt_array *section, LT_SOURCE) {
  *packed = *section;
  size_t size = section->element_size;
  for (unsigned i = 0; i < section->rank; i++) {
    packed->dimensions[i] = section->dimensions[i];
    packed->dimensions[i].stride = (ptrdiff_t)size;
    size *= (size_t)section->dimensions[i].extent;
  }
  packed->base = lt_heap_demand(size);
  copy_elements(packed, section);
}

/* `section` is null if the procedure only reads it. */
void _FortranACopyOutAssign(struct lt_array *section, struct lt_array *packed, LT_SOURCE) {
  if (section)
    copy_elements(section, packed);
  lt_heap_give(packed->base, lt_array_count(packed) * packed->element_size);
}

int _FortranACharacterCompareScalar1(const unsigned char *left, const unsigned char *right,
                                     size_t left_size, size_t right_size) {
  for (size_t i = 0; i < LT_MAX(left_size, right_size); i++) {
    int a = i < left_size ? left[i] : ' ', b = i < right_size ? right[i] : ' ';
    if (a != b)
      return a < b ? -1 : 1;
  }
  return 0;
}

/* flang has most calls of these in line. */

static bool have_one_type(const struct lt_array *left, const struct lt_array *right) {
  return left->type == right->type;
}

#define DEFINE_FOLD(name, type, start, step)                                        \
  type _FortranA##name(const struct lt_array *array, LT_SOURCE, int axis LT_UNUSED, \
                       const struct lt_array *mask) {                               \
    type result = start;                                                            \
    bool is_first = true;                                                           \
    for (size_t i = 0, count = lt_array_count(array); i < count; i++) {             \
      if (mask && !lt_array_integer(mask, i))                                       \
        continue;                                                                   \
      type x = *(const type *)lt_array_element(array, i);                           \
      result = is_first ? x : (step);                                               \
      is_first = false;                                                             \
    }                                                                               \
    return result;                                                                  \
  }

/* A NaN counts as the largest or smallest only if all are. */
#define DEFINE_FOLDS(kind, type, least, most)                                                      \
  DEFINE_FOLD(Sum##kind, type, 0, result + x)                                                      \
  DEFINE_FOLD(Product##kind, type, 1, (result * x))                                                \
  DEFINE_FOLD(Maxval##kind, type, least, x > result || result != result ? x : result)              \
  DEFINE_FOLD(Minval##kind, type, most, x < result || result != result ? x : result)               \
  type _FortranADotProduct##kind(const struct lt_array *left, const struct lt_array *right,        \
                                 LT_SOURCE) {                                                      \
    if (!have_one_type(left, right))                                                               \
      lt_fail("%.500s:%d: on a GPU, DOT_PRODUCT of two types needs -O1", file, line);              \
    type sum = 0;                                                                                  \
    for (size_t i = 0, count = lt_array_count(left); i < count; i++)                               \
      sum += *(const type *)lt_array_element(left, i) * *(const type *)lt_array_element(right, i); \
    return sum;                                                                                    \
  }

DEFINE_FOLDS(Integer4, int32_t, INT32_MIN, INT32_MAX)
DEFINE_FOLDS(Integer8, int64_t, INT64_MIN, INT64_MAX)
DEFINE_FOLDS(Real4, float, -__FLT_MAX__, __FLT_MAX__)
DEFINE_FOLDS(Real8, double, -__DBL_MAX__, __DBL_MAX__)
