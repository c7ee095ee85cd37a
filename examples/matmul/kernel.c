/* A tiled matrix product, which shows group memory and barriers. */
#include <lighter/kernel.h>

#include "product.h"

/* Returns zero beyond the edges, so that matrices can have any size. */
static float cell(struct matrix m, size_t row, size_t column) {
  return row < m.rows && column < m.columns ? m.cells[row * m.columns + column] : 0;
}

/* c = a b. A group makes one tile of c. It copies each pair of tiles that it needs into group
 * memory, one cell for each item, so that every cell is fetched once rather than TILE times. */
LK_KERNEL(matmul, struct matrix a, struct matrix b, struct matrix c) {
  LK_GROUP_MEMORY float a_tile[TILE][TILE], b_tile[TILE][TILE];
  size_t x = lk_local_id(LK_X), y = lk_local_id(LK_Y);
  size_t column = lk_global_id(LK_X), row = lk_global_id(LK_Y);

  float sum = 0;
  for (size_t start = 0; start < a.columns; start += TILE) {
    a_tile[y][x] = cell(a, row, start + x);
    b_tile[y][x] = cell(b, start + y, column);
    lk_barrier(); /* the tiles are complete */
    for (int k = 0; k < TILE; k++)
      sum += a_tile[y][k] * b_tile[k][x];
    lk_barrier(); /* every item has finished reading them */
  }

  /* Items beyond the edge have helped to fill the tiles, so this kernel cannot be a bounded one. */
  if (row < c.rows && column < c.columns)
    c.cells[row * c.columns + column] = sum;
}
