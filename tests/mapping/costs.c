/* Checks how many driver calls each construct makes, using the CUDA simulator's counters. */
#include "doubles/cuda/control.h"
#include "mapping.h"

static cuda_double driver;

static void need_call_counts(void) {
  SKIP_UNLESS(test_device_is("double") && cuda_double_open(&driver),
              "only the CUDA simulator counts calls");
  SKIP_UNLESS(!getenv("LIGHTER_CHECK"), "the check makes driver calls of its own");
}

static uint64_t total(cuda_double_counter counter) {
  return driver.count(counter, CUDA_DOUBLE_ALL_DEVICES);
}

static void assert_calls(int uploads, int launches, int downloads) {
  assert_int_equal(driver.calls("cuMemcpyHtoDAsync"), uploads);
  assert_int_equal(driver.calls("cuLaunchKernel"), launches);
  assert_int_equal(driver.calls("cuMemcpyDtoHAsync"), downloads);
  assert_int_equal(total(CUDA_DOUBLE_WAITS), 1);
  assert_int_equal(driver.calls("cuMemAlloc") + driver.calls("cuMemHostAlloc"), 0);
  assert_int_equal(driver.calls("cuMemFree") + driver.calls("cuStreamCreate"), 0);
}

TEST(eight_small_maps_share_one_upload_and_one_download) {
  need_call_counts();
  int a = 1, b = 2, c = 3, d[50] = {4}, e = 0, f = 0, g[50] = {0}, h = 0;
  for (int round = 0; round < 2; round++) {
    driver.reset_counts();
#pragma omp target map(to : a, b, d) map(tofrom : c, g, h) map(from : e, f)
    {
      e = a + b;
      f = c + d[0];
      g[49] += e;
      h += f;
    }
  }
  assert_calls(1, 1, 1);
  assert_int_equal(total(CUDA_DOUBLE_BYTES_FROM_PAGEABLE) + total(CUDA_DOUBLE_BYTES_TO_PAGEABLE),
                   0);
  assert_int_equal(g[49], 6);
  assert_int_equal(h, 14);
}

TEST(a_repeated_reduction_allocates_nothing) {
  need_call_counts();
  int sum = 0;
  for (int round = 0; round < 2; round++) {
    driver.reset_counts();
#pragma omp target teams distribute parallel for reduction(+ : sum)
    for (int i = 0; i < 300; i++)
      sum++;
  }
  assert_calls(1, 1, 1);
  assert_int_equal(sum, 600);
}

TEST(a_region_whose_data_is_present_is_one_launch) {
  need_call_counts();
  int values[4] = {0};
  struct {
    int *values;
  } view = {values};
#pragma omp target data map(view, view.values[0 : 4])
  {
    driver.reset_counts();
#pragma omp target map(view, view.values[0 : 4])
    view.values[3] = 1;
    assert_calls(0, 1, 0);
  }
  assert_int_equal(values[3], 1);
}

struct row {
  int length, *values;
};
#pragma omp declare mapper(struct row r) map(r, r.values[0 : r.length])

TEST(a_mapper_over_many_structs_makes_few_copies) {
  need_call_counts();
  enum { ROWS = 1000, LONGEST = 7 };
  static int storage[ROWS][2 * LONGEST];
  struct row *rows = calloc(ROWS, sizeof *rows);
  for (int i = 0; i < ROWS; i++) {
    rows[i] = (struct row){1 + i % LONGEST, storage[i]};
    count_from(i, storage[i], 2 * LONGEST);
  }
  driver.reset_counts();
#pragma omp target map(rows[0 : ROWS])
  for (int i = 0; i < ROWS; i++)
    rows[i].values[rows[i].length - 1] *= -1;
  assert_in_range(driver.calls("cuMemcpyHtoDAsync"), 1, 40);
  assert_in_range(driver.calls("cuMemcpyDtoHAsync"), 1, 40);
  for (int i = 0; i < ROWS; i++) {
    assert_ptr_equal(rows[i].values, storage[i]);
    storage[i][i % LONGEST] *= -1;
    assert_counts_from(i, storage[i], 2 * LONGEST);
  }
  free(rows);
}

TEST(a_strided_update_makes_few_copies_and_leaves_the_gaps_alone) {
  need_call_counts();
  enum { COUNT = 40000 }; /* more pieces than one batch holds */
  static int cells[COUNT / 4][4];
  int *values = (int *)cells;
  count_from(0, values, COUNT);
#pragma omp target data map(to : cells)
  {
    memset(values, -1, sizeof cells);
    driver.reset_counts();
#pragma omp target update from(cells[0 : COUNT / 4 : 1][0 : 2 : 2])
    assert_in_range(driver.calls("cuMemcpyDtoHAsync"), 1, 20);
    for (int i = 0; i < COUNT; i++)
      assert_int_equal(values[i], i % 2 ? -1 : i);

    memset(values, 0, sizeof cells);
#pragma omp target update to(cells[0 : 50 : 1][0 : 2 : 2])
#pragma omp target update from(cells)
  }
  for (int i = 0; i < COUNT; i++)
    assert_int_equal(values[i], i < 200 && i % 2 == 0 ? 0 : i);
}

int run_costs(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(eight_small_maps_share_one_upload_and_one_download),
      cmocka_unit_test(a_repeated_reduction_allocates_nothing),
      cmocka_unit_test(a_region_whose_data_is_present_is_one_launch),
      cmocka_unit_test(a_mapper_over_many_structs_makes_few_copies),
      cmocka_unit_test(a_strided_update_makes_few_copies_and_leaves_the_gaps_alone),
  };
  return cmocka_run_group_tests_name("costs", tests, set_up, NULL);
}
