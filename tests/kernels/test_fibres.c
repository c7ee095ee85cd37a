/* Tests fibre pools on the paths that the CPU device may not take on the test machine: the portable
 * switch, and a system without guard regions. */
#include <errno.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "backends/cpu/fibre_pool.h"
#include "support/test.h"

/* Replaces the C library's, to act like a Linux that knows none of the advice. */
int madvise(void *addr, size_t len, int advice) {
  (void)addr, (void)len, (void)advice;
  errno = EINVAL;
  return -1;
}

/* Reports in `id` how often it has run, counting on its own stack. */
static void count_turns(struct lt_fibre *fibre) {
  struct lt_work_item *self = LT_CONTAINER(fibre, struct lt_work_item, fibre);
  for (volatile uint32_t turns = 1;; turns++) {
    self->id[0] = turns;
    lt_fibre_switch(fibre, self->task);
  }
}

static void *visit_all(void *argument) {
  struct lt_fibre_pool *pool = argument;
  struct lt_fibre own;
  lt_fibre_adopt(&own);
  for (size_t i = 0; i < pool->size; i++) {
    pool->items[i].task = &own;
    lt_fibre_switch(&own, &pool->items[i].fibre);
  }
  return NULL;
}

static struct lt_fibre_pool *acquire(size_t size) {
  struct lt_fibre_pool *pool = NULL;
  assert_null(lt_fibre_pool_acquire(size, count_turns, &pool));
  return pool;
}

static void fibres_resume_on_any_thread(void **state) {
  (void)state;
  struct lt_fibre_pool *pool = acquire(20);
  pthread_t thread;
  visit_all(pool);
  assert_int_equal(pthread_create(&thread, NULL, visit_all, pool), 0);
  assert_int_equal(pthread_join(thread, NULL), 0);
  visit_all(pool);
  for (size_t i = 0; i < 20; i++)
    assert_int_equal(pool->items[i].id[0], 3);
  lt_fibre_pool_release(pool);
  assert_ptr_equal(acquire(10), pool);
  lt_fibre_pool_release(pool);
}

static void a_guard_lies_below_each_stack(void **state) {
  (void)state;
  struct lt_fibre_pool *pool = acquire(20);
  int ends[2];
  assert_int_equal(pipe(ends), 0);
  for (size_t i = 0; i < 20; i++) { /* a system call reports what would be a fault */
    const char *stack = pool->items[i].fibre.stack;
    assert_int_equal(syscall(SYS_write, ends[1], stack, 1), 1);
    assert_int_equal(syscall(SYS_write, ends[1], stack - 1, 1), -1);
  }
  close(ends[0]);
  close(ends[1]);
  lt_fibre_pool_release(pool);
}

static void *acquire_largest(void *unused) {
  (void)unused;
  struct lt_fibre_pool *pool = NULL;
  return lt_fibre_pool_acquire(1024, count_turns, &pool) ? NULL : pool;
}

static void threads_share_pools_rather_than_use_up_mappings(void **state) {
  (void)state;
  SKIP_UNLESS(lt_max_fibres == SIZE_MAX, "ThreadSanitizer cannot follow so many fibres");
  struct lt_fibre_pool *pools[16];
  for (int i = 0; i < 16; i++)
    pools[i] = acquire(1024);
  pthread_t thread;
  void *received = NULL;
  assert_int_equal(pthread_create(&thread, NULL, acquire_largest, NULL), 0);
  usleep(20000); /* a chance to go wrong; the outcome is the same without it */
  lt_fibre_pool_release(pools[3]);
  assert_int_equal(pthread_join(thread, &received), 0);
  assert_ptr_equal(received, pools[3]);
  for (int i = 0; i < 16; i++)
    lt_fibre_pool_release(pools[i]);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(fibres_resume_on_any_thread),
      cmocka_unit_test(a_guard_lies_below_each_stack),
      cmocka_unit_test(threads_share_pools_rather_than_use_up_mappings),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
