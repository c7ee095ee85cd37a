/* Checks how the driver allocates, pins, copies and fills memory. */
#include "harness.h"

TEST(sizes_at_both_extremes_are_refused) {
  cu_address address;
  start(0);
  GIVES(INVALID_VALUE, cuMemAlloc(&address, 0));
  GIVES(OUT_OF_MEMORY, cuMemAlloc(&address, (size_t)1 << 40));
  OK(cuMemAlloc(&address, 1));
  assert_int_equal(address % 256, 0);
}

TEST(only_the_start_of_an_allocation_can_be_freed) {
  start(0);
  cu_address address = device_zeros(KIB);
  GIVES(INVALID_VALUE, cuMemFree(address + 256));
  OK(cuMemFree(address));
}

TEST(copies_stay_inside_their_allocations) {
  static char buffer[2 * KIB];
  start(0);
  cu_address small = device_zeros(KIB), large = device_zeros(8 * MIB);
  char *pinned = pinned_zeros(4 * KIB);
  GIVES(INVALID_VALUE, cuMemcpyHtoDAsync(small + 1, buffer, KIB, NULL));
  GIVES(INVALID_VALUE, cuMemcpyDtoHAsync(buffer, small, KIB + 1, NULL));
  GIVES(INVALID_VALUE, cuMemcpyDtoDAsync(large, small, 2 * KIB, NULL));
  GIVES(INVALID_VALUE, cuMemcpyHtoDAsync(large, pinned, 8 * MIB, NULL));
  OK(cuMemcpyHtoDAsync(small + 1, buffer, KIB - 1, NULL));
  OK(cuStreamSynchronize(NULL));
}

TEST(fills_need_alignment_and_repeat_their_pattern) {
  static const unsigned char expected[16] = {0, 9, 9, 9, 1, 2, 1, 2, 1, 2, 0, 0, 1, 2, 3, 4};
  unsigned char seen[16];
  start(0);
  cu_address address = device_zeros(sizeof seen), copy = device_zeros(sizeof seen);
  GIVES(INVALID_VALUE, cuMemsetD32Async(address + 2, 0, 1, NULL));
  OK(cuMemsetD8Async(address + 1, 9, 3, NULL));
  OK(cuMemsetD16Async(address + 4, 0x0201, 3, NULL));
  OK(cuMemsetD32Async(address + 12, 0x04030201, 1, NULL));
  OK(cuMemcpyDtoDAsync(copy, address, sizeof seen, NULL));
  OK(cuMemcpyDtoH(seen, copy, sizeof seen));
  assert_memory_equal(seen, expected, sizeof seen);
}

TEST(a_range_can_be_registered_once) {
  static _Alignas(4096) char buffer[256 * KIB];
  start(0);
  OK(cuMemHostRegister(buffer, 128 * KIB, LT_CU_MEMHOSTREGISTER_PORTABLE));
  GIVES(HOST_MEMORY_ALREADY_REGISTERED, cuMemHostRegister(buffer + 64 * KIB, 128 * KIB, 0));
  OK(cuMemHostUnregister(buffer));
  GIVES(HOST_MEMORY_NOT_REGISTERED, cuMemHostUnregister(buffer));
  OK(cuMemHostRegister(buffer + 64 * KIB, 128 * KIB, 0));
}

TEST(read_only_pages_can_be_registered_as_such) {
  static const _Alignas(4096) char table[4096] = "constant";
  start(0);
  OK(cuMemHostRegister((void *)table, sizeof table, LT_CU_MEMHOSTREGISTER_READ_ONLY));
}

static unsigned memory_type(cu_address address) {
  unsigned type = 99;
  OK(cuPointerGetAttributes(1, (cu_enum[]){LT_CU_POINTER_ATTRIBUTE_MEMORY_TYPE}, (void *[]){&type},
                            address));
  return type;
}

TEST(pointers_are_identified) {
  cu_address base;
  size_t size;
  start(0);
  cu_address address = device_zeros(KIB);
  assert_int_equal(memory_type(address + 5), LT_CU_MEMORYTYPE_DEVICE);
  assert_int_equal(memory_type((uintptr_t)pinned_zeros(KIB)), LT_CU_MEMORYTYPE_HOST);
  assert_int_equal(memory_type((uintptr_t)&size), 0);
  cu_enum range[] = {LT_CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, LT_CU_POINTER_ATTRIBUTE_RANGE_SIZE};
  OK(cuPointerGetAttributes(2, range, (void *[]){&base, &size}, address + 5));
  assert_int_equal(base, address);
  assert_int_equal(size, KIB);
}

const struct CMUnitTest memory_tests[] = {
    cmocka_unit_test(sizes_at_both_extremes_are_refused),
    cmocka_unit_test(only_the_start_of_an_allocation_can_be_freed),
    cmocka_unit_test(copies_stay_inside_their_allocations),
    cmocka_unit_test(fills_need_alignment_and_repeat_their_pattern),
    cmocka_unit_test(a_range_can_be_registered_once),
    cmocka_unit_test(read_only_pages_can_be_registered_as_such),
    cmocka_unit_test(pointers_are_identified),
    {0},
};
