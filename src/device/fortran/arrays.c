/* Implements for GPUs the operations on arrays and strings that flang leaves to its runtime
 * library. */
#include <gpuintrin.h>

#include "device/fortran/fortran.h"

struct byte_range {
  const char *begin, *end;
};

static struct byte_range range_of(const struct lt_array *array) {
  struct byte_range range = {array->base, array->base + array->element_size};
  for (unsigned i = 0; i < array->rank; i++) {
    ptrdiff_t reach = (array->dimensions[i].extent - 1) * array->dimensions[i].stride;
    *(reach < 0 ? &range.begin : &range.end) += reach;
  }
  return range;
}

/* The sizes differ only for strings, and a shorter source is padded with blanks. */
static void copy_padded(char *to, size_t room, const char *from, size_t size) {
  if (room == size && !(((uintptr_t)to | (uintptr_t)from | size) % sizeof(uint32_t)))
    for (size_t i = 0; i < size / sizeof(uint32_t); i++)
      ((uint32_t *)to)[i] = ((const uint32_t *)from)[i];
  else
    for (size_t i = 0; i < room; i++)
      to[i] = i < size ? from[i] : ' ';
}

/* src/compiler/flang/edits/derived_types/deep_copies.c adds the calls of this function. */
void __lighter_stop_deep_copy(int line) {
  lt_fail("line %d: on a GPU, assign this derived type's components one by one", line);
}

/* The host owns an allocatable's memory, so an assignment that would reallocate it aborts. */
void _FortranAAssign(struct lt_array *to, const struct lt_array *from, LT_FILE_LINE) {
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
  struct byte_range target = range_of(to), source = range_of(from);
  char *saved = NULL;
  if (target.begin < source.end && source.begin < target.end) {
    saved = lt_heap_alloc_or_abort(count * size);
    for (size_t i = 0; i < count; i++)
      copy_padded(saved + i * size, size, lt_array_element(from, i), size);
  }
  for (size_t i = 0; i < count; i++)
    copy_padded(lt_array_element(to, i), to->element_size,
                saved ? saved + i * size : lt_array_element(from, i), size);
  if (saved)
    lt_heap_free(saved, count * size);
}

void _FortranAAssignTemporary(struct lt_array *to, const struct lt_array *from, LT_FILE_LINE) {
  _FortranAAssign(to, from, file, line);
}

int64_t _FortranASize(const struct lt_array *array, LT_FILE_LINE) {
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

/* Copy-in and copy-out, which pass a section with gaps to a procedure that needs contiguous
 * elements. */

static void copy_elements(struct lt_array *to, const struct lt_array *from) {
  for (size_t i = 0, count = lt_array_count(from); i < count; i++)
    copy_padded(lt_array_element(to, i), from->element_size, lt_array_element(from, i),
                from->element_size);
}

void _FortranACopyInAssign(struct lt_array *packed, const struct lt_array *section, LT_FILE_LINE) {
  *packed = *section;
  size_t size = section->element_size;
  for (unsigned i = 0; i < section->rank; i++) {
    packed->dimensions[i] = section->dimensions[i];
    packed->dimensions[i].stride = (ptrdiff_t)size;
    size *= (size_t)section->dimensions[i].extent;
  }
  packed->base = lt_heap_alloc_or_abort(size);
  copy_elements(packed, section);
}

/* `section` is null if the procedure only reads the argument. */
void _FortranACopyOutAssign(struct lt_array *section, struct lt_array *packed, LT_FILE_LINE) {
  if (section)
    copy_elements(section, packed);
  lt_heap_free(packed->base, lt_array_count(packed) * packed->element_size);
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

/* The reduction intrinsics. flang inlines most calls of them. */

static bool have_same_type(const struct lt_array *left, const struct lt_array *right) {
  return left->type == right->type;
}

#define DEFINE_REDUCTION(name, type, start, step)                                      \
  type _FortranA##name(const struct lt_array *array, LT_FILE_LINE, int axis LT_UNUSED, \
                       const struct lt_array *mask) {                                  \
    type result = start;                                                               \
    bool is_first = true;                                                              \
    for (size_t i = 0, count = lt_array_count(array); i < count; i++) {                \
      if (mask && !lt_array_integer(mask, i))                                          \
        continue;                                                                      \
      type x = *(const type *)lt_array_element(array, i);                              \
      result = is_first ? x : (step);                                                  \
      is_first = false;                                                                \
    }                                                                                  \
    return result;                                                                     \
  }

/* MAXVAL and MINVAL return a NaN only if all elements are NaNs. */
#define DEFINE_REDUCTIONS(kind, type, least, most)                                                 \
  DEFINE_REDUCTION(Sum##kind, type, 0, result + x)                                                 \
  DEFINE_REDUCTION(Product##kind, type, 1, (result * x))                                           \
  DEFINE_REDUCTION(Maxval##kind, type, least, x > result || result != result ? x : result)         \
  DEFINE_REDUCTION(Minval##kind, type, most, x < result || result != result ? x : result)          \
  type _FortranADotProduct##kind(const struct lt_array *left, const struct lt_array *right,        \
                                 LT_FILE_LINE) {                                                   \
    if (!have_same_type(left, right))                                                              \
      lt_fail("%.500s:%d: on a GPU, DOT_PRODUCT of two types needs -O1", file, line);              \
    type sum = 0;                                                                                  \
    for (size_t i = 0, count = lt_array_count(left); i < count; i++)                               \
      sum += *(const type *)lt_array_element(left, i) * *(const type *)lt_array_element(right, i); \
    return sum;                                                                                    \
  }

DEFINE_REDUCTIONS(Integer4, int32_t, INT32_MIN, INT32_MAX)
DEFINE_REDUCTIONS(Integer8, int64_t, INT64_MIN, INT64_MAX)
DEFINE_REDUCTIONS(Real4, float, -__FLT_MAX__, __FLT_MAX__)
DEFINE_REDUCTIONS(Real8, double, -__DBL_MAX__, __DBL_MAX__)
