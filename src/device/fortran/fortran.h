/* Declares what the GPU's version of Fortran's runtime library shares: type codes, and access to
 * array elements through a descriptor. Any thread may call these functions, and none keeps a
 * pointer. */
#pragma once
#include "device/fortran_descriptor.h"
#include "device/services/services.h"

/* Values of a descriptor's `type`, from flang's ISO_Fortran_binding.h. */
enum {
  LT_INTEGER_1 = 7,
  LT_INTEGER_8 = 10,
  LT_LOGICAL_2 = 13,
  LT_LOGICAL_8 = 15,
  LT_REAL_4 = 27,
  LT_REAL_8 = 28,
  LT_COMPLEX_4 = 34,
  LT_COMPLEX_8 = 35,
  LT_LOGICAL_1 = 39,
  LT_CHARACTER = 40,
  LT_DERIVED = 42,
};

/* Values of a descriptor's `attribute`, and its `version`. */
enum { LT_POINTER = 1, LT_ALLOCATABLE };
enum { LT_DESCRIPTOR_VERSION = 20240719 };

/* The last two parameters of most functions of flang's runtime library. */
#define LT_FILE_LINE const char *file LT_UNUSED, int line LT_UNUSED

LT_INLINE size_t lt_array_count(const struct lt_array *array) {
  size_t count = 1;
  for (unsigned i = 0; i < array->rank; i++)
    count *= (size_t)array->dimensions[i].extent;
  return count;
}

/* Returns the address of the element with that index, counted from 0 in array element order. For a
 * scalar, every index names its one element. */
LT_INLINE void *lt_array_element(const struct lt_array *array, size_t index) {
  char *address = array->base;
  for (unsigned i = 0; i < array->rank; i++) {
    size_t extent = (size_t)array->dimensions[i].extent;
    address +=
        (ptrdiff_t)(i + 1 < array->rank ? index % extent : index) * array->dimensions[i].stride;
    index /= extent;
  }
  return address;
}

/* Returns the value of an element of integer or logical type. */
LT_INLINE int64_t lt_array_integer(const struct lt_array *array, size_t index) {
  const void *element = lt_array_element(array, index);
  switch (array->element_size) {
  case 1:
    return *(const int8_t *)element;
  case 2:
    return *(const int16_t *)element;
  case 4:
    return *(const int32_t *)element;
  default:
    return *(const int64_t *)element;
  }
}
