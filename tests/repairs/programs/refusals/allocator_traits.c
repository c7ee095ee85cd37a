// clang cannot make the allocator of a `uses_allocators` clause on a GPU.
// on: sm_90
// flags: -fopenmp-version=60
// refused: call omp_init_allocator inside the region
#include <omp.h>

int main(void) {
  const omp_alloctrait_t traits[] = {{omp_atk_alignment, 64}};
  omp_allocator_handle_t aligned = omp_null_allocator;
#pragma omp target uses_allocators(traits(traits) : aligned) // refused
  omp_free(omp_alloc(16, aligned), aligned);
  return 0;
}
