/* Tests the backend's use of hardware queues and signals, and what still works after a fault. */
#include <hsa/hsa_ext_amd.h>

#include "hsa/support.h"

TEST(signals_and_queues_are_reused) {
  uint32_t *cell = allocate(OL_ALLOC_TYPE_DEVICE, sizeof *cell);
  uint64_t queues = 0, signals = 0;
  for (int round = 0; round < 100; round++) {
    ol_queue_handle_t own = new_queue();
    OK(append(own, cell, 0));
    OK(olMemFill(own, cell, 1, "", sizeof *cell));
    ol_event_handle_t event = new_event(own);
    OK(olSyncEvent(event));
    OK(olDestroyEvent(event));
    OK(olDestroyQueue(own));
    if (round == 0) {
      queues = counted(KFD_DOUBLE_QUEUES, 0);
      signals = counted(KFD_DOUBLE_LIVE_EVENTS, KFD_DOUBLE_ALL_DEVICES);
    }
  }
  assert_int_equal(counted(KFD_DOUBLE_QUEUES, 0), queues);
  assert_in_range(counted(KFD_DOUBLE_LIVE_EVENTS, KFD_DOUBLE_ALL_DEVICES), 1, signals + 2);
}

TEST(kernels_in_a_row_need_no_barrier_packet) {
  uint32_t *cell = allocate(OL_ALLOC_TYPE_HOST, sizeof *cell);
  OK(append(queue, cell, 1));
  OK(olSyncQueue(queue));
  simulator.reset_counts();
  for (uint32_t digit = 2; digit <= 6; digit++)
    OK(append(queue, cell, digit));
  while (!is_empty(queue))
    usleep(1000);
  assert_int_equal(*cell, 123456);
  assert_int_equal(counted(KFD_DOUBLE_BARRIERS, 0), 0);
}

/* No queue alone has enough launches to wait, but together they overfill the hardware queues. */
TEST(many_queues_share_a_few_hardware_queues_that_fill_up) {
  enum { QUEUES = 36, LAUNCHES = 500 };
  ol_queue_handle_t queues[QUEUES];
  uint32_t *cells = allocate(OL_ALLOC_TYPE_HOST, sizeof(uint32_t[QUEUES])), expected[QUEUES] = {0};
  OK(launch(NULL, "idle", NULL, one_item));
  uint64_t before = counted(KFD_DOUBLE_QUEUES, 0);
  simulator.hold(300);
  for (size_t i = 0; i < QUEUES; i++) {
    queues[i] = new_queue();
    for (uint32_t j = 0; j < LAUNCHES; j++)
      expected[i] = hash_step(queues[i], &cells[i], expected[i], j);
  }
  for (size_t i = 0; i < QUEUES; i++) {
    OK(olSyncQueue(queues[i]));
    assert_int_equal(cells[i], expected[i]);
  }
  assert_int_equal(counted(KFD_DOUBLE_QUEUES, 0), before + 3);
}

/* NOLINTNEXTLINE(bugprone-macro-parentheses): this is a declaration */
#define BIND(function)                      \
  __typeof__(function) *function##_ = NULL; \
  assert_true(cuda_double_bind(dlopen(HSA_LIBRARY, RTLD_NOW), #function, (void *)&function##_))

TEST(packets_on_the_native_queue_are_in_order_with_ours) {
  BIND(hsa_agent_get_info);
  BIND(hsa_signal_create);
  BIND(hsa_signal_store_screlease);
  BIND(hsa_queue_add_write_index_relaxed);
  hsa_agent_t *agent;
  hsa_queue_t *native;
  char name[64];
  OK(olxGetNativeContext(device, (void **)&agent));
  assert_int_equal(hsa_agent_get_info_(*agent, HSA_AGENT_INFO_NAME, name), 0);
  assert_string_equal(name, "gfx90a");

  uint32_t *cell = allocate(OL_ALLOC_TYPE_DEVICE, sizeof *cell);
  uint32_t *copy = allocate(OL_ALLOC_TYPE_HOST, sizeof *copy);
  hsa_signal_t gate;
  assert_int_equal(hsa_signal_create_(1, 0, NULL, &gate), 0);
  OK(append(queue, cell, 4));
  OK(olxGetNativeStream(queue, (void **)&native));
  OK(olSyncQueue(queue));
  uint64_t index = hsa_queue_add_write_index_relaxed_(native, 1);
  hsa_barrier_and_packet_t *packet = (hsa_barrier_and_packet_t *)native->base_address + index;
  *packet = (hsa_barrier_and_packet_t){HSA_PACKET_TYPE_INVALID, .dep_signal = {gate}};
  atomic_store((_Atomic uint16_t *)&packet->header, HSA_PACKET_TYPE_BARRIER_AND);
  hsa_signal_store_screlease_(native->doorbell_signal, (int64_t)index);

  OK(olMemcpy(queue, copy, host, cell, device, sizeof *cell));
  OK(launch(NULL, "idle", NULL, one_item));
  assert_false(is_empty(queue));
  assert_int_equal(*copy, 0);
  hsa_signal_store_screlease_(gate, 0);
  OK(olSyncQueue(queue));
  assert_int_equal(*copy, 4);
}

/* The runtime reports a failed copy by making its signal negative, which holds up later work. */
COLD_TEST(a_failed_copy_ends_the_wait_for_work_behind_it) {
  begin();
  BIND(hsa_signal_store_screlease);
  BIND(hsa_queue_load_write_index_relaxed);
  uint32_t *cell = allocate(OL_ALLOC_TYPE_DEVICE, sizeof *cell);
  hsa_queue_t *native;
  OK(olxGetNativeStream(queue, (void **)&native));
  simulator.hold(KFD_DOUBLE_UNTIL_RELEASED);
  OK(olMemFill(queue, cell, 1, "", sizeof *cell));
  const hsa_barrier_and_packet_t *packets = native->base_address;
  hsa_signal_t copied = packets[hsa_queue_load_write_index_relaxed_(native) - 1].dep_signal[0];
  OK(append(queue, cell, 1));
  hsa_signal_store_screlease_(copied, -1);
  FAILS(BACKEND_FAILURE, "hsa:0: a copy failed", olSyncQueue(queue));
}

static hsa_status_t accept_fault(const hsa_amd_event_t *event, void *unused) {
  (void)event, (void)unused;
  return HSA_STATUS_SUCCESS;
}

COLD_TEST(a_runtime_whose_one_fault_handler_is_taken_works_and_a_fault_is_still_an_error) {
  assert_non_null(dlopen(ONE_HANDLER_RUNTIME, RTLD_NOW));
  begin();
  check_device_works();
  /* NOLINTNEXTLINE(readability-redundant-parentheses): they are not */
  __typeof__(hsa_amd_register_system_event_handler) *take = NULL;
  assert_true(cuda_double_bind(dlopen("libhsa-runtime64.so", RTLD_NOW),
                               "hsa_amd_register_system_event_handler", (void *)&take));
  assert_int_equal(take(accept_fault, NULL), 0);
  FAILS(BACKEND_FAILURE, "hsa:0: the GPU has stopped", append(NULL, NULL, 0));
}

COLD_TEST(a_fault_spares_the_other_gpu) {
  begin_on("gfx90a,gfx90a");
  FAILS(BACKEND_FAILURE, "hsa:0: memory fault", append(NULL, NULL, 0));
  FAILS(BACKEND_FAILURE, "memory fault", olMemAlloc(device, OL_ALLOC_TYPE_HOST, MIB, &(void *){0}));
  use("hsa:1", own_image());
  check_device_works();
  OK(olShutDown());
}

COLD_TEST(a_queue_that_waits_for_a_faulted_gpu_fails_and_its_own_gpu_goes_on) {
  begin_on("gfx90a,gfx90a");
  ol_queue_handle_t faulting = queue;
  atomic_uint *finish = start_spinning_kernel(faulting);
  OK(append(faulting, NULL, 0));
  ol_event_handle_t never = new_event(faulting);
  use("hsa:1", own_image());
  ol_queue_handle_t waiting = new_queue();
  OK(olWaitEvents(waiting, &never, 1));
  *finish = 1;
  FAILS(BACKEND_FAILURE, "it waited for an event of hsa:0: memory fault", olSyncQueue(waiting));
  FAILS(BACKEND_FAILURE, "hsa:0: memory fault", olSyncEvent(never));
  check_device_works();
  OK(olShutDown());
}

/* The runtime does not report the second fault, so only its effect can be seen. */
COLD_TEST(a_second_gpus_fault_is_an_error_too_and_a_long_kernel_is_not) {
  begin_on("gfx90a,gfx90a,gfx90a");
  FAILS(BACKEND_FAILURE, "hsa:0: memory fault", append(NULL, NULL, 0));
  use("hsa:1", own_image());
  ol_queue_handle_t slow = queue;
  atomic_uint *finish = start_spinning_kernel(slow);
  assert_false(is_empty(slow));
  use("hsa:2", own_image());
  FAILS(BACKEND_FAILURE, "hsa:2: the GPU has stopped, probably at a memory fault",
        append(NULL, NULL, 0));
  assert_false(is_empty(slow));
  *finish = 1;
  OK(olSyncQueue(slow));
  OK(olShutDown());
}

static void *left_over;

static void use_after_runtime_exit(void *unused) {
  (void)unused;
  FAILS(UNINITIALIZED, "process is exiting", append(queue, left_over, 1));
  OK(olMemFree(left_over));
  OK(olShutDown());
}

COLD_TEST(after_the_runtimes_exit_work_fails_and_releasing_succeeds) {
  at_driver_exit("libhsa-runtime64.so.1", "hsa_init", use_after_runtime_exit);
  begin();
  left_over = allocate(OL_ALLOC_TYPE_DEVICE, 4);
  OK(append(queue, left_over, 1));
  new_event(queue);
}
