/* Tests the memory pool on a simulated GPU with 256 MiB, of which the pool may keep an eighth. With
 * LIGHTER_POOL_LIMIT=off, it tests that the pool keeps nothing. */
#include "core/fixture.h"
#include "support/random.h"
#include "support/threads.h"

#include "base/range_map.h"
#include "base/settings.h"

static int set_up(void **state) {
  (void)state;
  return open_gpu("sm_90:mem=256M");
}

static int reclaim_and_check_for_leaks(void **state) {
  (void)state;
  lt_memory_reclaim(gpu);
  driver.reset_counts();
  return counted(CUDA_DOUBLE_LIVE_DEVICE_BYTES) != 0;
}

static struct lt_block alloc_block(size_t size) {
  struct lt_block block = {0};
  assert_ok(lt_block_alloc(gpu, LT_MEMORY_DEVICE, size, &block));
  return block;
}

static void free_block(struct lt_block block) { lt_block_free(gpu, LT_MEMORY_DEVICE, &block); }

static void warm_allocations_do_not_reach_the_driver(void **state) {
  (void)state;
  static const size_t sizes[] = {1, 1000, 100000, 16 * LT_MIB};
  for (int round = 0; round < 100; round++)
    for (size_t i = 0; i < LT_COUNT(sizes); i++)
      free_block(alloc_block(sizes[i]));
  assert_int_equal(driver.calls("cuMemAlloc"), LT_COUNT(sizes));
  assert_int_equal(driver.calls("cuMemFree"), 0);
}

static void small_blocks_share_the_drivers_allocations(void **state) {
  (void)state;
  static struct lt_block blocks[20000];
  for (size_t i = 0; i < LT_COUNT(blocks); i++)
    blocks[i] = alloc_block(8);
  assert_in_range(driver.calls("cuMemAlloc"), 1, 5);
  for (size_t i = 0; i < LT_COUNT(blocks); i++)
    free_block(blocks[i]);
}

static void idle_memory_is_given_back_before_running_out(void **state) {
  (void)state;
  free_block(alloc_block(30 * LT_MIB));
  free_block(alloc_block(100));
  assert_true(counted(CUDA_DOUBLE_LIVE_DEVICE_BYTES) > 30 * LT_MIB);
  struct lt_block all = alloc_block(256 * LT_MIB), more;
  lt_status error = lt_block_alloc(gpu, LT_MEMORY_DEVICE, 100, &more);
  assert_int_equal(error ? error->code : 0, LT_ERR_OUT_OF_RESOURCES);
  assert_contains(error ? error->text : NULL, "cuda:0: cannot allocate 100 bytes of device memory");
  free_block(all);
  free_block(alloc_block(100));
}

static void memory_that_queued_work_uses_is_waited_for(void **state) {
  (void)state;
  struct lt_queue *queue = NULL;
  void *first = NULL, *second = NULL;
  assert_ok(lt_queue_create(gpu, &queue));
  assert_ok(lt_memory_alloc(gpu, LT_MEMORY_DEVICE, LT_MIB, 0, NULL, &first));
  driver.hold(CUDA_DOUBLE_UNTIL_RELEASED);
  assert_ok(lt_queue_fill(queue, first, "x", 1, LT_MIB));
  assert_ok(lt_memory_free(first));
  assert_ok(lt_memory_alloc(gpu, LT_MEMORY_DEVICE, LT_MIB, 0, NULL, &second));
  assert_ptr_not_equal(first, second);
  driver.release();
  free_block(alloc_block(255 * LT_MIB));
  assert_ok(lt_memory_free(second));
  lt_queue_destroy(queue);
}

static void idle_memory_is_bounded(void **state) {
  (void)state;
  struct lt_block blocks[20];
  for (size_t i = 0; i < LT_COUNT(blocks); i++)
    blocks[i] = alloc_block(10 * LT_MIB);
  for (size_t i = 0; i < LT_COUNT(blocks); i++)
    free_block(blocks[i]);
  assert_in_range(counted(CUDA_DOUBLE_LIVE_DEVICE_BYTES), 10 * LT_MIB, 32 * LT_MIB);
  struct lt_block smaller = alloc_block(LT_MIB);
  assert_true(smaller.size < 2 * LT_MIB);
  free_block(smaller);
}

static struct lt_lock live_lock;
static struct lt_range_map live;

static bool is_disjoint_and_aligned(const struct lt_block *block, size_t size,
                                    struct lt_range *range) {
  size_t alignment = 16;
  while (alignment < lt_min(size, LT_ALIGNMENT))
    alignment *= 2;
  *range = (struct lt_range){(uintptr_t)block->address, (uintptr_t)block->address + block->size};
  lt_lock_acquire(&live_lock);
  bool disjoint =
      !lt_range_map_overlap(&live, range->begin, range->end) && !lt_range_map_insert(&live, range);
  lt_lock_release(&live_lock);
  return disjoint && block->size >= size && range->begin % alignment == 0;
}

static bool churn(void *next_seed) {
  enum { HELD = 100, ROUNDS = 10000 };
  uint64_t seed = ++*(atomic_int *)next_seed;
  struct lt_block blocks[HELD] = {0};
  struct lt_range ranges[HELD];
  for (uint32_t round = 0; round < ROUNDS + HELD; round++) {
    uint32_t i = round < ROUNDS ? test_random(&seed, HELD) : round - ROUNDS;
    size_t size = 1 + test_random(&seed, 2u << test_random(&seed, 18));
    if (blocks[i].address) {
      lt_lock_acquire(&live_lock);
      lt_range_map_remove(&live, &ranges[i]);
      lt_lock_release(&live_lock);
      free_block(blocks[i]);
      blocks[i].address = NULL;
    } else if (round < ROUNDS && (lt_block_alloc(gpu, LT_MEMORY_DEVICE, size, &blocks[i]) ||
                                  !is_disjoint_and_aligned(&blocks[i], size, &ranges[i]))) {
      return false;
    }
  }
  return true;
}

static void blocks_never_overlap(void **state) {
  (void)state;
  atomic_int next_seed = 0;
  test_race(churn, &next_seed);
}

static void a_disabled_pool_keeps_nothing(void **state) {
  (void)state;
  for (int i = 0; i < 3; i++)
    free_block(alloc_block(100));
  assert_int_equal(driver.calls("cuMemAlloc"), 3);
  assert_int_equal(counted(CUDA_DOUBLE_LIVE_DEVICE_BYTES), 0);
}

#define TEST(name) cmocka_unit_test_teardown(name, reclaim_and_check_for_leaks)

int main(void) {
  const struct CMUnitTest on[] = {
      TEST(warm_allocations_do_not_reach_the_driver),
      TEST(small_blocks_share_the_drivers_allocations),
      TEST(idle_memory_is_given_back_before_running_out),
      TEST(memory_that_queued_work_uses_is_waited_for),
      TEST(idle_memory_is_bounded),
      TEST(blocks_never_overlap),
  };
  const struct CMUnitTest off[] = {TEST(a_disabled_pool_keeps_nothing),
                                   TEST(memory_that_queued_work_uses_is_waited_for)};
  if (lt_settings()->pool_limit == 0)
    return cmocka_run_group_tests(off, set_up, NULL);
  return cmocka_run_group_tests(on, set_up, NULL);
}
