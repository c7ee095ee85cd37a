/* Tests sections that are mapped after others of their array have been in use. This is a program of
 * its own, since what the runtime does depends on everything that has been mapped so far. */
#include "mapping.h"

enum { LENGTH = 4096, MIDDLE = 1000, FAR = 3001 };

static int cells[LENGTH];

static int number_cells(void **state) {
  count_from(0, cells, LENGTH);
  return prove_device(state);
}

/* Each test ends by copying the far cell to cell 1. */
static int check_copied(void **state) {
  (void)state;
  assert_false(is_present(cells) || is_present(cells + FAR));
  assert_int_equal(cells[1], FAR);
  return 0;
}

static void use_first_section(int *pointer) {
#pragma omp target
  pointer[2] = -2;
}

TEST(a_kernel_maps_the_first_section_that_has_an_offset) {
  int *pointer = cells;
#pragma omp target data map(pointer[0 : 4])
#pragma omp target map(pointer[FAR : 4])
  pointer[1] = pointer[FAR];
}

TEST(a_pointer_reaches_a_later_section) {
  int *pointer = cells;
#pragma omp target data map(pointer[0 : 4])
  {
    use_first_section(pointer);
#pragma omp target data map(pointer[FAR : 4])
#pragma omp target
    pointer[1] = pointer[FAR] + pointer[2] + 2;
  }
}

TEST(a_kernel_that_maps_a_section_reaches_a_used_one) {
  int *pointer = cells;
#pragma omp target data map(pointer[0 : 4])
  {
    use_first_section(pointer);
#pragma omp target map(pointer[FAR : 4])
    pointer[1] = pointer[FAR] + pointer[2] + 2;
  }
}

struct holder {
  int *values;
};

TEST(a_member_reaches_a_later_section) {
  struct holder holder = {cells};
#pragma omp target data map(to : holder) map(holder.values[0 : 4])
  {
#pragma omp target
    holder.values[2] = -2;
#pragma omp target data map(holder.values[FAR : 4])
#pragma omp target
    holder.values[1] = holder.values[FAR] + holder.values[2] + 2;
  }
}

TEST(a_later_section_fills_a_gap) {
  int *pointer = cells;
#pragma omp target data map(pointer[0 : 4], pointer[FAR : 4])
  {
    use_first_section(pointer);
#pragma omp target map(pointer[MIDDLE : 4])
    pointer[1] = pointer[FAR] + pointer[MIDDLE] - MIDDLE;
  }
}

/* The next two programs keep to OpenMP's rules, so their first section must not move. */

TEST(an_address_that_a_kernel_has_stored_stays_valid) {
  int *pointer = cells, *stored[2];
#pragma omp target data map(pointer[0 : 4]) map(alloc : stored)
  {
#pragma omp target
    stored[1] = pointer + 1;
#pragma omp target data map(pointer[FAR : 4])
    {
      use_first_section(pointer);
#pragma omp target
      *stored[1] = FAR;
    }
  }
}

TEST(an_address_that_a_kernel_has_returned_stays_valid) {
  int *pointer = cells;
  uintptr_t returned;
#pragma omp target data map(pointer[0 : 4])
  {
#pragma omp target map(from : returned)
    returned = (uintptr_t)(pointer + 1);
#pragma omp target data map(pointer[FAR : 4])
    {
      use_first_section(pointer);
#pragma omp target
      *(int *)returned = FAR;
    }
  }
}

TEST(one_delete_takes_every_section) {
#pragma omp target enter data map(to : cells[0 : 4])
#pragma omp target enter data map(to : cells[FAR : 4])
#pragma omp target
  cells[1] = cells[FAR];
#pragma omp target update from(cells)
#pragma omp target exit data map(delete : cells)
}

#define SECTION_TEST(name) cmocka_unit_test_setup_teardown(name, number_cells, check_copied)

int main(void) {
  const struct CMUnitTest tests[] = {
      SECTION_TEST(a_kernel_maps_the_first_section_that_has_an_offset),
      SECTION_TEST(a_pointer_reaches_a_later_section),
      SECTION_TEST(a_kernel_that_maps_a_section_reaches_a_used_one),
      SECTION_TEST(a_member_reaches_a_later_section),
      SECTION_TEST(a_later_section_fills_a_gap),
      SECTION_TEST(an_address_that_a_kernel_has_stored_stays_valid),
      SECTION_TEST(an_address_that_a_kernel_has_returned_stays_valid),
      SECTION_TEST(one_delete_takes_every_section),
  };
  return cmocka_run_group_tests_name("later sections", tests, NULL, NULL);
}
