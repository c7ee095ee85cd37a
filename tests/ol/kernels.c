/* Defines the kernels and variables of the Offload API suite, for every backend. */
#include <lighter/kernel.h>

LK_GLOBAL uint32_t primes[4] = {2, 3, 5, 7};

LK_KERNEL(idle, void) {}

LK_KERNEL(square_primes, void) { primes[lk_local_id(LK_X)] *= primes[lk_local_id(LK_X)]; }

LK_KERNEL(is_gpu, uint32_t *answer) {
#if defined(__NVPTX__) || defined(__AMDGPU__)
  *answer = 1;
#else
  *answer = 0;
#endif
}

/* The decimal number in the cell spells out the order of the launches. */
LK_KERNEL(append, uint32_t *cell, uint32_t digit) { *cell = 10 * *cell + digit; }

/* Adds to each point of the grid its own index, so a point that is run twice or never shows. */
LK_KERNEL(number_points, uint32_t *points) {
  size_t row = lk_global_id(LK_Z) * lk_global_size(LK_Y) + lk_global_id(LK_Y);
  size_t index = row * lk_global_size(LK_X) + lk_global_id(LK_X);
  points[index] += (uint32_t)index + 1;
}

LK_KERNEL(add_up, int8_t tiny, double *sum, int16_t small, double wide, int8_t last) {
  *sum = tiny + small + wide + last;
}

/* Each item takes its right neighbour's value, through places spread over all `words`. */
LK_KERNEL(rotate, uint32_t *values, uint32_t words) {
  uint32_t *shared = lk_dynamic_group_memory();
  size_t size = lk_group_size(LK_X), self = lk_local_id(LK_X), stride = words / size;
  shared[(self + 1) * stride - 1] = values[lk_global_id(LK_X)];
  lk_barrier();
  values[lk_global_id(LK_X)] = shared[((self + 1) % size + 1) * stride - 1];
}

#if !defined(__NVPTX__) && !defined(__AMDGPU__)
__attribute__((visibility("default"))) void ordinary(uint32_t *cell) { ++*cell; }
#endif
