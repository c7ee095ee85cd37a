/* Defines the kernels whose registers, stack and shared memory lean.sh checks. */
#include <omp.h>

#define KERNELS(counter)                                                                           \
  void triad_##counter(double *a, const double *b, const double *c, counter n) {                   \
    _Pragma("omp target teams distribute parallel for") for (counter i = 0; i < n; i++) a[i] =     \
        b[i] + 3 * c[i];                                                                           \
  }                                                                                                \
  double dot_##counter(const double *b, const double *c, counter n) {                              \
    double sum = 0;                                                                                \
    _Pragma("omp target teams distribute parallel for reduction(+ : sum)") for (counter i = 0;     \
                                                                                i < n; i++) sum += \
        b[i] * c[i];                                                                               \
    return sum;                                                                                    \
  }

KERNELS(int)
KERNELS(long)

/* A nested region in the same image must add no cost to the other kernels. */
void nest(int *a) {
#pragma omp target teams distribute parallel for
  for (int i = 0; i < 64; i++)
#pragma omp parallel for
    for (int j = 0; j < 64; j++)
      a[64 * i + j] = 0;
}

#ifdef WITH_LOCK
/* Nor must a nestable lock, for which the runtime numbers each task. */
void lock(omp_nest_lock_t *nestable) {
#pragma omp target parallel
  {
    omp_set_nest_lock(nestable);
    omp_unset_nest_lock(nestable);
  }
}
#endif

void rows(double *a, const double *b, int n) {
#pragma omp target teams distribute
  for (int i = 0; i < n; i++)
#pragma omp parallel for
    for (int j = 0; j < n; j++)
      a[i * n + j] = b[j];
}

/* Real kernels use many variables. */
void wide(int *to, int n, int a, int b, int c, int d, int e, int f, int g, int h, int j, int k,
          int l, int m, int o, int p) {
#pragma omp target teams distribute parallel for
  for (int i = 0; i < n; i++)
    to[i] = a + b + c + d + e + f + g + h + j + k + l + m + o + p;
}

int main(void) { return 0; }
