/* Tests OpenMP's device memory routines, on two devices where there are two. */
#include <sched.h>
#include <stdatomic.h>

#include "doubles/cuda/control.h"
#include "omp/suite.h"

/* Some builds link against LLVM 19's library, which lacks these three routines. */
static const char *uid_of(int device) {
  return ((const char *(*)(int))dlsym(RTLD_DEFAULT, "omp_get_uid_from_device"))(device);
}

static int device_with(const char *uid) {
  return ((int (*)(const char *))dlsym(RTLD_DEFAULT, "omp_get_device_from_uid"))(uid);
}

static bool is_accessible(const void *address, size_t size, int device) {
  void *routine = dlsym(RTLD_DEFAULT, "omp_target_is_accessible");
  return ((int (*)(const void *, size_t, int))routine)(address, size, device);
}

/* omp.h does not declare these. */
void *llvm_omp_target_alloc_device(size_t size, int device);
void *llvm_omp_target_alloc_host(size_t size, int device);
void *llvm_omp_target_alloc_shared(size_t size, int device);
void llvm_omp_target_free_device(void *address, int device);
void llvm_omp_target_free_host(void *address, int device);
void llvm_omp_target_free_shared(void *address, int device);
void *llvm_omp_target_lock_mem(void *address, size_t size, int device);
void llvm_omp_target_unlock_mem(void *address, int device);

enum { LENGTH = 64, BYTES = LENGTH * sizeof(int), INITIAL_DEVICE = -1 };
#define HOST omp_get_initial_device()

static void need_two_devices(void) {
  SKIP_UNLESS(!test_device_is("any-gpu") || omp_get_num_devices() >= 2, "there is one such GPU");
  assert_true(omp_get_num_devices() >= 2);
}

/* Sets element i to start + i in a kernel. */
static void count_up(int *buffer, int start, int device) {
#pragma omp target is_device_ptr(buffer) device(device)
  for (int i = 0; i < LENGTH; i++)
    buffer[i] = current_place() == ON_HOST ? -1 : start + i;
}

static int peek(const int *buffer, int index, int device) {
  int value = 0;
#pragma omp target is_device_ptr(buffer) map(from : value) device(device)
  value = current_place() == ON_HOST ? -1 : buffer[index];
  return value;
}

static int *counted_buffer(int start, int device) {
  int *buffer = omp_target_alloc(BYTES, device);
  assert_non_null(buffer);
  count_up(buffer, start, device);
  return buffer;
}

static uint64_t pinned_bytes(void) {
  cuda_double control;
  return test_device_is("double") && cuda_double_open(&control)
             ? control.count(CUDA_DOUBLE_LIVE_PINNED_BYTES, CUDA_DOUBLE_ALL_DEVICES)
             : 0;
}

static void copies_honour_both_offsets(void **state) {
  (void)state;
  int *buffer = counted_buffer(100, 0), values[4] = {1, 2, 3, 4};
  assert_int_equal(omp_target_memcpy(buffer, values, 8, 20, 4, 0, HOST), 0);
  assert_int_equal(omp_target_memcpy(buffer, buffer, 4, 16, 240, 0, 0), 0);
  assert_int_equal(omp_target_memcpy(values, buffer, 16, 0, 16, HOST, 0), 0);
  assert_memory_equal(values, ((int[]){160, 2, 3, 107}), sizeof values);
  assert_int_equal(omp_target_memcpy(buffer, values, 0, 0, 0, 0, HOST), 0);
  omp_target_free(buffer, 0);
  assert_null(omp_target_alloc(0, 0));
  omp_target_free(NULL, 0);
}

static void minus_one_is_the_host(void **state) {
  (void)state;
  int *on_host = omp_target_alloc(BYTES, INITIAL_DEVICE), *buffer = counted_buffer(5, 0);
  assert_ptr_equal(omp_target_memset(on_host, 0, BYTES, INITIAL_DEVICE), on_host);
  assert_int_equal(omp_target_memcpy(on_host, buffer, 8, 0, 0, INITIAL_DEVICE, 0), 0);
  assert_int_equal(omp_target_memcpy(on_host, on_host, 4, 8, 0, HOST, INITIAL_DEVICE), 0);
  assert_memory_equal(on_host, ((int[]){5, 6, 5, 0}), 4 * sizeof(int));
  assert_true(omp_target_is_present(on_host, INITIAL_DEVICE));
  assert_true(is_accessible(on_host, BYTES, INITIAL_DEVICE));
  assert_ptr_equal(omp_get_mapped_ptr(on_host, INITIAL_DEVICE), on_host);
  omp_target_free(on_host, INITIAL_DEVICE);
  omp_target_free(buffer, 0);
}

static void two_devices_copy_to_each_other(void **state) {
  (void)state;
  need_two_devices();
  int *first = counted_buffer(100, 0), *second = counted_buffer(200, 1);
  assert_int_equal(omp_target_memcpy(second, first, 8, 0, 12, 1, 0), 0);
  assert_int_equal(omp_target_memcpy(first, second, 8, 0, 4, 0, 1), 0);
  assert_int_equal(peek(second, 0, 1), 103);
  assert_int_equal(peek(first, 0, 0), 104);
  assert_int_equal(peek(first, 1, 0), 202);
  assert_false(is_accessible(first, BYTES, 1));
  omp_target_free(first, 0);
  omp_target_free(second, 1);
}

static void two_devices_share_no_mappings(void **state) {
  (void)state;
  need_two_devices();
  int values[LENGTH] = {7};
#pragma omp target data map(to : values) device(0)
  {
    assert_false(omp_target_is_present(values, 1));
#pragma omp target data map(to : values) device(1)
    {
      count_up(omp_get_mapped_ptr(values, 0), 50, 0);
      assert_int_equal(peek(omp_get_mapped_ptr(values, 0), 0, 0), 50);
      assert_int_equal(peek(omp_get_mapped_ptr(values, 1), 0, 1), 7);
    }
  }
  assert_int_equal(values[0], 7);
}

static void memset_sets_exactly_its_bytes(void **state) {
  (void)state;
  int *buffer = counted_buffer(0, 0);
  unsigned char *start = (unsigned char *)buffer + 1, bytes[8];
  assert_ptr_equal(omp_target_memset(start, 0x1ab, 3, 0), start);
  assert_int_equal(omp_target_memcpy(bytes, buffer, 8, 0, 0, HOST, 0), 0);
  assert_memory_equal(bytes, "\0\xab\xab\xab\1\0\0", 8);
  omp_target_free(buffer, 0);
}

/* Copies a box from a 4 x 4 x 4 array on the device to a 3 x 4 x 5 array on the host, and checks
 * the result. */
static void assert_box_is_copied(const size_t volume[3], const size_t from_offsets[3]) {
  static const size_t to_offsets[] = {1, 0, 1}, to_extents[] = {3, 4, 5}, extents[] = {4, 4, 4};
  int *buffer = counted_buffer(1, 0), got[3][4][5] = {0}, expected[3][4][5] = {0};
  for (size_t i = 0; i < volume[0]; i++)
    for (size_t j = 0; j < volume[1]; j++)
      for (size_t k = 0; k < volume[2]; k++)
        expected[1 + i][j][1 + k] =
            (int)(1 + 16 * (from_offsets[0] + i) + 4 * (from_offsets[1] + j) + from_offsets[2] + k);
  assert_int_equal(omp_target_memcpy_rect(got, buffer, sizeof(int), 3, volume, to_offsets,
                                          from_offsets, to_extents, extents, HOST, 0),
                   0);
  assert_memory_equal(got, expected, sizeof got);
  omp_target_free(buffer, 0);
}

static void rectangular_copies_move_only_their_box(void **state) {
  (void)state;
  assert_box_is_copied((size_t[]){2, 3, 2}, (size_t[]){2, 1, 1});
  assert_box_is_copied((size_t[]){2, 4, 4}, (size_t[]){1, 0, 0});
  assert_box_is_copied((size_t[]){2, 0, 2}, (size_t[]){0, 0, 0});
  assert_true(omp_target_memcpy_rect(NULL, NULL, 0, 0, NULL, NULL, NULL, NULL, NULL, 0, HOST) >= 3);
}

static void rectangular_copies_join_whole_rows_and_keep_to_their_arrays(void **state) {
  (void)state;
  static const size_t origin[] = {0, 0}, third_row[] = {2, 0}, extents[] = {8, 8};
  int *buffer = counted_buffer(0, 0), rows[8][8] = {{-1}, {[7] = -2}};
  assert_int_equal(omp_target_memcpy_rect(buffer, rows, sizeof(int), 2, (size_t[]){2, 8}, third_row,
                                          origin, extents, extents, 0, HOST),
                   0);
  assert_int_not_equal(omp_target_memcpy_rect(buffer, rows, sizeof(int), 2, (size_t[]){7, 8},
                                              third_row, origin, extents, extents, 0, HOST),
                       0);
  static const int indexes[] = {15, 16, 31, 32}, values[] = {15, -1, -2, 32};
  for (int i = 0; i < 4; i++)
    assert_int_equal(peek(buffer, indexes[i], 0), values[i]);
  omp_target_free(buffer, 0);
}

/* The first task cannot finish until all the calls have returned, so a routine that waited would
 * hang and one that ignored its dependences would copy zeros. */
static void asynchronous_routines_are_ordered_by_depend_objects(void **state) {
  (void)state;
  static const size_t volume[] = {2, 2}, origin[] = {0, 0}, extents[] = {2, 2};
  int *buffer = counted_buffer(0, 0), sent[4] = {0}, received[4] = {0}, failures = 0;
  atomic_bool all_called = false;
  omp_depend_t objects[2];
#pragma omp parallel num_threads(2)
#pragma omp single
  {
#pragma omp depobj(objects[0]) depend(inout : buffer[0])
#pragma omp depobj(objects[1]) depend(in : sent)
#pragma omp task depend(out : sent)
    {
      while (!all_called)
        sched_yield();
      memcpy(sent, (int[]){1, 2, 3, 4}, sizeof sent);
    }
    failures += !!omp_target_memcpy_async(buffer, sent, sizeof sent, 0, 0, 0, HOST, 2, objects);
    failures += omp_target_memset_async(buffer, 0xff, sizeof(int), 0, 1, objects) != buffer;
    failures += !!omp_target_memcpy_rect_async(received, buffer, sizeof(int), 2, volume, origin,
                                               origin, extents, extents, HOST, 0, 1, objects);
    atomic_store(&all_called, true);
#pragma omp taskwait
#pragma omp depobj(objects[0]) destroy
#pragma omp depobj(objects[1]) destroy
  }
  assert_int_equal(failures, 0);
  assert_memory_equal(received, ((int[]){-1, 2, 3, 4}), sizeof received);
  omp_target_free(buffer, 0);
}

static void taskwait_waits_for_a_copy_outside_any_parallel_region(void **state) {
  (void)state;
  int *buffer = counted_buffer(9, 0), value = 0;
  assert_int_equal(omp_target_memcpy_async(&value, buffer, 4, 0, 4, HOST, 0, 0, NULL), 0);
#pragma omp taskwait
  assert_int_equal(value, 10);
  omp_target_free(buffer, 0);
}

static void presence_and_mapped_pointers_follow_the_table(void **state) {
  (void)state;
  int values[8] = {0, 1, 2, 3, 4, 5, 6, 7};
#pragma omp target data map(to : values[2 : 4])
  {
    for (int i = 0; i < 8; i++) {
      assert_int_equal(omp_target_is_present(&values[i], 0), i >= 2 && i < 6);
      assert_int_equal(omp_get_mapped_ptr(&values[i], 0) != NULL, i >= 2 && i < 6);
    }
    assert_ptr_not_equal(omp_get_mapped_ptr(&values[3], 0), &values[3]);
    assert_int_equal(peek(omp_get_mapped_ptr(&values[3], 0), 1, 0), 4);
  }
  assert_false(omp_target_is_present(&values[3], 0));
  assert_null(omp_get_mapped_ptr(NULL, 0));
}

static void an_association_lasts_until_it_is_undone(void **state) {
  (void)state;
  int *buffer = counted_buffer(100, 0), values[4] = {0};
  assert_int_equal(omp_target_associate_ptr(values, buffer, sizeof values, 8, 0), 0);
  assert_int_equal(omp_target_associate_ptr(values, buffer, sizeof values, 8, 0), 0);
  assert_int_not_equal(omp_target_associate_ptr(values, buffer, sizeof values, 0, 0), 0);
  assert_ptr_equal(omp_get_mapped_ptr(values + 1, 0), buffer + 3);
#pragma omp target map(values)
  values[0] *= 2;
#pragma omp target exit data map(delete : values)
  assert_int_equal(values[0], 0);
#pragma omp target update from(values)
  assert_memory_equal(values, ((int[]){204, 103, 104, 105}), sizeof values);

  assert_int_not_equal(omp_target_disassociate_ptr(values + 1, 0), 0);
  assert_int_equal(omp_target_disassociate_ptr(values, 0), 0);
  assert_false(omp_target_is_present(values, 0));
  assert_int_equal(peek(buffer, 2, 0), 204); /* the memory is still the program's */
#pragma omp target data map(alloc : values)
  assert_int_not_equal(omp_target_disassociate_ptr(values, 0), 0);
  omp_target_free(buffer, 0);
}

static void device_memory_is_accessible_to_its_device_within_its_bounds(void **state) {
  (void)state;
  int *buffer = counted_buffer(0, 0);
  assert_true(is_accessible(buffer + 1, BYTES - sizeof(int), 0));
  assert_false(is_accessible(buffer + 1, BYTES, 0));
  assert_false(is_accessible(buffer, BYTES, HOST));
  assert_false(is_accessible(&buffer, SIZE_MAX, HOST));
  assert_true(is_accessible(&buffer, sizeof buffer, HOST));
  if (!test_device_is("any-gpu")) /* some GPUs do reach all of the host's memory */
    assert_int_equal(is_accessible(&buffer, sizeof buffer, 0), test_device_is("cpu"));
  omp_target_free(buffer, 0);
}

static void a_mappings_copy_is_accessible_to_its_device(void **state) {
  (void)state;
  int values[LENGTH] = {0};
#pragma omp target data map(to : values)
  {
    const int *copy = omp_get_mapped_ptr(values, 0);
    assert_true(is_accessible(copy + 1, BYTES - sizeof(int), 0));
    assert_int_equal(is_accessible(copy, BYTES, HOST), test_device_is("cpu"));
  }
}

/* The base address of the copy lies in another allocation, as it can by chance, and the offset
 * leads into the mapping. */
static void a_copy_reaches_a_section_from_a_base_that_lies_in_other_memory(void **state) {
  (void)state;
  int values[LENGTH] = {0}, seven = 7;
  char *buffers[] = {omp_target_alloc(BYTES, 0), NULL};
#pragma omp target data map(values)
  {
    char *copy = omp_get_mapped_ptr(values, 0);
    buffers[1] = omp_target_alloc(BYTES, 0);
    char *below = buffers[buffers[0] > copy];
    if (below < copy)
      assert_int_equal(
          omp_target_memcpy(below, &seven, sizeof seven, (size_t)(copy - below), 0, 0, HOST), 0);
    else
      seven = 0;
  }
  omp_target_free(buffers[0], 0);
  omp_target_free(buffers[1], 0);
  SKIP_UNLESS(seven, "no allocation lies below the mapping");
  assert_int_equal(values[0], 7);
}

static void each_region_knows_its_devices_number(void **state) {
  (void)state;
  need_two_devices();
  for (int device = 0; device <= HOST; device++) {
    int numbers[2] = {-1, -1};
#pragma omp target parallel for num_threads(2) map(from : numbers) device(device)
    for (int i = 0; i < 2; i++)
      numbers[i] = omp_get_device_num();
    assert_int_equal(numbers[0], device);
    assert_int_equal(numbers[1], device);
  }
}

static void each_device_has_a_uid_of_its_own(void **state) {
  (void)state;
  for (int device = 0; device <= HOST; device++)
    assert_int_equal(device_with(uid_of(device)), device);
  assert_string_equal(uid_of(INITIAL_DEVICE), uid_of(HOST));
  assert_null(uid_of(HOST + 1));
  assert_int_equal(device_with("nobody's"), -2);
}

static void assert_host_and_device_access(int *memory) {
  assert_true(is_accessible(memory, BYTES, 0));
  assert_true(is_accessible(memory, BYTES, HOST));
  count_up(memory, 30, 0);
  memory[0] = memory[LENGTH - 1];
  assert_int_equal(peek(memory, 0, 0), 30 + LENGTH - 1);
}

static void assert_only_device_accesses(int *memory) {
  assert_false(is_accessible(memory, BYTES, HOST));
  count_up(memory, 30, 0);
  assert_int_equal(peek(memory, 1, 0), 31);
}

/* A range that runs past the end of a live allocation is not accessible to the host. Once the
 * memory is freed, the runtime no longer knows the range and accepts it. */
static void assert_is_freed(const int *memory) {
  assert_true(is_accessible(memory, 2 * BYTES, HOST));
}

static void llvms_allocators_return_each_kind_of_memory(void **state) {
  (void)state;
  int *memory[] = {llvm_omp_target_alloc_host(BYTES, 0), llvm_omp_target_alloc_shared(BYTES, 0),
                   llvm_omp_target_alloc_device(BYTES, 0)};
  assert_host_and_device_access(memory[0]);
  assert_host_and_device_access(memory[1]);
  assert_only_device_accesses(memory[2]);
  llvm_omp_target_free_host(memory[0], 0);
  llvm_omp_target_free_shared(memory[1], 0);
  llvm_omp_target_free_device(memory[2], 0);
  assert_is_freed(memory[2]);
}

static void omp_alloc_supports_llvms_allocators(void **state) {
  (void)state;
  const omp_allocator_handle_t allocators[] = {llvm_omp_target_host_mem_alloc,
                                               llvm_omp_target_shared_mem_alloc,
                                               llvm_omp_target_device_mem_alloc};
  for (int i = 0; i < 3; i++) {
    int *memory = omp_alloc(BYTES, allocators[i]);
    (i < 2 ? assert_host_and_device_access : assert_only_device_accesses)(memory);
    omp_free(memory, allocators[i]);
    assert_is_freed(memory);
  }
}

static void locked_memory_is_pinned_until_its_last_unlock(void **state) {
  (void)state;
  static int values[4096] = {11};
  int *buffer = counted_buffer(0, 0);
  uint64_t before = pinned_bytes();
  int *locked = llvm_omp_target_lock_mem(values, sizeof values, 0);
  assert_non_null(locked);
  if (!test_device_is("any-gpu")) /* some AMD GPUs see the memory at another address */
    assert_ptr_equal(locked, values);
  assert_ptr_equal(llvm_omp_target_lock_mem(values + 1, BYTES, 0), locked + 1);
  llvm_omp_target_unlock_mem(values + 1, 0);
  assert_int_equal(pinned_bytes() >= before + sizeof values, test_device_is("double"));
  assert_int_equal(omp_target_memcpy(buffer, values, BYTES, 0, 0, 0, HOST), 0);
  llvm_omp_target_unlock_mem(values, 0);
  assert_int_equal(pinned_bytes(), before);
  assert_int_equal(peek(buffer, 0, 0), 11);
  omp_target_free(buffer, 0);
}

/* The second free would abort the program if it reached the C library. */
static void host_memory_is_freed_only_once(void **state) {
  (void)state;
  void *memory = omp_target_alloc(BYTES, HOST);
  assert_non_null(memory);
  omp_target_free(memory, HOST);
  omp_target_free(memory, HOST);
}

static void a_copy_to_freed_or_unmapped_memory_fails(void **state) {
  (void)state;
  int values[LENGTH] = {0}, *buffer = counted_buffer(0, 0);
  omp_target_free(buffer, 0);
  assert_int_not_equal(omp_target_memcpy(buffer, values, BYTES, 0, 0, 0, HOST), 0);
#pragma omp target data map(to : values)
  buffer = omp_get_mapped_ptr(values, 0);
  assert_int_not_equal(omp_target_memcpy(values, buffer, BYTES, 0, 0, HOST, 0), 0);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(copies_honour_both_offsets),
      cmocka_unit_test(minus_one_is_the_host),
      cmocka_unit_test(two_devices_copy_to_each_other),
      cmocka_unit_test(two_devices_share_no_mappings),
      cmocka_unit_test(memset_sets_exactly_its_bytes),
      cmocka_unit_test(rectangular_copies_move_only_their_box),
      cmocka_unit_test(rectangular_copies_join_whole_rows_and_keep_to_their_arrays),
      cmocka_unit_test(asynchronous_routines_are_ordered_by_depend_objects),
      cmocka_unit_test(taskwait_waits_for_a_copy_outside_any_parallel_region),
      cmocka_unit_test(presence_and_mapped_pointers_follow_the_table),
      cmocka_unit_test(an_association_lasts_until_it_is_undone),
      cmocka_unit_test(device_memory_is_accessible_to_its_device_within_its_bounds),
      cmocka_unit_test(a_mappings_copy_is_accessible_to_its_device),
      cmocka_unit_test(a_copy_reaches_a_section_from_a_base_that_lies_in_other_memory),
      cmocka_unit_test(each_region_knows_its_devices_number),
      cmocka_unit_test(each_device_has_a_uid_of_its_own),
      cmocka_unit_test(llvms_allocators_return_each_kind_of_memory),
      cmocka_unit_test(omp_alloc_supports_llvms_allocators),
      cmocka_unit_test(locked_memory_is_pinned_until_its_last_unlock),
      cmocka_unit_test(host_memory_is_freed_only_once),
      cmocka_unit_test(a_copy_to_freed_or_unmapped_memory_fails),
  };
  return cmocka_run_group_tests(tests, prove_device, NULL) != 0;
}
