/* Tests the grid shapes and the parameters that kernels are launched with. */
#include "mapping.h"

#define NEEDS_GPU() \
  SKIP_UNLESS(expected_place() == ON_GPU, "on the CPU device, libomp makes the teams")

#pragma omp begin declare target
/* Returns the hardware's threadIdx.x, or blockDim.x with `size`. With `of_group`, returns
 * blockIdx.x or gridDim.x instead. */
static int grid_value(bool of_group, bool size) {
#ifdef __NVPTX__
  if (of_group)
    return size ? __nvvm_read_ptx_sreg_nctaid_x() : __nvvm_read_ptx_sreg_ctaid_x();
  return size ? __nvvm_read_ptx_sreg_ntid_x() : __nvvm_read_ptx_sreg_tid_x();
#elif defined __AMDGPU__
  unsigned items = __builtin_amdgcn_workgroup_size_x();
  if (of_group)
    return (int)(size ? __builtin_amdgcn_grid_size_x() / items : __builtin_amdgcn_workgroup_id_x());
  return (int)(size ? items : __builtin_amdgcn_workitem_id_x());
#else
  (void)of_group;
  return size;
#endif
}

static int warp_size(void) {
#ifdef __AMDGPU__
  return (int)__builtin_amdgcn_wavefrontsize();
#else
  return 32;
#endif
}

static int *dynamic_shared_memory(void) {
#if defined __NVPTX__ || defined __AMDGPU__
  return llvm_omp_target_dynamic_shared_alloc();
#else
  return NULL;
#endif
}
#pragma omp end declare target

TEST(a_region_without_teams_runs_once) {
  int runs = 0, teams = 0;
#pragma omp target map(runs, teams)
  {
#pragma omp atomic
    runs++;
    teams = omp_get_num_teams();
  }
  assert_int_equal(runs, 1);
  assert_int_equal(teams, 1);
}

TEST(a_loop_runs_each_iteration_once) {
  static const int lengths[] = {0, 1, 31, 129, 5000, 20001};
  static int visits[20002];
  for (size_t n = 0; n < sizeof lengths / sizeof *lengths; n++) {
    int length = lengths[n];
    memset(visits, 0, sizeof visits);
#pragma omp target teams distribute parallel for
    for (int i = 0; i < length; i++)
      visits[i]++;
    for (int i = 0; i <= length; i++)
      assert_int_equal(visits[i], i < length);
  }
}

TEST(teams_may_have_serial_and_parallel_parts) {
  int sums[5] = {0};
#pragma omp target teams distribute map(sums)
  for (int team = 0; team < 5; team++) {
    int sum = team;
#pragma omp parallel for reduction(+ : sum)
    for (int i = 0; i < 100; i++)
      sum += i;
    sums[team] = sum;
  }
  assert_counts_from(4950, sums, 5);
}

TEST(clauses_set_the_shape_of_a_combined_loop) {
  NEEDS_GPU();
  volatile int asked_teams = 7, asked_threads = 48;
  int teams = 0, threads = 0;
#pragma omp target teams distribute parallel for num_teams(asked_teams) \
    thread_limit(asked_threads) map(teams, threads)
  for (int i = 0; i < 1000; i++)
    if (i == 0) {
      teams = omp_get_num_teams();
      threads = omp_get_num_threads();
    }
  assert_int_equal(teams, 7);
  assert_int_equal(threads, 48);
}

/* A call through a pointer may start a parallel region, which keeps the kernel in generic mode. */
#pragma omp begin declare target
static void store(int *to, int value) {
#if __clang_major__ >= 22 /* before clang 22, any call through a pointer is enough */
#pragma omp parallel num_threads(1)
#endif
  *to = value;
}
void (*volatile opaque_store)(int *to, int value) = store;
#pragma omp end declare target

TEST(a_generic_kernel_gets_a_warp_for_its_main_thread) {
  NEEDS_GPU();
  volatile int asked_threads = 64;
  int workers = 0, launched = 0, warp = 0;
#pragma omp target teams num_teams(1) thread_limit(asked_threads) map(workers, launched, warp)
  {
    opaque_store(&warp, warp_size());
    opaque_store(&launched, grid_value(false, true));
#pragma omp parallel
    if (omp_get_thread_num() == 0)
      workers = omp_get_num_threads();
  }
  assert_int_equal(workers, 64);
  assert_int_equal(launched, 64 + warp);
}

TEST(the_environment_sets_the_shape_where_no_clause_does) {
  NEEDS_GPU();
  SKIP_UNLESS(getenv("OMP_NUM_TEAMS"), "a run of its own sets the variables");
  int teams = 0, threads = 0;
#pragma omp target teams distribute parallel for map(teams, threads)
  for (int i = 0; i < 1000; i++)
    if (i == 0) {
      teams = omp_get_num_teams();
      threads = omp_get_num_threads();
    }
  assert_int_equal(teams, 5);
  assert_int_equal(threads, 40);
}

TEST(a_bare_kernel_gets_exactly_its_grid) {
  NEEDS_GPU();
  int cells[3 * 5] = {0}, *out = cells;
#pragma omp target teams ompx_bare num_teams(3) thread_limit(5) map(out[0 : 15])
  {
    int index = grid_value(true, false) * 5 + grid_value(false, false);
    out[index] = grid_value(true, true) * 1000 + grid_value(false, true) * 100 + index;
  }
  assert_counts_from(3500, cells, 15);
}

TEST(a_team_gets_its_dynamic_shared_memory) {
  NEEDS_GPU();
  enum { WORDS = 15000 }; /* more than a kernel gets without asking the driver */
  int seen[2] = {0};
#pragma omp target teams num_teams(2) ompx_dyn_cgroup_mem(WORDS * sizeof(int)) map(seen)
  {
    volatile int *shared = dynamic_shared_memory();
    if (shared) {
      shared[WORDS - 1] = omp_get_team_num() + 1;
      seen[omp_get_team_num()] = shared[WORDS - 1];
    }
  }
  assert_counts_from(1, seen, 2);
}

#define TEN(X, tens) \
  X(tens##0)         \
  X(tens##1) X(tens##2) X(tens##3) X(tens##4) X(tens##5) X(tens##6) X(tens##7) X(tens##8) X(tens##9)
#define SEVENTY(X) TEN(X, 1) TEN(X, 2) TEN(X, 3) TEN(X, 4) TEN(X, 5) TEN(X, 6) TEN(X, 7)
#define DEFINE(n) double parameter_##n = one * (n);
#define STORE(n) seen[(n) - 10] = (int)parameter_##n;

TEST(seventy_parameters_arrive_in_order) {
  volatile double one = 1;
  int seen[70] = {0};
  SEVENTY(DEFINE)
#pragma omp target map(from : seen)
  {
    SEVENTY(STORE);
  }
  assert_counts_from(10, seen, 70);
}

static void check_reduction(int teams, int length) {
  long sum = 5;
  int largest = 0;
#pragma omp target teams distribute parallel for num_teams(teams) thread_limit(32) \
    reduction(+ : sum) reduction(max : largest)
  for (int i = 1; i <= length; i++) {
    sum += i;
    largest = i > largest ? i : largest;
  }
  assert_int_equal(sum, 5 + (long)length * (length + 1) / 2);
  assert_int_equal(largest, length);
}

TEST(a_reduction_works_with_few_teams) {
  check_reduction(1, 100);
  check_reduction(2, 1000);
}

TEST(a_reduction_may_have_more_teams_than_buffer_records) {
  NEEDS_GPU();
  check_reduction(2500, 2500 * 32);
  check_reduction(3, 100);
}

int run_launches(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_region_without_teams_runs_once),
      cmocka_unit_test(a_loop_runs_each_iteration_once),
      cmocka_unit_test(teams_may_have_serial_and_parallel_parts),
      cmocka_unit_test(clauses_set_the_shape_of_a_combined_loop),
      cmocka_unit_test(a_generic_kernel_gets_a_warp_for_its_main_thread),
      cmocka_unit_test(the_environment_sets_the_shape_where_no_clause_does),
      cmocka_unit_test(a_bare_kernel_gets_exactly_its_grid),
      cmocka_unit_test(a_team_gets_its_dynamic_shared_memory),
      cmocka_unit_test(seventy_parameters_arrive_in_order),
      cmocka_unit_test(a_reduction_works_with_few_teams),
      cmocka_unit_test(a_reduction_may_have_more_teams_than_buffer_records),
  };
  return cmocka_run_group_tests_name("launches", tests, set_up, NULL);
}
