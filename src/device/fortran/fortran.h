/* What the functions for flang's code share. */
#pragma once
#include "device/fortran_descriptor.h"
#include "device/services/services.h"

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

enum { LT_POINTER = 1, LT_ALLOCATABLE };
enum { LT_DESCRIPTOR_VERSION = 20240719 };

/* The last two parameters of most of flang's functions. */
#define LT_SOURCE const char *file LT_UNUSED, int line LT_UNUSED

LT_INLINE size_t lt_array_count(const struct lt_array *array) {
  size_t count = 1;
  for (unsigned i = 0; i < array->rank; i++)
    count *= (size_t)array->dimensions[i].extent;
  return count;
}

/* By its place in Fortran's order. A scalar has its one element at every place. */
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

/* The value of an integer or a logical. */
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
