/* Tests the alignment and placement of the CPU device's blocks. */
#include <string.h>

#include "core/memory/memory.h"
#include "support/test.h"

static struct lt_device *cpu;

static bool take_first(struct lt_device *device, void *unused) {
  (void)unused;
  cpu = device;
  return false;
}

static int set_up(void **state) {
  (void)state;
  return lt_devices_visit(1u << LT_FAMILY_CPU, take_first, NULL) || lt_device_open(cpu);
}

static void blocks_of_any_size_are_aligned_and_writable(void **state) {
  (void)state;
  for (size_t size = LT_ALIGNMENT; size <= 64 * LT_MIB; size *= 2) {
    struct lt_block block = {0};
    assert_ok(lt_block_alloc(cpu, LT_MEMORY_DEVICE, size, &block));
    assert_int_equal((uintptr_t)block.address % LT_ALIGNMENT, 0);
    memset(block.address, 1, size);
    lt_block_free(cpu, LT_MEMORY_DEVICE, &block);
  }
  assert_true(lt_memory_reclaim(cpu));
}

static void large_blocks_do_not_start_a_page(void **state) {
  (void)state;
  struct lt_block block = {0};
  assert_ok(lt_block_alloc(cpu, LT_MEMORY_DEVICE, 16 * LT_MIB, &block));
  assert_int_not_equal((uintptr_t)block.address % (4 * LT_KIB), 0);
  lt_block_free(cpu, LT_MEMORY_DEVICE, &block);
}

static void large_blocks_start_in_different_cache_sets(void **state) {
  (void)state;
  enum { BLOCKS = 32 };
  const size_t cache_way = 128 * LT_KIB;
  struct lt_block blocks[BLOCKS] = {0};
  for (size_t i = 0; i < BLOCKS; i++) {
    assert_ok(lt_block_alloc(cpu, LT_MEMORY_DEVICE, 4 * LT_MIB, &blocks[i]));
    blocks[i].address[blocks[i].size - 1] = 1;
    for (size_t earlier = 0; earlier < i; earlier++)
      assert_int_not_equal((uintptr_t)blocks[i].address % cache_way,
                           (uintptr_t)blocks[earlier].address % cache_way);
  }
  for (size_t i = 0; i < BLOCKS; i++)
    lt_block_free(cpu, LT_MEMORY_DEVICE, &blocks[i]);
  assert_true(lt_memory_reclaim(cpu));
}

static void a_size_that_would_wrap_is_refused(void **state) {
  (void)state;
  struct lt_block block;
  lt_status error = lt_block_alloc(cpu, LT_MEMORY_DEVICE, SIZE_MAX - 1, &block);
  assert_int_equal(error ? error->code : 0, LT_ERR_OUT_OF_RESOURCES);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(blocks_of_any_size_are_aligned_and_writable),
      cmocka_unit_test(large_blocks_do_not_start_a_page),
      cmocka_unit_test(large_blocks_start_in_different_cache_sets),
      cmocka_unit_test(a_size_that_would_wrap_is_refused),
  };
  return cmocka_run_group_tests(tests, set_up, NULL);
}
