/* Compares kernels on the CPU device with the same loops under `omp parallel for`, on the same
 * memory, and times an empty launch. */
#include <string.h>

#include "kernels/openmp.h"
#include "measure.h"
#include "setup.h"

struct variant {
  const char *kernel;
  uint32_t width, height; /* of a group */
};

enum { VARIANTS = 4 };

struct workload {
  const char *name;
  void (*with_openmp)(const void *problem);
  size_t dimensions;
  size_t sizes[2]; /* one that fits in the cores' own caches, and one that fits in no cache */
  struct variant variants[VARIANTS];
};

static const struct workload workloads[] = {
    {"saxpy",
     saxpy_with_openmp,
     1,
     {65000, 32000000},
     {{"saxpy", 1024, 1}, {"saxpy", 256, 1}, {"saxpy", 64, 1}, {"saxpy_with_if", 256, 1}}},
    {"stencil",
     stencil_with_openmp,
     2,
     {250, 5000},
     {{"stencil", 1024, 1}, {"stencil", 256, 1}, {"stencil", 16, 16}, {"stencil_with_if", 256, 1}}},
};

static struct setup setup;

struct launch {
  ol_symbol_handle_t kernel;
  const struct problem *problem;
  ol_kernel_launch_size_args_t shape;
};

static void run_launch(const void *argument) {
  const struct launch *launch = argument;
  check(olLaunchKernel(NULL, setup.device, launch->kernel, launch->problem,
                       launch->problem ? sizeof *launch->problem : 0, &launch->shape));
}

static struct launch plan(const struct variant *variant, size_t dimensions,
                          const struct problem *problem) {
  uint32_t n = (uint32_t)problem->n, rows = dimensions == 2 ? n : 1;
  return (struct launch){find_kernel(&setup, variant->kernel),
                         problem,
                         {dimensions,
                          {(n - 1) / variant->width + 1, (rows - 1) / variant->height + 1, 1},
                          {variant->width, variant->height, 1},
                          0}};
}

static void fill(float *cells, size_t count, size_t period) {
  for (size_t i = 0; i < count; i++)
    cells[i] = (float)(i % period);
}

/* The cells are whole numbers, so that no contraction or reordering changes a result. */
static void check_agreement(const struct rival *rivals, float *out, size_t count) {
  float *expected = allocate_floats(&setup, count);
  for (size_t i = 0; i <= VARIANTS; i++) {
    fill(out, count, 7);
    rivals[i].run(rivals[i].argument);
    if (i == 0)
      memcpy(expected, out, count * sizeof *out);
    for (size_t cell = 0; cell < count; cell++)
      if (out[cell] != expected[cell]) {
        fprintf(stderr, "variant %zu and OpenMP differ at cell %zu\n", i, cell);
        exit(1);
      }
  }
  check(olMemFree(expected));
}

static void print_times(const char *name, const struct rival *rival) {
  printf("  %-34s %10.3f us  (%.3f to %.3f)", name, rival->median / 1e3, rival->low / 1e3,
         rival->high / 1e3);
}

static void compare(const struct workload *workload, size_t n) {
  size_t count = workload->dimensions == 2 ? (n + 2) * (n + 2) : n;
  float *in = allocate_floats(&setup, count), *out = allocate_floats(&setup, count);
  fill(in, count, 101);
  struct problem problem = {in, out, n, 2};
  struct launch launches[VARIANTS];
  struct rival rivals[1 + VARIANTS] = {{.run = workload->with_openmp, .argument = &problem}};
  for (size_t i = 0; i < VARIANTS; i++) {
    launches[i] = plan(&workload->variants[i], workload->dimensions, &problem);
    rivals[1 + i] = (struct rival){.run = run_launch, .argument = &launches[i]};
  }
  check_agreement(rivals, out, count);
  measure(rivals, 1 + VARIANTS);

  printf("%s, n = %zu (%zu KiB)\n", workload->name, n, 2 * count * sizeof(float) / 1024);
  print_times("omp parallel for", &rivals[0]);
  printf("\n");
  for (size_t i = 0; i < VARIANTS; i++) {
    const struct variant *variant = &workload->variants[i];
    char name[64];
    snprintf(name, sizeof name, "%s, groups of %ux%u", variant->kernel, variant->width,
             variant->height);
    print_times(name, &rivals[1 + i]);
    printf("  %.2fx\n", rivals[1 + i].median / rivals[0].median);
  }
  check(olMemFree(in));
  check(olMemFree(out));
}

int main(int argc, char **argv) {
  if (argc < 2) {
    fprintf(stderr, "usage: %s IMAGE [saxpy|stencil]\n", argv[0]);
    return 2;
  }
  setup = set_up(argv[1]);
  printf("On %s. Medians, with the quartiles in brackets.\n", setup.label);
  for (size_t i = 0; i < sizeof workloads / sizeof *workloads; i++)
    for (size_t size = 0; size < 2; size++)
      if (argc == 2 || strcmp(argv[2], workloads[i].name) == 0)
        compare(&workloads[i], workloads[i].sizes[size]);

  struct launch empty = {find_kernel(&setup, "nothing"), NULL, {1, {1, 1, 1}, {1, 1, 1}, 0}};
  struct rival rival = {.run = run_launch, .argument = &empty};
  measure(&rival, 1);
  printf("empty kernel\n");
  print_times("launch and wait", &rival);
  printf("\n");
  check(olShutDown());
  return 0;
}
