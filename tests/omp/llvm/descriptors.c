/* Tests the mapping of Fortran descriptors, both as flang 22 passes them and with the ATTACH map
 * type. */
#include "program.h"

static const struct tgt_kernel_args one_thread = {.version = 3, .teams = {1}, .threads = {1}};

static struct descriptor describe(int64_t *data, int64_t lower_bound, int64_t extent) {
  return (struct descriptor){data, sizeof *data, 0, lower_bound, extent, sizeof *data};
}

static struct clauses as_flang_22(struct descriptor *array, int64_t type) {
  struct clauses clauses = {0};
  add_clause(&clauses, array, array, sizeof *array, PARAMETER);
  add_clause(&clauses, array, array, sizeof *array, MEMBER_OF(0) | TGT_MAP_ALWAYS | TO);
  add_clause(&clauses, (void *)&array->data, array->data, (size_t)array->extent * sizeof(int64_t),
             MEMBER_OF(0) | TGT_MAP_POINTEE | type);
  return clauses;
}

static struct clauses with_attach(struct descriptor *array, int64_t type) {
  struct clauses clauses = {0};
  add_clause(&clauses, array->data, array->data, (size_t)array->extent * sizeof(int64_t), type);
  add_clause(&clauses, array, array->data, sizeof *array, TGT_MAP_ATTACH);
  return clauses;
}

static struct clauses descriptor_only(struct descriptor *array, int64_t type) {
  struct clauses clauses = {0};
  add_clause(&clauses, array, array, sizeof *array, type);
  return clauses;
}

TEST(a_descriptor_is_sent_again_without_losing_its_data) {
  int64_t data[3] = {100, 100, 100};
  struct descriptor array = describe(data, 1, 3);
  struct clauses clauses = as_flang_22(&array, TO | FROM);
  enter_data(&clauses);
  array.lower_bound = 5;
  launch(&regions.number_elements, &clauses, one_thread);
  assert_int_equal(data[0], 100);
  exit_data(&clauses);
  assert_memory_equal(data, ((int64_t[]){105, 106, 107}), sizeof data);
  assert_ptr_equal(array.data, data);
  assert_false(omp_target_is_present(&array, DEVICE) || omp_target_is_present(data, DEVICE));
}

TEST(an_unallocated_array_stays_unallocated) {
  struct descriptor array = describe(NULL, 1, 1000), copy;
  struct clauses clauses = as_flang_22(&array, TO | FROM);
  enter_data(&clauses);
  read_device(&copy, &array, sizeof copy);
  exit_data(&clauses);
  assert_null(copy.data);
  assert_false(omp_target_is_present(&array, DEVICE));
}

TEST(attaching_a_descriptor_sends_its_bounds) {
  int64_t data[2][3] = {{0}};
  struct descriptor array = {0};
  struct clauses descriptor = descriptor_only(&array, PARAMETER);
  enter_data(&descriptor);
  for (int i = 0; i < 2; i++) {
    array = describe(data[i], 10 * i + 1, 3 - i);
    struct clauses clauses = with_attach(&array, TO | FROM);
    add_clause(&clauses, &array, &array, sizeof array, PARAMETER);
    launch(&regions.number_elements, &clauses, one_thread);
  }
  exit_data(&descriptor);
  assert_memory_equal(data, ((int64_t[]){1, 2, 3, 11, 12, 0}), sizeof data);
}

/* The device's address combined with the host's bounds, or the reverse, would describe memory that
 * does not exist. */
TEST(copies_skip_the_whole_of_an_attached_descriptor) {
  int64_t first[4] = {0}, second[1] = {0};
  struct descriptor array = describe(first, 1, 4), copy;
  struct clauses descriptor = descriptor_only(&array, TO), data = with_attach(&array, TO);
  enter_data(&descriptor);
  enter_data(&data);
  array = describe(second, 1, 1);
  update(&descriptor);
  read_device(&copy, &array, sizeof copy);
  exit_data(&data);
  descriptor = descriptor_only(&array, FROM);
  exit_data(&descriptor);
  assert_int_equal(copy.extent, 4);
  assert_ptr_equal(array.data, second);
  assert_int_equal(array.extent, 1);
}

TEST(a_private_descriptor_holds_the_devices_address) {
  int64_t data[2] = {0};
  struct descriptor array = describe(data, 3, 2);
  struct clauses clauses = {0};
  add_clause(&clauses, &array, data, sizeof array, TGT_MAP_PRIVATE | TGT_MAP_ATTACH | PARAMETER);
  add_clause(&clauses, data, data, sizeof data, TO | FROM);
  launch(&regions.number_elements, &clauses, one_thread);
  assert_memory_equal(data, ((int64_t[]){3, 4}), sizeof data);
  assert_ptr_equal(array.data, data);
}

int run_descriptors(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_descriptor_is_sent_again_without_losing_its_data),
      cmocka_unit_test(an_unallocated_array_stays_unallocated),
      cmocka_unit_test(attaching_a_descriptor_sends_its_bounds),
      cmocka_unit_test(copies_skip_the_whole_of_an_attached_descriptor),
      cmocka_unit_test(a_private_descriptor_holds_the_devices_address),
  };
  return cmocka_run_group_tests_name("descriptors", tests, set_up, NULL);
}
