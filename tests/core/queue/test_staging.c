/* Tests large copies of pageable memory. The order of the tests matters, because the device keeps
 * its staging buffers. */
#include "core/fixture.h"
#include "support/random.h"
#include "support/threads.h"

#include <sched.h>
#include <sys/wait.h>

#include "backends/cuda/driver_api.h"
#include "base/thread.h"

#define LARGE (40 * LT_MIB + 12345)

static const char *this_program;

static int set_up(void **state) {
  (void)state;
  return open_gpu("sm_90");
}

static int reset(void **state) {
  (void)state;
  driver.reset_counts();
  return 0;
}

/* Uploads and downloads at odd addresses, and checks the data and the byte on each side of it. */
static bool round_trip(void *size_pointer) {
  static atomic_int trips;
  uint64_t seed = ++trips;
  size_t size = *(size_t *)size_pointer;
  unsigned char *sent = malloc(size + 1), *back = calloc(size + 2, 1);
  char *on_gpu = NULL;
  bool right =
      sent && back && !lt_memory_alloc(gpu, LT_MEMORY_DEVICE, size + 3, 0, NULL, (void **)&on_gpu);
  for (size_t i = 0; right && i <= size; i++)
    sent[i] = (unsigned char)test_random(&seed, 256);
  right = right && !lt_copy_now(&(struct lt_copy){on_gpu + 3, gpu, sent + 1, NULL, size}) &&
          !lt_copy_now(&(struct lt_copy){back + 1, NULL, on_gpu + 3, gpu, size}) &&
          !memcmp(sent + 1, back + 1, size) && !back[0] && !back[size + 1] &&
          !lt_memory_free(on_gpu);
  free(sent);
  free(back);
  return right;
}

static void copies_below_the_threshold_pin_nothing(void **state) {
  (void)state;
  assert_true(round_trip(&(size_t){LT_STAGING_THRESHOLD - 1}));
  assert_int_equal(counted(CUDA_DOUBLE_LIVE_PINNED_BYTES), 0);
  assert_int_equal(counted(CUDA_DOUBLE_COPY_THREADS), 1);
}

static void without_pinned_memory_the_copy_is_still_made(void **state) {
  (void)state;
  driver.fail_call("cuMemHostAlloc", 1, LT_CUDA_ERROR_OUT_OF_MEMORY);
  assert_true(round_trip(&(size_t){LARGE}));
  assert_true(driver.calls("cuMemHostAlloc") > 1);
}

static void large_copies_go_through_pinned_buffers(void **state) {
  (void)state;
  assert_true(round_trip(&(size_t){LARGE}));
  assert_int_equal(counted(CUDA_DOUBLE_BYTES_FROM_PINNED), LARGE);
  assert_int_equal(counted(CUDA_DOUBLE_BYTES_TO_PINNED), LARGE);
  assert_int_equal(
      counted(CUDA_DOUBLE_BYTES_FROM_PAGEABLE) + counted(CUDA_DOUBLE_BYTES_TO_PAGEABLE), 0);
}

/* While the driver is held, the caller waits on its first chunks, so a worker thread is sure to
 * find some left. */
static void *release_when_two_have_copied(void *unused) {
  while (counted(CUDA_DOUBLE_COPY_THREADS) < 2)
    usleep(1000);
  driver.release();
  return unused;
}

static void several_threads_share_a_large_copy(void **state) {
  (void)state;
  SKIP_UNLESS(lt_thread_cores() > 1, "the process has one core");
  pthread_t releaser;
  driver.hold(CUDA_DOUBLE_UNTIL_RELEASED);
  pthread_create(&releaser, NULL, release_when_two_have_copied, NULL);
  assert_true(round_trip(&(size_t){LARGE}));
  pthread_join(releaser, NULL);
  assert_in_range(counted(CUDA_DOUBLE_COPY_THREADS), 2, lt_thread_cores());
}

static void pinned_memory_goes_in_one_piece(void **state) {
  (void)state;
  void *pinned = NULL, *on_gpu = NULL;
  assert_ok(lt_memory_alloc(gpu, LT_MEMORY_PINNED, LARGE, 0, NULL, &pinned));
  assert_ok(lt_memory_alloc(gpu, LT_MEMORY_DEVICE, LARGE, 0, NULL, &on_gpu));
  assert_ok(lt_copy_now(&(struct lt_copy){on_gpu, gpu, pinned, NULL, LARGE}));
  assert_int_equal(driver.calls("cuMemcpyHtoDAsync"), 1);
  assert_ok(lt_memory_free(pinned));
  assert_ok(lt_memory_free(on_gpu));
}

static void a_failure_midway_is_reported_and_later_copies_work(void **state) {
  (void)state;
  driver.fail_call("cuMemcpyDtoHAsync", 5, LT_CUDA_ERROR_UNKNOWN);
  assert_false(round_trip(&(size_t){LARGE}));
  assert_true(round_trip(&(size_t){LARGE}));
}

static void concurrent_copies_pin_a_bounded_amount(void **state) {
  (void)state;
  test_race(round_trip, &(size_t){LT_STAGING_THRESHOLD + 1});
  lt_memory_reclaim(gpu);
  assert_in_range(counted(CUDA_DOUBLE_LIVE_PINNED_BYTES), 1, 32 * LT_MIB);
}

static void medium_copies_are_staged_once_there_have_been_many(void **state) {
  (void)state;
  SKIP_UNLESS(lt_thread_cores() > 1, "the process has one core");
  static char bytes[4 * LT_MIB];
  void *on_gpu = NULL;
  assert_ok(lt_memory_alloc(gpu, LT_MEMORY_DEVICE, sizeof bytes, 0, NULL, &on_gpu));
  for (size_t total = 0; total < LT_STAGING_PAYBACK; total += sizeof bytes)
    assert_ok(lt_copy_now(&(struct lt_copy){on_gpu, gpu, bytes, NULL, sizeof bytes}));
  assert_ok(lt_memory_free(on_gpu));
  driver.reset_counts();
  assert_true(round_trip(&(size_t){3 * LT_MIB}));
  assert_int_equal(counted(CUDA_DOUBLE_BYTES_FROM_PINNED), 3 * LT_MIB);
}

/* This process stands for the launcher, and runs this program again as a rank on one core. */
static int copy_as_rank(const char *ranks) {
  pid_t child = fork();
  if (!child) {
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    sched_setaffinity(0, sizeof one, &one);
    setenv("OMPI_COMM_WORLD_LOCAL_SIZE", ranks, 1);
    execl(this_program, this_program, "rank", NULL);
    _exit(0);
  }
  int status = 0;
  waitpid(child, &status, 0);
  return WEXITSTATUS(status);
}

/* Returns how many threads have copied. */
static int run_rank(void) {
  if (set_up(NULL))
    return 0;
  driver.hold(500); /* so that the other threads find chunks left */
  return round_trip(&(size_t){LT_STAGING_THRESHOLD}) ? (int)counted(CUDA_DOUBLE_COPY_THREADS) : 0;
}

static void a_rank_on_one_core_copies_on_its_share_of_the_others(void **state) {
  (void)state;
  SKIP_UNLESS(lt_thread_cores() > 1, "the process has one core");
  assert_true(copy_as_rank("1") > 1);
  assert_int_equal(copy_as_rank("100000"), 1);
}

#define TEST(name) cmocka_unit_test_setup(name, reset)

int main(int argc, char **argv) {
  this_program = argv[0];
  if (argc > 1)
    return run_rank();
  const struct CMUnitTest tests[] = {
      TEST(copies_below_the_threshold_pin_nothing),
      TEST(without_pinned_memory_the_copy_is_still_made),
      TEST(large_copies_go_through_pinned_buffers),
      TEST(several_threads_share_a_large_copy),
      TEST(pinned_memory_goes_in_one_piece),
      TEST(a_failure_midway_is_reported_and_later_copies_work),
      TEST(concurrent_copies_pin_a_bounded_amount),
      TEST(medium_copies_are_staged_once_there_have_been_many),
      TEST(a_rank_on_one_core_copies_on_its_share_of_the_others),
  };
  return cmocka_run_group_tests(tests, set_up, NULL);
}
