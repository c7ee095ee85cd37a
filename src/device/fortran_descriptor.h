/* Defines flang's descriptor of an array or a scalar, which is Fortran's CFI_cdesc_t. The host's
 * runtime uses it too. Strides are in bytes. */
#pragma once
#include <stddef.h>
#include <stdint.h>

struct lt_array {
  char *base;
  size_t element_size;
  int version;
  uint8_t rank;
  int8_t type;
  uint8_t attribute, extra;
  struct {
    ptrdiff_t lower_bound, extent, stride;
  } dimensions[];
};
