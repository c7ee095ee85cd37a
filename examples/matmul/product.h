/* The definitions that the kernel and the host program share. */
#pragma once
#include <stddef.h>

enum { TILE = 16 }; /* a group is TILE by TILE items */

/* Stored row by row. */
struct matrix {
  float *cells;
  size_t rows, columns;
};
