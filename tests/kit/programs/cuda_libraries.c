/* Runs OpenMP regions together with cudart and cuBLAS, where those are installed. The argument says
 * which runtime opens the GPU. Usage: cuda_libraries cudart|lighter */
#include "doubles/cudart/api.h"
#include "omp/suite.h"
#include "support/cases.h"

enum { ORDER = 64, CELLS = ORDER * ORDER, BYTES = CELLS * sizeof(double) };

/* NOLINTNEXTLINE(bugprone-macro-parentheses): the arguments form a declarator. */
#define DECLARE(name, parameters) static int(*name) parameters;
CUDART_FUNCTIONS(DECLARE)
CUBLAS_FUNCTIONS(DECLARE)
#define BIND(name, parameters) *(void **)&(name) = dlsym(library, #name);
#define OK(call) assert_int_equal(call, 0)

static int cuda_version; /* of the cudart in use */

/* Asks the loader, and then looks where a toolkit is usually installed. */
static void *open_library(const char *name, int version) {
  const char *roots[] = {getenv("CUDA_HOME"), getenv("CUDA_PATH"), "/usr/local/cuda"};
  char path[4096];
  snprintf(path, sizeof path, "lib%s.so.%d", name, version);
  void *library = dlopen(path, RTLD_NOW);
  for (size_t i = 0; !library && i < sizeof roots / sizeof *roots; i++)
    if (roots[i] && *roots[i] == '/') {
      snprintf(path, sizeof path, "%s/lib64/lib%s.so.%d", roots[i], name, version);
      library = dlopen(path, RTLD_NOW);
    }
  return library;
}

static _Noreturn void skip_all(const char *cause) {
  printf("skipped: %s\n", cause);
  exit(TEST_SKIPPED);
}

static void start_cudart(void) {
  const char *cause = "cudart is not installed";
  for (cuda_version = 13; cuda_version >= 12; cuda_version--) {
    void *library = open_library("cudart", cuda_version);
    if (!library)
      continue;
    CUDART_FUNCTIONS(BIND)
    int error = cudaFree(NULL);
    if (!error)
      return;
    if (has_loaded_cuda_simulator())
      skip_all("cudart does not start on a simulated driver");
    if (error != CUDART_ERROR_INSUFFICIENT_DRIVER) {
      printf("cudart %d does not start: error %d\n", cuda_version, error);
      exit(1);
    }
    cause = "the driver is too old for cudart";
  }
  skip_all(cause);
}

static void *new_cublas_handle(void) {
  void *library = open_library("cublas", cuda_version), *handle = NULL;
  SKIP_UNLESS(library, "cuBLAS is not installed");
  CUBLAS_FUNCTIONS(BIND)
  OK(cublasCreate_v2(&handle));
  return handle;
}

static void count_on_device(double *cells, int start) {
#pragma omp target teams distribute parallel for is_device_ptr(cells)
  for (int i = 0; i < CELLS; i++)
    cells[i] = start + i;
}

static void assert_counts_from(int start, const double *cells) {
  for (int i = 0; i < CELLS; i++)
    assert_true(cells[i] == start + i);
}

TEST(a_region_and_the_routines_use_cudarts_memory) {
  static double cells[CELLS];
  double *memory;
  OK(cudaMalloc((void **)&memory, BYTES));
  count_on_device(memory, 1);
  OK(cudaMemcpy(cells, memory, BYTES, CUDART_MEMCPY_TO_HOST));
  assert_counts_from(1, cells);
  count_on_device(memory, 2);
  OK(omp_target_memcpy(cells, memory, BYTES, 0, 0, omp_get_initial_device(), 0));
  assert_counts_from(2, cells);
  OK(cudaFree(memory));
}

TEST(a_region_uses_managed_memory) {
  double *memory;
  OK(cudaMallocManaged((void **)&memory, BYTES, CUDART_ATTACH_GLOBAL));
  count_on_device(memory, 3);
  assert_counts_from(3, memory);
  OK(cudaFree(memory));
}

TEST(cudart_sees_mapped_data_as_soon_as_a_construct_ends) {
  static double sent[CELLS], seen[CELLS];
  double *cells = sent;
  for (int i = 0; i < CELLS; i++)
    sent[i] = 4 + i;
#pragma omp target data map(from : seen) map(to : cells[0 : CELLS])
#pragma omp target data use_device_ptr(cells)
  {
    OK(cudaMemcpy(seen, cells, BYTES, CUDART_MEMCPY_TO_HOST));
    assert_counts_from(4, seen);
    seen[0] = -1;
    OK(cudaMemcpy(omp_get_mapped_ptr(seen, 0), seen, BYTES, CUDART_MEMCPY_TO_DEVICE));
    OK(cudaDeviceSynchronize());
    seen[0] = 0;
  }
  assert_true(seen[0] == -1 && seen[CELLS - 1] == 4 + CELLS - 1);
}

/* A region makes the factors, cuBLAS multiplies them, and a second region doubles the product. The
 * numbers are small and whole, so that any order of summing is exact. */
static void multiply(bool on_interop_stream) {
  static double left[CELLS], right[CELLS], product[CELLS];
  double *a = left, *b = right, *c = product;
  void *handle = new_cublas_handle();
  omp_interop_t object = omp_interop_none;
  if (on_interop_stream) {
#pragma omp interop init(targetsync : object)
    OK(cublasSetStream_v2(handle, omp_get_interop_ptr(object, omp_ipr_targetsync, NULL)));
  }
#pragma omp target data map(from : a[0 : CELLS], b[0 : CELLS], c[0 : CELLS])
  {
#pragma omp target teams distribute parallel for
    for (int i = 0; i < CELLS; i++)
      a[i] = i % 7, b[i] = i % 11, c[i] = -1;
#pragma omp target data use_device_ptr(a, b, c)
    OK(cublasDgemm_v2(handle, CUBLAS_NO_TRANSPOSE, CUBLAS_NO_TRANSPOSE, ORDER, ORDER, ORDER,
                      &(double){1}, a, ORDER, b, ORDER, &(double){0}, c, ORDER));
    if (on_interop_stream) {
#pragma omp interop use(object)
    } else {
      OK(cudaDeviceSynchronize());
    }
#pragma omp target teams distribute parallel for
    for (int i = 0; i < CELLS; i++)
      c[i] *= 2;
  }
  OK(cublasDestroy_v2(handle));
  if (on_interop_stream) {
#pragma omp interop destroy(object)
  }
  for (int cell = 0; cell < CELLS; cell++) {
    double expected = 0;
    for (int i = 0; i < ORDER; i++)
      expected += 2 * a[i * ORDER + cell % ORDER] * b[cell / ORDER * ORDER + i];
    assert_true(c[cell] == expected);
  }
}

TEST(cublas_multiplies_mapped_data) { multiply(false); }
TEST(cublas_runs_on_an_interop_stream) { multiply(true); }

int main(int argc, char **argv) {
  if (argc != 2)
    return 2;
  if (!strcmp(argv[1], "lighter"))
    prove_device(NULL);
  start_cudart();
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_region_and_the_routines_use_cudarts_memory),
      cmocka_unit_test(a_region_uses_managed_memory),
      cmocka_unit_test(cudart_sees_mapped_data_as_soon_as_a_construct_ends),
      cmocka_unit_test(cublas_multiplies_mapped_data),
      cmocka_unit_test(cublas_runs_on_an_interop_stream),
  };
  return cmocka_run_group_tests(tests, prove_device, NULL) != 0;
}
