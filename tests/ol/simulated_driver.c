/* Tests which calls the CUDA driver gets, and how its failures are reported, on the CUDA simulator.
 */
#include "ol/harness.h"

#include <sys/mman.h>
#include <unistd.h>

#include "backends/cuda/driver_api.h"

static uint64_t level(cuda_double_counter counter) {
  return driver.count(counter, CUDA_DOUBLE_ALL_DEVICES);
}

static void check_peer_copies(const char *gpus, bool are_peers) {
  setenv("CUDA_DOUBLE_DEVICES", gpus, 1);
  begin();
  ol_device_handle_t first = device;
  ol_queue_handle_t first_queue = queue;
  uint32_t *source = allocate(OL_ALLOC_TYPE_DEVICE, sizeof *source);
  OK(append(NULL, source, 1));
  use("cuda:1", own_image());
  ol_queue_handle_t queues[] = {NULL, first_queue, queue};
  for (size_t i = 0; i < LENGTH(queues); i++) {
    uint32_t *target = allocate(OL_ALLOC_TYPE_DEVICE, sizeof *target);
    OK(olMemcpy(queues[i], target, device, source, first, sizeof *target));
    ol_event_handle_t copied = new_event(first_queue);
    OK(olWaitEvents(queue, &copied, 1));
    OK(append(queue, target, 2));
    OK(olSyncQueue(queue));
    assert_int_equal(read_cell(target), 12);
  }
  assert_int_equal(level(CUDA_DOUBLE_BYTES_BETWEEN_DEVICES), LENGTH(queues) * sizeof *source);
  assert_int_equal(driver.calls("cuCtxEnablePeerAccess") > 0, are_peers);
  OK(olShutDown());
}

COLD_TEST(gpus_copy_to_each_other_as_peers) { check_peer_copies("sm_90,sm_90", true); }
COLD_TEST(gpus_copy_to_each_other_without_peer_access) {
  check_peer_copies("sm_90:nopeer,sm_80", false);
}

static void check_uploads_as_pinned(const char *from, size_t size) {
  void *memory = allocate(OL_ALLOC_TYPE_DEVICE, size);
  driver.reset_counts();
  upload(memory, from, size);
  assert_int_equal(level(CUDA_DOUBLE_BYTES_FROM_PINNED), size);
  assert_int_equal(level(CUDA_DOUBLE_BYTES_FROM_PAGEABLE), 0);
}

TEST(two_ranges_on_one_page_are_both_pinned) {
  size_t page = (size_t)sysconf(_SC_PAGESIZE), size = page + page / 2;
  char *first = mmap(NULL, 3 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  char *second = first + size;
  OK(olMemRegister(device, first, size, 0, &(void *){0}));
  OK(olMemRegister(device, second, size, 0, &(void *){0}));
  assert_int_equal(level(CUDA_DOUBLE_LIVE_PINNED_BYTES), 3 * page);
  check_uploads_as_pinned(first, size);
  OK(olMemUnregister(device, first));
  assert_int_equal(level(CUDA_DOUBLE_LIVE_PINNED_BYTES), 2 * page);
  check_uploads_as_pinned(second, size);
  OK(olMemUnregister(device, second));
  assert_int_equal(level(CUDA_DOUBLE_LIVE_PINNED_BYTES), 0);
}

TEST(memory_that_the_driver_has_pinned_already_can_be_registered) {
  cu_result (*pin)(void *, size_t, unsigned) = NULL;
  assert_true(
      cuda_double_bind(dlopen("libcuda.so.1", RTLD_NOW), "cuMemHostRegister_v2", (void *)&pin));
  static char bytes[100];
  assert_int_equal(pin(bytes, sizeof bytes, 0), LT_CUDA_SUCCESS);
  OK(olMemRegister(device, bytes, sizeof bytes, 0, &(void *){0}));
  OK(olMemUnregister(device, bytes));
  check_uploads_as_pinned(bytes, sizeof bytes);
}

TEST(driver_errors_keep_their_meaning_and_their_text) {
  void *memory;
  struct image image = own_image();
  driver.fail_call("cuStreamCreate", 1, LT_CUDA_ERROR_OUT_OF_MEMORY);
  FAILS(OUT_OF_RESOURCES, "cuda:0: cuStreamCreate: simulated error (CUDA_ERROR_OUT_OF_MEMORY)",
        olCreateQueue(device, &queue));
  driver.fail_call("cuMemAllocManaged", 1, LT_CUDA_ERROR_NOT_SUPPORTED);
  FAILS(UNSUPPORTED, "CUDA_ERROR_NOT_SUPPORTED",
        olMemAlloc(device, OL_ALLOC_TYPE_MANAGED, 8, &memory));
  driver.fail_call("cuModuleLoadDataEx", 1, LT_CUDA_ERROR_UNSUPPORTED_PTX_VERSION);
  FAILS(ASSEMBLE_FAILURE, "cannot load the sm_80 PTX",
        olCreateProgram(device, image.bytes, image.size, &program));
  driver.fail_call("cuModuleLoadDataEx", 1, LT_CUDA_ERROR_JIT_COMPILER_NOT_FOUND);
  FAILS(HOST_TOOL_NOT_FOUND, "JIT_COMPILER_NOT_FOUND",
        olCreateProgram(device, image.bytes, image.size, &program));
  driver.fail_call("cuLaunchKernel", 1, LT_CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES);
  FAILS(OUT_OF_RESOURCES, "cannot launch \"append\"", append(queue, NULL, 0));
  driver.fail_call("cuEventRecord", 1, LT_CUDA_ERROR_UNKNOWN);
  FAILS(BACKEND_FAILURE, "CUDA_ERROR_UNKNOWN", olCreateEvent(queue, &(ol_event_handle_t){0}));
  assert_int_equal(level(CUDA_DOUBLE_LIVE_EVENTS), 0);
  check_device_works();
}

TEST(a_deferred_failure_is_reported_once_by_the_next_wait) {
  block_queue(queue);
  OK(append(queue, NULL, 0));
  driver.fail_call("cuLaunchKernel", 1, LT_CUDA_ERROR_INVALID_VALUE);
  unblock_queue();
  FAILS(INVALID_VALUE, "cannot launch \"append\"", olSyncQueue(queue));
  check_device_works();
}

COLD_TEST(a_deferred_failure_that_no_wait_can_report_is_a_warning) {
  begin();
  capture_stderr();
  block_queue(queue);
  OK(append(queue, NULL, 0));
  driver.fail_call("cuLaunchKernel", 1, LT_CUDA_ERROR_INVALID_VALUE);
  OK(olDestroyQueue(queue));
  unblock_queue();
  OK(olShutDown());
  assert_contains(captured_stderr(), "has been destroyed: cuda:0: cannot launch \"append\"");
}

TEST(a_fault_names_the_kernels_that_had_not_finished) {
  ol_queue_handle_t other = new_queue();
  uint32_t *cell = allocate(OL_ALLOC_TYPE_DEVICE, sizeof *cell);
  OK(olLaunchKernel(NULL, device, kernel("square_primes"), NULL, 0, &one_item));
  OK(olLaunchKernel(queue, device, kernel("idle"), NULL, 0, &one_item));
  OK(append(queue, NULL, 0));
  OK(append(queue, cell, 0));
  const char *expected = "ADDRESS), perhaps in the kernel \"idle\" or \"append\"";
  FAILS(BACKEND_FAILURE, expected, olSyncQueue(queue));
  FAILS(BACKEND_FAILURE, expected, append(other, cell, 0));
  FAILS(BACKEND_FAILURE, expected, olMemAlloc(device, OL_ALLOC_TYPE_DEVICE, MIB, &(void *){0}));
  OK(olDestroyProgram(program));
  assert_null(strstr(olSyncQueue(queue)->Details, "perhaps"));
}

COLD_TEST(a_fault_names_its_gpu_and_spares_the_other) {
  setenv("CUDA_DOUBLE_DEVICES", "sm_90,sm_90", 1);
  begin();
  atomic_int calls = 0;
  OK(append(queue, NULL, 0));
  OK(olLaunchHostFunction(queue, count, &calls));
  FAILS(BACKEND_FAILURE, "cuda:0: ", olSyncQueue(queue));
  FAILS(BACKEND_FAILURE, "CUDA_ERROR_ILLEGAL_ADDRESS", olSyncQueue(queue));
  assert_int_equal(calls, 0);
  use("cuda:1", own_image());
  check_device_works();
  OK(olShutDown());
}

COLD_TEST(a_full_gpu_has_room_again_after_a_free) {
  setenv("CUDA_DOUBLE_DEVICES", "sm_90:mem=64M", 1);
  begin();
  void *large = allocate(OL_ALLOC_TYPE_DEVICE, 40 * MIB), *more;
  FAILS(OUT_OF_RESOURCES, "CUDA_ERROR_OUT_OF_MEMORY",
        olMemAlloc(device, OL_ALLOC_TYPE_DEVICE, 30 * MIB, &more));
  OK(olMemFree(large));
  OK(olMemAlloc(device, OL_ALLOC_TYPE_DEVICE, 30 * MIB, &more));
  OK(olShutDown());
}

/* The driver allocates for a kernel's code when it is looked up, and for its stacks at a launch. */
COLD_TEST(idle_memory_makes_way_for_a_kernel) {
  begin();
  OK(olMemFree(allocate(OL_ALLOC_TYPE_DEVICE, MIB)));
  driver.fail_call("cuModuleGetFunction", 1, LT_CUDA_ERROR_OUT_OF_MEMORY);
  ol_symbol_handle_t idle = kernel("idle");
  assert_int_equal(level(CUDA_DOUBLE_LIVE_DEVICE_BYTES), 0);
  OK(olMemFree(allocate(OL_ALLOC_TYPE_DEVICE, MIB)));
  driver.fail_call("cuLaunchKernel", 1, LT_CUDA_ERROR_OUT_OF_MEMORY);
  OK(olLaunchKernel(NULL, device, idle, NULL, 0, &one_item));
  assert_int_equal(level(CUDA_DOUBLE_LIVE_DEVICE_BYTES), 0);
  assert_int_equal(level(CUDA_DOUBLE_LAUNCHES), 1);
  driver.fail_call("cuLaunchKernel", 1, LT_CUDA_ERROR_OUT_OF_MEMORY);
  FAILS(OUT_OF_RESOURCES, "CUDA_ERROR_OUT_OF_MEMORY",
        olLaunchKernel(NULL, device, idle, NULL, 0, &one_item));
  OK(olShutDown());
}

static void sleep_briefly(void *unused) {
  (void)unused;
  usleep(50000);
}

static void allocate_a_share(unsigned thread) {
  (void)thread;
  OK(olMemAlloc(device, OL_ALLOC_TYPE_DEVICE, 2 * MIB, &(void *){0}));
}

COLD_TEST(on_a_full_gpu_every_thread_waits_for_freed_memory) {
  setenv("CUDA_DOUBLE_DEVICES", "sm_90:mem=64M", 1);
  begin();
  allocate(OL_ALLOC_TYPE_DEVICE, 48 * MIB);
  void *freed = allocate(OL_ALLOC_TYPE_DEVICE, 15 * MIB);
  OK(olLaunchHostFunction(queue, sleep_briefly, NULL));
  OK(olMemFree(freed));
  on_threads(allocate_a_share);
  OK(olShutDown());
}

TEST(a_gpu_queue_refuses_to_fill_a_cpu_devices_memory) {
  void *memory;
  OK(olMemAlloc(find_device("cpu:0"), OL_ALLOC_TYPE_HOST, 8, &memory));
  FAILS(INVALID_DEVICE, "memory of cpu:0, not of cuda:0", olMemFill(queue, memory, 1, "", 8));
}

TEST(work_on_the_native_stream_is_in_order_with_the_queue) {
  cu_result (*set_words)(cu_address, unsigned, size_t, cu_stream) = NULL;
  assert_true(
      cuda_double_bind(dlopen("libcuda.so.1", RTLD_NOW), "cuMemsetD32Async", (void *)&set_words));
  uint32_t *cell = allocate(OL_ALLOC_TYPE_HOST, sizeof *cell);
  void *stream;
  OK(append(queue, cell, 1));
  OK(olxGetNativeStream(queue, &stream));
  OK(olSyncQueue(queue));
  assert_int_equal(set_words((cu_address)cell, 5, 1, stream), LT_CUDA_SUCCESS);
  OK(olSyncQueue(queue));
  assert_int_equal(*cell, 5);
}

TEST(waiting_for_the_native_stream_covers_a_small_download) {
  cu_result (*wait)(cu_stream) = NULL;
  assert_true(
      cuda_double_bind(dlopen("libcuda.so.1", RTLD_NOW), "cuStreamSynchronize", (void *)&wait));
  uint32_t *cell = allocate(OL_ALLOC_TYPE_DEVICE, sizeof *cell), pageable = 0;
  void *stream;
  OK(append(queue, cell, 7));
  OK(olMemcpy(queue, &pageable, host, cell, device, sizeof pageable));
  OK(olxGetNativeStream(queue, &stream));
  assert_int_equal(wait(stream), LT_CUDA_SUCCESS);
  assert_int_equal(pageable, 7);
}

COLD_TEST(shutdown_gives_the_driver_everything_back) {
  static char registered[64];
  begin();
  for (ol_alloc_type_t type = 0; type < OL_ALLOC_TYPE_LAST; type++)
    OK(append(queue, allocate(type, 100), 1));
  OK(olMemRegister(device, registered, sizeof registered, 0, &(void *){0}));
  new_event(queue);
  uint64_t streams = level(CUDA_DOUBLE_LIVE_STREAMS);
  OK(olShutDown());
  assert_int_equal(level(CUDA_DOUBLE_PENDING_WORK), 0);
  assert_int_equal(level(CUDA_DOUBLE_LIVE_DEVICE_BYTES), 0);
  assert_int_equal(level(CUDA_DOUBLE_LIVE_PINNED_BYTES), 0);
  assert_int_equal(level(CUDA_DOUBLE_LIVE_MODULES), 0);
  assert_int_equal(level(CUDA_DOUBLE_LIVE_EVENTS), 0);
  /* The device keeps the stream that served calls without a queue. */
  assert_int_equal(level(CUDA_DOUBLE_LIVE_STREAMS), streams - 1);
}

static void *left_over;
static ol_event_handle_t left_event;

static void use_after_driver_exit(void *unused) {
  (void)unused;
  FAILS(UNINITIALIZED, "process is exiting", append(NULL, left_over, 1));
  OK(olMemUnregister(device, (void *)&left_over));
  OK(olDestroyEvent(left_event));
  OK(olMemFree(left_over));
  OK(olShutDown());
}

COLD_TEST(after_the_drivers_exit_work_fails_and_releasing_succeeds) {
  at_driver_exit("libcuda.so.1", "cuInit", use_after_driver_exit);
  begin();
  left_over = allocate(OL_ALLOC_TYPE_DEVICE, 4);
  OK(olMemRegister(device, (void *)&left_over, sizeof left_over, 0, &(void *){0}));
  OK(append(queue, left_over, 1));
  left_event = new_event(queue);
}
