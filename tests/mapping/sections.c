/* Tests that a kernel reaches every mapped section of an array, however they were mapped. */
#include "mapping.h"

enum { LENGTH = 4096, FAR = 3001 };

static int cells[LENGTH];

static int number_cells(void **state) {
  (void)state;
  count_from(0, cells, LENGTH);
  return 0;
}

/* The kernels swap two cells, and no other may change. */
static int check_swapped(void **state) {
  (void)state;
  assert_false(is_present(cells + 1) || is_present(cells + FAR));
  for (int i = 0; i < LENGTH; i++)
    assert_int_equal(cells[i], i == 1 ? FAR : i == FAR ? 1 : i);
  return 0;
}

#define SWAP(array)            \
  {                            \
    int first = (array)[1];    \
    (array)[1] = (array)[FAR]; \
    (array)[FAR] = first;      \
  }

TEST(a_kernel_maps_two_sections) {
  int *pointer = cells;
#pragma omp target map(pointer[FAR : 4], pointer[1 : 3])
  SWAP(pointer)
}

TEST(a_kernel_maps_one_section_and_finds_the_other) {
  int *pointer = cells;
#pragma omp target data map(pointer[0 : 4])
#pragma omp target map(pointer[0 : 4], pointer[FAR : 4])
  SWAP(pointer)
}

TEST(one_data_construct_maps_both) {
  int *pointer = cells;
#pragma omp target data map(pointer[0 : 4], pointer[FAR : 4])
  {
    assert_ptr_equal((int *)on_device(cells) + FAR, on_device(cells + FAR));
    assert_false(is_present(cells + 4));
#pragma omp target
    SWAP(pointer)
  }
}

TEST(separate_constructs_map_parts_of_an_implicitly_mapped_array) {
#pragma omp target enter data map(to : cells[0 : 4])
#pragma omp target
  cells[1] = -cells[1];
#pragma omp target enter data map(to : cells[FAR : 4])
#pragma omp target
  {
    cells[1] = -cells[1];
    SWAP(cells)
  }
#pragma omp target exit data map(from : cells[0 : 4])
#pragma omp target exit data map(from : cells[FAR : 4])
}

TEST(separate_constructs_map_what_a_pointer_reaches) {
  int *pointer = cells;
#pragma omp target data map(pointer[FAR : 4])
#pragma omp target data map(pointer[0 : 4])
#pragma omp target
  SWAP(pointer)
}

TEST(a_kernel_reaches_a_section_that_it_does_not_name) {
#pragma omp target data map(cells[0 : 4])
#pragma omp target map(cells[FAR : 4])
  SWAP(cells)
}

struct holder {
  int *values;
};

TEST(a_member_points_to_two_sections) {
  struct holder holder = {cells};
#pragma omp target data map(to : holder) map(holder.values[0 : 4], holder.values[FAR : 4])
#pragma omp target
  SWAP(holder.values)
}

TEST(a_member_gets_its_sections_one_by_one) {
  struct holder holder = {cells};
#pragma omp target data map(to : holder)
#pragma omp target data map(holder.values[0 : 4])
#pragma omp target data map(holder.values[FAR : 4])
#pragma omp target
  SWAP(holder.values)
}

TEST(an_attached_pointer_follows_a_section_that_moves) {
  struct holder holder = {cells};
#pragma omp target data map(to : holder) map(holder.values[0 : 4])
#pragma omp target data map(cells[FAR : 4])
#pragma omp target
  {
    int first = holder.values[1];
    holder.values[1] = cells[FAR];
    cells[FAR] = first + cells[0];
  }
}

TEST(an_update_copies_every_section) {
#pragma omp target data map(to : cells[0 : 4])
#pragma omp target data map(to : cells[FAR : 4])
  {
#pragma omp target
    SWAP(cells)
#pragma omp target update from(cells)
  }
}

TEST(a_section_stays_where_a_kernel_has_said_that_it_is) {
  struct {
    int *address;
    long count;
  } found = {0};
  int *pointer = cells;
#pragma omp target data map(pointer[0 : 4])
  {
#pragma omp target map(found)
    found.address = pointer + 1;
#pragma omp target map(pointer[FAR : 4])
    pointer[FAR] = 1;
    int *address = found.address;
#pragma omp target is_device_ptr(address)
    *address = FAR;
  }
}

/* Double buffering: the next chunk is on the device while a kernel works on the current one. */
TEST(a_pointer_reaches_the_current_chunk_of_a_pipeline) {
  enum { CHUNK = 512 };
  int *pointer = cells;
#pragma omp target enter data map(to : pointer[0 : CHUNK])
  for (int at = 0; at < LENGTH; at += CHUNK) {
#pragma omp target enter data map(to : pointer[at + CHUNK : CHUNK]) if (at + CHUNK < LENGTH)
#pragma omp target
    for (int i = at; i < at + CHUNK; i++)
      pointer[i] = pointer[i] == 1 ? FAR : pointer[i] == FAR ? 1 : pointer[i];
#pragma omp target exit data map(from : pointer[at : CHUNK])
  }
}

TEST(sections_move_while_other_threads_use_them) {
  enum { ROUNDS = 20, THREADS = 4 };
  int *pointer = cells;
#pragma omp target data map(pointer[0 : 4])
  {
#pragma omp parallel for num_threads(THREADS)
    for (int i = 0; i < ROUNDS * THREADS; i++) {
      int own = 8 + 4 * i;
#pragma omp target map(pointer[0 : 4], pointer[own : 2])
      {
#pragma omp atomic
        pointer[2] += pointer[own] - own + 1;
      }
    }
#pragma omp target map(pointer[0 : 4], pointer[FAR : 4])
    {
      pointer[2] -= ROUNDS * THREADS;
      SWAP(pointer)
    }
  }
}

#define SECTION_TEST(name) cmocka_unit_test_setup_teardown(name, number_cells, check_swapped)

int run_sections(void) {
  const struct CMUnitTest tests[] = {
      SECTION_TEST(a_kernel_maps_two_sections),
      SECTION_TEST(a_kernel_maps_one_section_and_finds_the_other),
      SECTION_TEST(one_data_construct_maps_both),
      SECTION_TEST(separate_constructs_map_parts_of_an_implicitly_mapped_array),
      SECTION_TEST(separate_constructs_map_what_a_pointer_reaches),
      SECTION_TEST(a_kernel_reaches_a_section_that_it_does_not_name),
      SECTION_TEST(a_member_points_to_two_sections),
      SECTION_TEST(a_member_gets_its_sections_one_by_one),
      SECTION_TEST(an_attached_pointer_follows_a_section_that_moves),
      SECTION_TEST(an_update_copies_every_section),
      SECTION_TEST(a_section_stays_where_a_kernel_has_said_that_it_is),
      SECTION_TEST(a_pointer_reaches_the_current_chunk_of_a_pipeline),
      SECTION_TEST(sections_move_while_other_threads_use_them),
  };
  return cmocka_run_group_tests_name("sections", tests, set_up, NULL);
}
