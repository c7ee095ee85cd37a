/* The heat equation on a square plate whose edges are held at zero, solved by explicit steps on
 * whichever device OpenMP offers first. It is plain OpenMP, and knows nothing of Lighter.
 *
 *   heat [points along an edge] [steps]
 *
 * The plate starts as a product of sines. Each step scales that shape by a known factor, which
 * gives the exact answer to check against. */
#include <math.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const double pi = 3.14159265358979323846;
static const double rate = 0.2; /* diffusivity * time step / spacing^2; stable below 0.25 */

static void step(double *next, const double *now, long n) {
#pragma omp target teams distribute parallel for collapse(2)
  for (long y = 1; y < n - 1; y++)
    for (long x = 1; x < n - 1; x++) {
      const double *here = &now[y * n + x];
      next[y * n + x] = *here + rate * (here[-1] + here[1] + here[-n] + here[n] - 4 * *here);
    }
}

static double total_heat(const double *plate, long n) {
  double sum = 0;
#pragma omp target teams distribute parallel for reduction(+ : sum)
  for (long i = 0; i < n * n; i++)
    sum += plate[i];
  return sum;
}

static double shape(long x, long y, long n) {
  return sin(pi * (double)x / (double)(n - 1)) * sin(pi * (double)y / (double)(n - 1));
}

/* Leaves the result in `plate`, and returns its sum. */
static double solve(double *plate, double *spare, long n, long steps) {
  double heat;
#pragma omp target data map(tofrom : plate[0 : n * n]) map(to : spare[0 : n * n])
  {
    for (long i = 0; i < steps; i += 2) {
      step(spare, plate, n);
      step(plate, spare, n);
    }
    heat = total_heat(plate, n);
  }
  return heat;
}

static double worst_error(const double *plate, double heat, long n, long steps) {
  double half_angle = sin(pi / (double)(2 * (n - 1)));
  double scale = pow(1 - 8 * rate * half_angle * half_angle, (double)steps);
  double worst = 0, expected_heat = 0;
  for (long i = 0; i < n * n; i++) {
    double expected = scale * shape(i % n, i / n, n), error = fabs(plate[i] - expected);
    worst = error <= worst ? worst : isnan(error) ? INFINITY : error;
    expected_heat += expected;
  }
  return isnan(heat) ? INFINITY : fmax(worst, fabs(heat - expected_heat) / (double)(n * n));
}

static const char *where_regions_run(void) {
  int kind = 0;
#pragma omp target map(from : kind)
  {
#if defined(__NVPTX__) || defined(__AMDGPU__)
    kind = 2;
#else
    kind = !omp_is_initial_device();
#endif
  }
  return kind == 2 ? "a GPU" : kind == 1 ? "the CPU device" : NULL;
}

static int is_loaded(const char *library) {
  FILE *maps = fopen("/proc/self/maps", "r");
  char line[4096];
  int found = 0;
  while (maps && !found && fgets(line, sizeof line, maps))
    found = strstr(line, library) != NULL;
  if (maps)
    fclose(maps);
  return found;
}

int main(int argc, char **argv) {
  long n = argc > 1 ? strtol(argv[1], NULL, 10) : 512;
  long steps = argc > 2 ? strtol(argv[2], NULL, 10) : 500;
  if (n < 3 || n > 100000 || steps < 2 || steps % 2) {
    fputs("usage: heat [3 to 100000 points along an edge] [an even number of steps]\n", stderr);
    return 2;
  }
  double *plate = calloc(2 * (size_t)(n * n), sizeof *plate);
  if (!plate) {
    fputs("heat: out of memory\n", stderr);
    return 2;
  }
  for (long y = 1; y < n - 1; y++)
    for (long x = 1; x < n - 1; x++)
      plate[y * n + x] = shape(x, y, n);

  const char *device = where_regions_run();
  double start = omp_get_wtime(), heat = solve(plate, plate + n * n, n, steps);
  double seconds = omp_get_wtime() - start, error = worst_error(plate, heat, n, steps);
  int is_right = error < 1e-10, cuda = is_loaded("/libcuda.so"), hsa = is_loaded("/libhsa-runtime");
  free(plate);

  printf("heat: %ld steps on a %ld x %ld plate took %.3f s\n", steps, n, n, seconds);
  printf("heat: the answer is %s (largest error %.1e)\n", is_right ? "right" : "WRONG", error);
  if (device)
    printf("heat: it ran on device %d, %s\n", omp_get_default_device(), device);
  else
    puts("heat: it was NOT offloaded");
  printf("heat: GPU drivers started:%s%s%s\n", cuda ? " CUDA" : "", hsa ? " HSA" : "",
         cuda || hsa ? "" : " none");
  return is_right && device ? 0 : 1;
}
