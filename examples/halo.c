/* The heat equation on a plate that is cut into strips, one for each MPI rank. A strip stays on its
 * rank's device; after each step only its edge rows travel, through the host, to the neighbours.
 * It is plain MPI and OpenMP, and knows nothing of Lighter.
 *
 *   mpirun -n 4 halo [points along an edge] [steps]
 *
 * The plate starts as one sine wave across the strips, and wraps around in both directions. Each
 * step scales the wave by a known factor, which gives the exact answer to check against. */
#include <math.h>
#include <mpi.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

static const double pi = 3.14159265358979323846;
static const double rate = 0.2; /* diffusivity * time step / spacing^2; stable below 0.25 */

/* Rows 1 to `rows` are this rank's. Rows 0 and rows + 1, the halo, mirror its neighbours'. */
struct strip {
  long width, rows, first_row;
  int above, below;
};

static void step(double *next, const double *now, long width, long rows) {
#pragma omp target teams distribute parallel for collapse(2)
  for (long y = 1; y <= rows; y++)
    for (long x = 0; x < width; x++) {
      const double *row = &now[y * width];
      double beside = row[x ? x - 1 : width - 1] + row[x + 1 < width ? x + 1 : 0];
      next[y * width + x] = row[x] + rate * (beside + row[x - width] + row[x + width] - 4 * row[x]);
    }
}

static void shift(const double *sent, int to, double *received, int from, long width) {
#pragma omp target update from(sent[0 : width])
  MPI_Sendrecv(sent, (int)width, MPI_DOUBLE, to, 0, received, (int)width, MPI_DOUBLE, from, 0,
               MPI_COMM_WORLD, MPI_STATUS_IGNORE);
#pragma omp target update to(received[0 : width])
}

static void exchange(double *cells, const struct strip *strip) {
  long width = strip->width, rows = strip->rows;
  shift(&cells[width], strip->above, &cells[(rows + 1) * width], strip->below, width);
  shift(&cells[rows * width], strip->below, cells, strip->above, width);
}

/* Leaves the result in `cells`. */
static void solve(double *cells, double *spare, const struct strip *strip, long steps) {
  long size = (strip->rows + 2) * strip->width;
#pragma omp target data map(tofrom : cells[0 : size]) map(alloc : spare[0 : size])
  for (long i = 0; i < steps; i += 2) {
    exchange(cells, strip);
    step(spare, cells, strip->width, strip->rows);
    exchange(spare, strip);
    step(cells, spare, strip->width, strip->rows);
  }
}

static double wave(const struct strip *strip, long cell) {
  long row = strip->first_row + cell / strip->width - 1;
  return sin(2 * pi * (double)row / (double)strip->width + 1);
}

/* Returns the largest error in this rank's strip. */
static double simulate(const struct strip *strip, long steps) {
  long width = strip->width, end = (strip->rows + 1) * width;
  double *cells = calloc(2 * (size_t)(end + width), sizeof *cells);
  if (!cells) {
    fputs("halo: out of memory\n", stderr);
    MPI_Abort(MPI_COMM_WORLD, 2);
    return INFINITY;
  }
  for (long i = width; i < end; i++)
    cells[i] = wave(strip, i);
  solve(cells, cells + end + width, strip, steps);

  double scale = pow(1 - 4 * rate * pow(sin(pi / (double)width), 2), (double)steps), worst = 0;
  for (long i = width; i < end; i++)
    worst = isnan(cells[i]) ? INFINITY : fmax(worst, fabs(cells[i] - scale * wave(strip, i)));
  free(cells);
  return worst;
}

static int is_offloaded(void) {
  int on_device = 0;
#pragma omp target map(from : on_device)
  on_device = !omp_is_initial_device();
  return on_device;
}

int main(int argc, char **argv) {
  int rank, ranks;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  long n = argc > 1 ? strtol(argv[1], NULL, 10) : 256;
  long steps = argc > 2 ? strtol(argv[2], NULL, 10) : 100;
  if (n < ranks || n > 100000 || steps < 2 || steps % 2) {
    if (rank == 0)
      fprintf(stderr, "usage: halo [%d to 100000 points along an edge] [an even number of steps]\n",
              ranks);
    MPI_Finalize();
    return 2;
  }

  struct strip strip = {.width = n, .first_row = n * rank / ranks};
  strip.rows = n * (rank + 1) / ranks - strip.first_row;
  strip.above = (rank + ranks - 1) % ranks;
  strip.below = (rank + 1) % ranks;
  int offloaded = is_offloaded();
  double error = simulate(&strip, steps);

  MPI_Allreduce(MPI_IN_PLACE, &error, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
  MPI_Allreduce(MPI_IN_PLACE, &offloaded, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  int is_right = error < 1e-10;
  if (rank == 0) {
    printf("halo: %ld steps on a %ld x %ld plate; %d of %d ranks offloaded\n", steps, n, n,
           offloaded, ranks);
    printf("halo: the answer is %s (largest error %.1e)\n", is_right ? "right" : "WRONG", error);
  }
  MPI_Finalize();
  return is_right && offloaded == ranks ? 0 : 1;
}
