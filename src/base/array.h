/* Grows arrays that are only appended to. The capacity need not be stored, because the array
 * doubles whenever its count is a power of two. */
#pragma once
#include <stdlib.h>

#include "base/base.h"

/* Returns an array with room for one more element after `count`. `array` is null or was returned by
 * this function, and the caller frees the result. If memory runs out, returns null and leaves the
 * old array intact. */
static inline void *lt_array_grow(void *array, size_t count, size_t size) {
  return count & (count - 1) ? array : realloc(array, lt_max(1, 2 * count) * size);
}
