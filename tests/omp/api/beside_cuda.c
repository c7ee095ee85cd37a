/* Tests programs that use CUDA themselves as well as OpenMP. The simulator runs a stream's work
 * only when something waits for it, so a missing wait cannot pass by luck. Device 0 accesses
 * pageable memory, and device 1 is a MIG instance. */
#include <pthread.h>

#include "doubles/cuda/control.h"
#include "omp/api/cuda.h"
#include "omp/suite.h"

enum { MIB = 1 << 20, SMALL = 64, ROUNDS = 300 };
static const size_t sizes[] = {SMALL, 20000, MIB};

static struct cuda cuda;
static cuda_double driver;
static cu_stream own_stream;

static int set_up(void **state) {
  cuda = cuda_open();
  return prove_device(state) || !cuda_double_open(&driver) ||
         cuda.cuStreamCreate(&own_stream, LT_CU_STREAM_NON_BLOCKING);
}

static void scribble_later(void *on_device) {
  assert_int_equal(cuda.cuMemsetD8Async((cu_address)on_device, 0xee, SMALL, own_stream), 0);
}

/* Maps zeros again and again, and frees enough other memory to move the scribbled block on. */
static void check_next_owners(size_t size) {
  char *arrays = calloc(ROUNDS, size);
  int count = size < MIB ? ROUNDS : 12;
  for (int i = 0; i < count; i++) {
#pragma omp target enter data map(to : arrays[i * size : size])
    omp_target_free(omp_target_alloc(size, 0), 0);
  }
  assert_int_equal(cuda.cuStreamSynchronize(own_stream), 0);
  for (int i = 0; i < count; i++) {
#pragma omp target exit data map(from : arrays[i * size : size])
    assert_int_equal(arrays[i * size], 0);
  }
  free(arrays);
}

static void pending_work_on_freed_memory_harms_no_later_owner(void **state) {
  (void)state;
  for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
    size_t size = sizes[i];
    char *array = calloc(size, 1), *allocated = omp_target_alloc(size, 0);
    scribble_later(allocated);
    omp_target_free(allocated, 0);
    check_next_owners(size);

#pragma omp target data map(alloc : array[0 : size]) use_device_ptr(array)
    scribble_later(array);
    check_next_owners(size);

#pragma omp target data map(alloc : array[0 : size])
    scribble_later(omp_get_mapped_ptr(array, 0));
    check_next_owners(size);
    free(array);
  }
}

static uint64_t waits_for_the_context(void) {
  return driver.calls("cuCtxSynchronize") + driver.calls("cuCtxRecordEvent");
}

static void mappings_whose_addresses_stay_private_wait_for_nothing(void **state) {
  (void)state;
  static char array[MIB];
  driver.reset_counts();
  for (int i = 0; i < ROUNDS; i++) {
#pragma omp target enter data map(alloc : array)
#pragma omp target exit data map(delete : array)
  }
  assert_int_equal(waits_for_the_context(), 0);
  assert_in_range(driver.calls("cuMemAlloc"), 0, 1);
}

static void allocating_and_freeing_seldom_reaches_the_driver(void **state) {
  (void)state;
  driver.reset_counts();
  for (int i = 0; i < ROUNDS; i++)
    omp_target_free(omp_target_alloc((size_t)4 * MIB, 0), 0);
  assert_in_range(driver.calls("cuMemAlloc"), 1, 16);
  assert_in_range(waits_for_the_context(), 1, ROUNDS / 8 + 1);
}

/* A library's kernel may be waiting for this very thread. */
static void freeing_does_not_wait_for_a_busy_gpu(void **state) {
  (void)state;
  void *busy = omp_target_alloc(SMALL, 0);
  scribble_later(busy);
  omp_target_free(busy, 0);
  if (cuda.cuCtxRecordEvent) /* an older driver can only wait */
    driver.hold(CUDA_DOUBLE_UNTIL_RELEASED);
  bool is_reused_early = false;
  for (int i = 0; i < ROUNDS; i++) {
    void *next = omp_target_alloc(SMALL, 0);
    is_reused_early |= next == busy && driver.count(CUDA_DOUBLE_PENDING_WORK, 0);
    omp_target_free(next, 0);
  }
  driver.release();
  assert_false(is_reused_early);
  assert_int_equal(cuda.cuStreamSynchronize(own_stream), 0);
}

/* It comes last, since all later mappings of the device count as exposed. */
static void work_may_follow_an_attached_pointer(void **state) {
  (void)state;
  struct {
    char *data;
  } holder = {calloc(sizes[1], 1)};
#pragma omp target data map(to : holder, holder.data[0 : sizes[1]])
  {
    void *data = NULL;
    assert_int_equal(
        cuda.cuMemcpyDtoH((void *)&data, (cu_address)omp_get_mapped_ptr(&holder, 0), sizeof data),
        0);
    scribble_later(data);
  }
  check_next_owners(sizes[1]);
  free(holder.data);
}

static void pageable_access_adds_no_waits(void **state) {
  (void)state;
  static int a[256], b[256], c[256], d[256];
  struct {
    int *x, *y, *z;
  } holder = {a, b, c};
  uint64_t waits[2];
  for (int device = 0; device < 2; device++) {
    driver.reset_counts();
    a[0] = 1, b[0] = 2, c[0] = 3, d[0] = 0;
#pragma omp target data map(to : holder, holder.x[0 : 256], holder.y[0 : 256], holder.z[0 : 256], \
                                d) device(device)
    {
#pragma omp target update to(a, b, c, d) device(device)
#pragma omp target device(device)
      d[0] = holder.x[0]++ + holder.y[0] + holder.z[0];
#pragma omp target update from(a, b, c, d) device(device)
    }
    assert_int_equal(10 * a[0] + d[0], 26);
    waits[device] = driver.count(CUDA_DOUBLE_WAITS, device);
  }
  assert_in_range(waits[0], 1, waits[1]);
  assert_in_range(waits[0], 1, 5);
}

static void a_mig_instance_has_its_own_prefix(void **state) {
  (void)state;
  const char *(*uid_of)(int) = (const char *(*)(int))dlsym(RTLD_DEFAULT, "omp_get_uid_from_device");
  assert_memory_equal(uid_of(0), "GPU-", 4);
  assert_memory_equal(uid_of(1), "MIG-", 4);
}

static int current_after_region(int default_device, int device) {
  omp_set_default_device(default_device);
  if (device == default_device) {
#pragma omp target
    (void)0;
  } else {
#pragma omp target device(device)
    (void)0;
  }
  cu_device current = -1;
  cuda.cuCtxGetDevice(&current);
  return current;
}

static void *visit_devices(void *argument) {
  int *seen = argument;
  seen[0] = current_after_region(0, 0);
  seen[1] = current_after_region(1, 1);
  seen[2] = current_after_region(1, 0);
  cu_context chosen = NULL;
  cuda.cuDevicePrimaryCtxRetain(&chosen, 0);
  cuda.cuCtxSetCurrent(chosen);
  seen[3] = current_after_region(0, 0);
  seen[4] = current_after_region(1, 1);
  return NULL;
}

static void the_current_gpu_follows_the_default_until_the_program_chooses(void **state) {
  (void)state;
  pthread_t thread;
  int seen[5];
  assert_int_equal(pthread_create(&thread, NULL, visit_devices, seen), 0);
  pthread_join(thread, NULL);
  assert_memory_equal(seen, ((int[]){0, 1, 1, 0, 0}), sizeof seen);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(pending_work_on_freed_memory_harms_no_later_owner),
      cmocka_unit_test(mappings_whose_addresses_stay_private_wait_for_nothing),
      cmocka_unit_test(allocating_and_freeing_seldom_reaches_the_driver),
      cmocka_unit_test(freeing_does_not_wait_for_a_busy_gpu),
      cmocka_unit_test(pageable_access_adds_no_waits),
      cmocka_unit_test(a_mig_instance_has_its_own_prefix),
      cmocka_unit_test(the_current_gpu_follows_the_default_until_the_program_chooses),
      cmocka_unit_test(work_may_follow_an_attached_pointer),
  };
  return cmocka_run_group_tests(tests, set_up, NULL) != 0;
}
