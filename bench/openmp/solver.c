/* Runs conjugate gradients on a seven-point stencil, and is timed as a whole process.
 * Usage: solver EDGE STEPS
 *
 * The grid has a border of zeros. The right-hand side is made from a known solution, and the shift
 * on the diagonal makes the iteration converge at the same rate for every size. */
#include "device.h"

#define DIAGONAL 6.5

static void apply(double *out, const double *in, long edge) {
  long row = edge + 2, plane = row * row;
#pragma omp target teams distribute parallel for collapse(3)
  for (long z = 1; z <= edge; z++)
    for (long y = 1; y <= edge; y++)
      for (long x = 1; x <= edge; x++) {
        long i = z * plane + y * row + x;
        out[i] = DIAGONAL * in[i] - in[i - 1] - in[i + 1] - in[i - row] - in[i + row] -
                 in[i - plane] - in[i + plane];
      }
}

static double dot(const double *a, const double *b, long n) {
  double sum = 0;
#pragma omp target teams distribute parallel for reduction(+ : sum)
  for (long i = 0; i < n; i++)
    sum += a[i] * b[i];
  return sum;
}

/* y = a x + b y */
static void combine(double *y, double a, const double *x, double b, long n) {
#pragma omp target teams distribute parallel for
  for (long i = 0; i < n; i++)
    y[i] = a * x[i] + b * y[i];
}

static void solve(double *x, const double *solution, long edge, long n, long count) {
  double *r = allocate(n, sizeof *r), *p = allocate(n, sizeof *p), *q = allocate(n, sizeof *q);
#pragma omp target data map(to : solution[0 : n], r[0 : n], p[0 : n], q[0 : n]) map(x[0 : n])
  {
    apply(r, solution, edge);
    combine(p, 1, r, 0, n);
    double norm = dot(r, r, n);
    for (long step = 0; step < count && norm > 0; step++) {
      apply(q, p, edge);
      double length = norm / dot(p, q, n), previous = norm;
      combine(x, length, p, 1, n);
      combine(r, -length, q, 1, n);
      norm = dot(r, r, n);
      combine(p, 1, r, norm / previous, n);
    }
  }
  free(r), free(p), free(q);
}

int main(int argc, char **argv) {
  long edge = argc == 3 ? strtol(argv[1], NULL, 10) : 0, row = edge + 2, n = row * row * row;
  require(edge > 0, "usage: solver EDGE STEPS");
  double *solution = allocate(n, sizeof *solution), *x = allocate(n, sizeof *x);
  for (long z = 1; z <= edge; z++)
    for (long y = 1; y <= edge; y++)
      fill_with_noise(&solution[(z * row + y) * row + 1], edge, (unsigned)((z * row + y) * row));
  require_device();
  solve(x, solution, edge, n, strtol(argv[2], NULL, 10));
  for (long i = 0; i < n; i++)
    require(x[i] - solution[i] < 1e-4 && solution[i] - x[i] < 1e-4, "the solution");
  free(solution), free(x);
}
