/* Tests when packets run, and how a queue fails. */
#include "client.h"

#include <signal.h>

static const hsa_signal_t none;

static void assert_pending(hsa_signal_t signal) {
  pause_briefly();
  assert_int_equal(hsa_signal_load_scacquire(signal), 1);
}

static void nothing_runs_before_the_doorbell(void) {
  start();
  hsa_queue_t *queue = new_queue(0);
  hsa_barrier_and_packet_t packet = barrier(HSA_PACKET_TYPE_BARRIER_AND, none, none);
  assert_pending(enqueue(queue, &packet, 0));
  hsa_signal_store_screlease(queue->doorbell_signal, 0);
  finish(packet.completion_signal);
}

static void a_hold_delays_work(void) {
  start();
  unsigned *host = allocate_shared(BYTES), *device = allocate(gpus[0], BYTES);
  control.hold(KFD_DOUBLE_UNTIL_RELEASED);
  hsa_signal_t done = copy(device, host, BYTES, NULL);
  assert_pending(done);
  control.hold(5);
  finish(done);
}

static void barriers_wait_for_all_or_any(void) {
  start();
  hsa_queue_t *queue = new_queue(0);
  hsa_signal_t first = pending(), second = pending();
  hsa_barrier_and_packet_t any = barrier(HSA_PACKET_TYPE_BARRIER_OR, first, second),
                           all = barrier(HSA_PACKET_TYPE_BARRIER_AND, first, second),
                           next = barrier(HSA_PACKET_TYPE_BARRIER_AND, none, none);
  submit(queue, &any, 0);
  submit(queue, &all, 0);
  submit(queue, &next, 0);
  assert_pending(any.completion_signal);
  hsa_signal_store_screlease(second, 0);
  finish(any.completion_signal);
  assert_pending(next.completion_signal);
  hsa_signal_store_screlease(first, 0);
  finish(next.completion_signal);
  assert_int_equal(control.count(KFD_DOUBLE_BARRIERS, 0), 3);
}

static void a_vendor_barrier_waits_for_a_value(void) {
  start();
  hsa_amd_barrier_value_packet_t packet = {.header.AmdFormat = HSA_AMD_PACKET_TYPE_BARRIER_VALUE,
                                           .signal = pending(),
                                           .value = 5,
                                           .mask = 7,
                                           .cond = HSA_SIGNAL_CONDITION_GTE,
                                           .completion_signal = pending()};
  assert_pending(submit(new_queue(0), &packet, 0));
  hsa_signal_store_screlease(packet.signal, 6);
  finish(packet.completion_signal);
}

static void the_packet_ring_wraps(void) {
  enum { PACKETS = 1000 };
  start();
  hsa_queue_t *queue = new_queue(0);
  hsa_kernel_dispatch_packet_t packet = kernel(0, "store", allocate_shared(BYTES), 0);
  hsa_signal_store_relaxed(packet.completion_signal, PACKETS);
  for (int i = 0; i < PACKETS; i++)
    submit(queue, &packet, i % 100 ? 0 : IN_ORDER);
  finish(packet.completion_signal);
  assert_int_equal(control.count(KFD_DOUBLE_DISPATCHES, 0), PACKETS);
}

/* What a kernel reads of the output of the one before it. */
static unsigned second_kernel_sees(uint16_t header_bits) {
  unsigned *middle = allocate_shared(BYTES), *out = allocate_shared(BYTES);
  hsa_kernel_dispatch_packet_t first = kernel(0, "store", middle, 21),
                               second = kernel(0, "twice", out, (uint64_t)middle);
  hsa_queue_t *queue = new_queue(0);
  *middle = 0;
  enqueue(queue, &first, 0);
  finish(submit(queue, &second, header_bits));
  finish(first.completion_signal);
  return *out / 2;
}

static void only_the_barrier_bit_orders_kernels(void) {
  start();
  assert_int_equal(second_kernel_sees(IN_ORDER), 21);
  assert_int_equal(second_kernel_sees(0), 0);
}

static unsigned upload_double_download(bool is_ordered) {
  unsigned *host = allocate_shared(BYTES), *back = allocate_shared(BYTES);
  unsigned *device = allocate(gpus[0], BYTES);
  hsa_kernel_dispatch_packet_t packet = kernel(0, "twice", device, (uint64_t)device);
  hsa_queue_t *queue = new_queue(0);
  *host = 21;
  control.hold(KFD_DOUBLE_UNTIL_RELEASED);
  hsa_signal_t uploaded = copy(device, host, BYTES, NULL);
  hsa_barrier_and_packet_t gate =
      barrier(HSA_PACKET_TYPE_BARRIER_AND, is_ordered ? uploaded : none, none);
  enqueue(queue, &gate, 0);
  hsa_signal_t ran = submit(queue, &packet, 0);
  control.release();
  finish(copy(back, device, BYTES, &ran));
  finish(uploaded);
  return *back;
}

static void only_signals_order_copies_and_kernels(void) {
  start();
  assert_int_equal(upload_double_download(true), 42);
  assert_int_not_equal(upload_double_download(false), 42);
}

static hsa_signal_t start_waiting_kernel(hsa_queue_t *queue, unsigned *flag) {
  _Atomic unsigned *started = (_Atomic unsigned *)allocate_shared(BYTES);
  hsa_kernel_dispatch_packet_t packet = kernel(0, "await", flag, (uint64_t)started);
  submit(queue, &packet, 0);
  while (*started != 1)
    usleep(200);
  return packet.completion_signal;
}

static void a_kernel_can_wait_for_a_copy(void) {
  start();
  unsigned *flag = allocate(gpus[0], BYTES), *one = allocate_shared(BYTES);
  hsa_queue_t *queue = new_queue(0);
  hsa_signal_t done = start_waiting_kernel(queue, flag);
  hsa_barrier_and_packet_t unordered = barrier(HSA_PACKET_TYPE_BARRIER_AND, none, none),
                           ordered = barrier(HSA_PACKET_TYPE_BARRIER_AND, none, none);
  finish(submit(queue, &unordered, 0));
  assert_pending(submit(queue, &ordered, IN_ORDER));
  *one = 1;
  copy(flag, one, sizeof *one, NULL);
  finish(ordered.completion_signal);
  assert_int_equal(hsa_signal_load_relaxed(done), 0);
}

static void destroying_a_queue_ends_its_kernel(void) {
  start();
  hsa_queue_t *queue = new_queue(0);
  hsa_signal_t done = start_waiting_kernel(queue, allocate(gpus[0], BYTES));
  OK(hsa_queue_destroy(queue));
  assert_int_equal(hsa_signal_load_relaxed(done), 1);
}

static void time_stamps_are_in_order(void) {
  start();
  unsigned *device = allocate(gpus[0], BYTES);
  hsa_kernel_dispatch_packet_t packet = kernel(0, "store", device, 0);
  hsa_queue_t *queue = new_queue(0);
  OK(hsa_amd_profiling_set_profiler_enabled(queue, 1));
  OK(hsa_amd_profiling_async_copy_enable(true));
  uint64_t before, after;
  OK(hsa_system_get_info(HSA_SYSTEM_INFO_TIMESTAMP, &before));
  pause_briefly();
  finish(submit(queue, &packet, 0));
  pause_briefly();
  hsa_signal_t copied = copy(allocate_shared(BYTES), device, BYTES, NULL);
  finish(copied);
  pause_briefly();
  OK(hsa_system_get_info(HSA_SYSTEM_INFO_TIMESTAMP, &after));
  hsa_amd_profiling_dispatch_time_t ran;
  hsa_amd_profiling_async_copy_time_t moved;
  OK(hsa_amd_profiling_get_dispatch_time(gpus[0].agent, packet.completion_signal, &ran));
  OK(hsa_amd_profiling_get_async_copy_time(copied, &moved));
  assert_true(before < ran.start && ran.start < ran.end && ran.end < moved.start);
  assert_true(moved.start <= moved.end && moved.end < after);
}

static uint64_t requests_for_two_launches(uint32_t stack_bytes) {
  unsigned *out = allocate_shared(BYTES);
  hsa_queue_t *queue = new_queue(0);
  control.reset_counts();
  for (unsigned first = 0; first < 2; first++) {
    hsa_kernel_dispatch_packet_t packet = kernel(0, "use_stack", out, first);
    assert_in_range(packet.private_segment_size, 400, stack_bytes);
    packet.private_segment_size = stack_bytes;
    finish(submit(queue, &packet, 0));
    assert_int_equal(out[9], (9 + first) * (9 + first));
  }
  return control.count(KFD_DOUBLE_SCRATCH_REQUESTS, 0);
}

static void rocr_keeps_small_scratch_and_lends_large(void) {
  start();
  assert_int_equal(requests_for_two_launches(1024), 1);
  assert_int_equal(requests_for_two_launches(64 << 10), 2);
}

static void scratch_can_run_out(void) {
  start();
  hsa_kernel_dispatch_packet_t packet = kernel(0, "use_stack", allocate_shared(BYTES), 0);
  hsa_queue_t *queue = new_queue(0);
  packet.private_segment_size = 1 << 20;
  submit(queue, &packet, 0);
  await_queue_error(HSA_STATUS_ERROR_OUT_OF_RESOURCES);
}

static void a_trap_stops_only_its_queue(void) {
  start();
  hsa_kernel_dispatch_packet_t trap = kernel(0, "trap", NULL, 0),
                               next = kernel(0, "store", allocate_shared(BYTES), 0);
  hsa_queue_t *queue = new_queue(0);
  submit(queue, &trap, 0);
  submit(queue, &next, IN_ORDER);
  await_queue_error(HSA_STATUS_ERROR_EXCEPTION);
  assert_pending(trap.completion_signal);
  assert_pending(next.completion_signal);
  OK(hsa_queue_destroy(queue));
  finish(submit(new_queue(0), &next, 0));
}

static void bad_dispatches_reach_the_callback(void) {
  start();
  hsa_kernel_dispatch_packet_t good = kernel(0, "trap", NULL, 0), bad[] = {good, good, good, good};
  bad[0].setup = 0;
  bad[1].workgroup_size_y = 17;
  bad[2].group_segment_size = 65537;
  bad[3].kernel_object = 0;
  const hsa_status_t errors[] = {
      HSA_STATUS_ERROR_INCOMPATIBLE_ARGUMENTS, HSA_STATUS_ERROR_INVALID_ARGUMENT,
      HSA_STATUS_ERROR_INVALID_ALLOCATION, HSA_STATUS_ERROR_INVALID_CODE_OBJECT};
  for (int i = 0; i < 4; i++) {
    submit(new_queue(0), &bad[i], 0);
    await_queue_error(errors[i]);
  }
}

static void an_unknown_packet_aborts(void) {
  start();
  hsa_barrier_and_packet_t packet = barrier(HSA_PACKET_TYPE_AGENT_DISPATCH, none, none);
  finish(submit(new_queue(0), &packet, 0));
}

static void an_unknown_instruction_aborts(void) {
  enum { ENTRY_OFFSET_AT = 16 };
  start();
  hsa_kernel_dispatch_packet_t packet = kernel(0, "trap", NULL, 0);
  unsigned char *descriptor = (unsigned char *)packet.kernel_object;
  int64_t *host = (int64_t *)allocate_shared(BYTES);
  finish(copy(host, descriptor + ENTRY_OFFSET_AT, sizeof *host, NULL));
  unsigned char *entry = descriptor + *host;
  *host = -1;
  OK(hsa_memory_copy(entry, host, sizeof *host));
  finish(submit(new_queue(0), &packet, 0));
}

/* The kernel that waits keeps the other from starting, for as long as KFD_DOUBLE_OVERLAP says. */
static void a_kernel_reads_a_slot_that_has_been_released(void) {
  start();
  hsa_queue_t *queue = new_queue(0);
  unsigned *flag = allocate_shared(BYTES), *out = allocate_shared(BYTES);
  hsa_kernel_dispatch_packet_t packet = kernel(0, "read_packet", out, 0);
  finish(submit(queue, &packet, 0));
  assert_int_equal(*out, LANES);
  packet.completion_signal = pending();
  start_waiting_kernel(queue, flag);
  submit(queue, &packet, 0);
  while (hsa_queue_load_read_index_scacquire(queue) < 3)
    usleep(200);
  ((hsa_kernel_dispatch_packet_t *)queue->base_address)[2].grid_size_x = 7;
  __atomic_store_n(flag, 1, __ATOMIC_SEQ_CST);
  finish(packet.completion_signal);
  assert_int_equal(*out, 7);
}

static void a_group_must_fit_in_the_registers(void) {
  start();
  hsa_queue_t *queue = new_queue(0);
  hsa_kernel_dispatch_packet_t packet = kernel(0, "use_registers", NULL, 0);
  packet.grid_size_x = packet.workgroup_size_x = 512;
  finish(submit(queue, &packet, 0));
  packet.grid_size_x = packet.workgroup_size_x = 513;
  submit(queue, &packet, 0);
  enum { OUT_OF_REGISTERS = 45 };
  await_queue_error(rocr_is_old() ? HSA_STATUS_ERROR_INVALID_ISA : (hsa_status_t)OUT_OF_REGISTERS);
}

const struct rule queue_rules[] = {
    HOLDS(a_kernel_reads_a_slot_that_has_been_released, ONE_GPU, "KFD_DOUBLE_OVERLAP=60000"),
    HOLDS(a_group_must_fit_in_the_registers, ONE_GPU),
    HOLDS(nothing_runs_before_the_doorbell, ONE_GPU),
    HOLDS(a_hold_delays_work, ONE_GPU),
    HOLDS(barriers_wait_for_all_or_any, ONE_GPU),
    HOLDS(a_vendor_barrier_waits_for_a_value, ONE_GPU),
    HOLDS(the_packet_ring_wraps, ONE_GPU),
    HOLDS(only_the_barrier_bit_orders_kernels, ONE_GPU, "KFD_DOUBLE_OVERLAP=60000"),
    HOLDS(only_signals_order_copies_and_kernels, ONE_GPU, "KFD_DOUBLE_OVERLAP=60000"),
    HOLDS(a_kernel_can_wait_for_a_copy, ONE_GPU),
    HOLDS(destroying_a_queue_ends_its_kernel, ONE_GPU),
    HOLDS(time_stamps_are_in_order, ONE_GPU),
    HOLDS(rocr_keeps_small_scratch_and_lends_large, ONE_GPU),
    HOLDS(scratch_can_run_out, ONE_GPU ":mem=32M"),
    HOLDS(a_trap_stops_only_its_queue, ONE_GPU),
    HOLDS(bad_dispatches_reach_the_callback, ONE_GPU),
    DIES(SIGABRT, "AQL packet of type 4 is not modelled", an_unknown_packet_aborts, ONE_GPU),
    DIES(SIGABRT, "a kernel on gfx90a cannot go on", an_unknown_instruction_aborts, ONE_GPU),
    {0}};
