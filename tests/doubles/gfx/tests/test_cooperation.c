/* Tests work-items that share memory, wait for each other, or wait for the host. */
#include <pthread.h>
#include <unistd.h>

#include "atomics.h"
#include "harness.h"
#include "support/random.h"

enum { GROUPS = 9, ITEMS = GROUPS * GROUP_SIZE };

static int fresh_memory(void **state) {
  (void)state;
  uint64_t seed = 1;
  memset(memory.out, 0, sizeof memory.out);
  for (size_t i = 0; i < ITEMS; i++)
    memory.in[i] = (uint64_t)test_random(&seed, INT32_MAX) * 0x9e3779b97f4a7c15;
  return 0;
}

static void run(const char *kernel, uint32_t groups, uint64_t argument) {
  finish((struct launch){.kernel = kernel,
                         .grid = {groups * GROUP_SIZE},
                         .group = {GROUP_SIZE},
                         .argument = argument});
}

static void each_item_of_a_ragged_grid_runs_once(void **state) {
  (void)state;
  finish((struct launch){
      .kernel = "coordinates", .grid = {13, 16, 4}, .group = {5, 7, 3}, .argument = 6});
  for (size_t i = 0; i < ITEMS; i++)
    assert_int_equal(memory.out[i], i % 16 < 13 && i / 256 < 4 ? 6 : 0);
}

static void barriers_order_lds(void **state) {
  (void)state;
  run("prefix_sums", GROUPS, 0);
  for (uint64_t i = 0, sum = 0; i < ITEMS; i++) {
    sum = (i % GROUP_SIZE ? sum : 0) + memory.in[i];
    assert_int_equal(memory.out[i], sum);
  }
}

static void a_barrier_does_not_wait_for_a_wave_that_ended(void **state) {
  (void)state;
  run("early_exit", 1, 0);
  for (size_t i = 0; i < GROUP_SIZE; i++)
    assert_int_equal(memory.out[i], i / 64 == 1 ? 0 : memory.in[i < 64 ? i + 192 : i % 64]);
}

static void the_packet_can_add_lds(void **state) {
  (void)state;
  finish((struct launch){.kernel = "dynamic_lds",
                         .grid = {GROUP_SIZE},
                         .group = {GROUP_SIZE},
                         .dynamic_lds = 2 * GROUP_SIZE});
  for (size_t i = 0; i < GROUP_SIZE; i++)
    assert_int_equal(memory.out[i], (uint16_t)memory.in[GROUP_SIZE - 1 - i]);
}

static void a_flat_pointer_reaches_any_memory(void **state) {
  (void)state;
  static const uint64_t factors[] = {1 + 15 + 7, 1 + 5 + 21, 3 + 5 + 7};
  run("flat_pointers", 1, 0);
  for (size_t i = 0; i < GROUP_SIZE; i++)
    assert_int_equal(memory.out[i], memory.in[i] * factors[i % 3]);
}

static void lanes_exchange_values(void **state) {
  (void)state;
  run("lane_moves", 1, 41);
  for (size_t i = 0; i < GROUP_SIZE; i++) {
    const uint64_t *wave = memory.in + i / 64 * 64, *got = memory.out + 5 * i;
    assert_int_equal(got[0], (uint32_t)wave[(i * 5 + 1) % 64]);
    assert_int_equal(got[1], (uint32_t)wave[41]);
    for (size_t lane = 0; lane < 64; lane++)
      assert_int_equal(got[2] >> lane & 1, wave[lane] & 1);
    assert_int_equal(got[3], i % 16 ? (uint32_t)memory.in[i - 1] : 9);
    assert_int_equal(got[4], i % 64);
  }
}

static void check_atomics(const char *kernel, uint32_t groups) {
  uint64_t expected[ATOMIC_WORDS] = {0};
  memset(expected, 0x35, FIRST_REAL * sizeof *expected);
  memcpy(memory.out, expected, sizeof expected);
  run(kernel, groups, 0);
  for (size_t i = 0; i < (size_t)groups * GROUP_SIZE; i++)
    APPLY_ATOMICS(expected, memory.in[i], );
  assert_memory_equal(memory.out, expected, sizeof expected);
}

static void atomics_match_the_host(void **state) {
  (void)state;
  check_atomics("global_atomics", 3);
  check_atomics("lds_atomics", 1);
}

static void a_spin_lock_excludes_other_waves(void **state) {
  (void)state;
  run("spin_lock", GROUPS, 0);
  assert_int_equal(memory.out[1], ITEMS / 64);
}

static void a_wave_can_wait_for_a_later_one(void **state) {
  (void)state;
  static const uint64_t seen[] = {3000, 300, 30, 3};
  run("last_wave_first", 1, 0);
  for (size_t i = 0; i < GROUP_SIZE; i++)
    assert_int_equal(memory.out[i], seen[i / 64]);
}

static void a_group_can_wait_for_later_ones(void **state) {
  (void)state;
  enum { MANY = 40 };
  for (memory.in[0] = 0; memory.in[0] < 2; memory.in[0]++) {
    memset(memory.out, 0, sizeof memory.out);
    finish((struct launch){.kernel = "all_groups_meet", .grid = {MANY}, .argument = MANY});
    for (size_t i = 0; i < MANY; i++)
      assert_int_equal(memory.out[2 + i], 1);
  }
}

enum { REQUESTS = 20 };

static void *answer(void *unused) {
  for (uint64_t request = 1; request <= REQUESTS; request++) {
    while (__atomic_load_n(&memory.out[0], __ATOMIC_ACQUIRE) != request)
      usleep(100);
    __atomic_store_n(&memory.out[1], request * request, __ATOMIC_RELEASE);
  }
  return unused;
}

static void the_host_can_serve_a_running_kernel(void **state) {
  (void)state;
  pthread_t host;
  assert_int_equal(pthread_create(&host, NULL, answer, NULL), 0);
  finish((struct launch){.kernel = "ask_the_host", .argument = REQUESTS});
  pthread_join(host, NULL);
  assert_int_equal(memory.out[0], REQUESTS);
}

int main(int count, char **arguments) {
  load_code_object(count, arguments);
#define TEST(name) cmocka_unit_test_setup(name, fresh_memory)
  const struct CMUnitTest tests[] = {TEST(each_item_of_a_ragged_grid_runs_once),
                                     TEST(barriers_order_lds),
                                     TEST(a_barrier_does_not_wait_for_a_wave_that_ended),
                                     TEST(the_packet_can_add_lds),
                                     TEST(a_flat_pointer_reaches_any_memory),
                                     TEST(lanes_exchange_values),
                                     TEST(atomics_match_the_host),
                                     TEST(a_spin_lock_excludes_other_waves),
                                     TEST(a_wave_can_wait_for_a_later_one),
                                     TEST(a_group_can_wait_for_later_ones),
                                     TEST(the_host_can_serve_a_running_kernel)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
