/* Tests local variables that other threads access, the heap, and allocators. */
#include "device/device.h"

REGION_TEST(threads_get_blocks_of_their_own) {
  int self = omp_get_thread_num();
  size_t count = self % 16 == 3 ? 700 : 1 + (size_t)self;
  int *blocks[] = {malloc(count * sizeof(int)),
                   omp_alloc(count * sizeof(int), omp_default_mem_alloc)};
  for (int i = 0; i < 2; i++)
    blocks[i][0] = blocks[i][count - 1] = 2 * self + i;
  opaque(blocks[0]);
  opaque(blocks[1]);
#pragma omp barrier
  for (int i = 0; i < 2; i++) {
    REQUIRE(blocks[i][0] == 2 * self + i && blocks[i][count - 1] == 2 * self + i);
    REQUIRE((uintptr_t)blocks[i] % 16 == 0);
  }
  free(blocks[0]);
  omp_free(blocks[1], omp_default_mem_alloc);
}

REGION_TEST(a_threads_local_can_be_read_by_its_neighbour) {
  int self = omp_get_thread_num(), other = (self + 1) % team->threads, local[3] = {0, 0, self};
  const int *address = local;
  memcpy(&team->cells[2 * self], (const void *)&address, sizeof address);
#pragma omp parallel /* only this tells clang that it escapes */
  opaque(local);
#pragma omp barrier
  memcpy((void *)&address, &team->cells[2 * other], sizeof address);
  REQUIRE(address[2] == other);
#pragma omp barrier
}

static int fill_and_add(int depth);
#pragma omp begin declare target
int (*volatile descend)(int depth) = fill_and_add;
#pragma omp end declare target

static int fill_and_add(int depth) {
  int values[100], sum = 0;
#pragma omp parallel for
  for (int i = 0; i < 100; i++)
    values[i] = depth;
  opaque(values);
  if (depth)
    sum = descend(depth - 1);
  return sum + values[0] + values[99];
}

TEST(the_main_threads_locals_may_outgrow_shared_memory) {
  int sums[2] = {0};
#pragma omp target teams distribute num_teams(2) map(sums)
  for (int i = 0; i < 2; i++)
    sums[i] = fill_and_add(4 + i);
  assert_memory_equal(sums, ((int[]){20, 30}), sizeof sums);
}

TEST(freed_memory_is_used_again) {
  int successes = 0;
#pragma omp target map(successes)
  for (int i = 0; i < 24; i++) {
    void *block = omp_alloc(5 << 20, omp_default_mem_alloc);
    opaque(block);
    successes += block != NULL;
    omp_free(block, omp_default_mem_alloc);
  }
  assert_int_equal(successes, 24);
}

/* The blocks need 4 MiB together. */
TEST(large_blocks_are_found_by_many_threads_at_once) {
  enum { THREADS = 128, WORDS = 4000 };
  int sound = 0;
#pragma omp target parallel num_threads(THREADS) reduction(+ : sound)
  {
    long self = omp_get_thread_num();
    long *block = omp_alloc(WORDS * sizeof *block, omp_default_mem_alloc);
    if (block)
      block[0] = block[WORDS / 2] = block[WORDS - 1] = self;
#pragma omp barrier
    sound += block && block[0] == self && block[WORDS / 2] == self && block[WORDS - 1] == self;
    omp_free(block, omp_default_mem_alloc);
  }
  assert_int_equal(sound, THREADS);
}

TEST(allocators_align_clear_and_refuse) {
  struct team_data result = {0}, *team = &result;
#pragma omp target map(team[0 : 1])
  {
    omp_alloctrait_t traits[] = {{omp_atk_alignment, 512}};
    omp_allocator_handle_t aligned = omp_init_allocator(omp_default_mem_space, 1, traits);
    omp_set_default_allocator(aligned);
    int *numbers = omp_calloc(10, sizeof *numbers, omp_null_allocator);
    REQUIRE((uintptr_t)numbers % 512 == 0 && numbers[9] == 0);
    numbers[9] = 5;
    numbers = omp_realloc(numbers, 5000, aligned, aligned);
    REQUIRE((uintptr_t)numbers % 512 == 0 && numbers[9] == 5);
    omp_set_default_allocator(omp_default_mem_alloc);
    numbers = omp_realloc(numbers, 40, omp_null_allocator, omp_null_allocator);
    REQUIRE((uintptr_t)numbers % 512 == 0 && numbers[9] == 5);
    omp_set_default_allocator(aligned);
    omp_free(numbers, aligned);
    REQUIRE(!omp_alloc(SIZE_MAX / 2, aligned) && !omp_calloc(SIZE_MAX / 2, 4, aligned));
    REQUIRE(!omp_alloc(0, aligned) && omp_get_default_allocator() == aligned);
    omp_destroy_allocator(aligned);
    numbers = calloc(3, sizeof *numbers);
    opaque(numbers);
    REQUIRE(numbers[2] == 0);
    free(numbers);
    team->finishers++;
  }
  assert_int_equal(result.failed_line, 0);
  assert_int_equal(result.finishers, 1);
}

int run_memory(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(threads_get_blocks_of_their_own),
      cmocka_unit_test(a_threads_local_can_be_read_by_its_neighbour),
      cmocka_unit_test(the_main_threads_locals_may_outgrow_shared_memory),
      cmocka_unit_test(freed_memory_is_used_again),
      cmocka_unit_test(large_blocks_are_found_by_many_threads_at_once),
      cmocka_unit_test(allocators_align_clear_and_refuse),
  };
  return cmocka_run_group_tests_name("memory", tests, prove_device, NULL);
}
