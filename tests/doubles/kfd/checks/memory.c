/* Tests which memory the host and each GPU can access, and the faults on other memory. */
#include "client.h"

#include <signal.h>

static void round_trip(unsigned *from, unsigned *to) {
  unsigned *device = allocate(gpus[0], BYTES);
  hsa_signal_t uploaded = copy(device, from, BYTES, NULL);
  finish(copy(to, device, BYTES, &uploaded));
}

static void assert_round_trip(void) {
  unsigned *from = allocate_shared(BYTES), *to = allocate_shared(BYTES);
  for (unsigned i = 0; i < LANES; i++)
    from[i] = i * i;
  round_trip(from, to);
  assert_memory_equal(to, from, BYTES);
}

static void copies_go_both_ways(void) {
  start();
  assert_round_trip();
  assert_int_equal(control.count(KFD_DOUBLE_COPIES, 0), 2);
  assert_int_equal(control.count(KFD_DOUBLE_COPIED_BYTES, 0), 2 * BYTES);
}

static void without_sdma_kernels_copy(void) {
  start();
  assert_round_trip();
  assert_int_equal(control.count(KFD_DOUBLE_COPIES, 0), 0);
  assert_int_equal(control.count(KFD_DOUBLE_RUNTIME_DISPATCHES, 0), 2);
  assert_int_equal(control.count(KFD_DOUBLE_DISPATCHES, 0), 0);
}

static void a_large_copy_and_a_fill_are_exact(void) {
  enum { WORDS = (9 << 18) + 3 };
  start();
  unsigned *device = allocate(gpus[0], 4 * (WORDS + 1)), *host = allocate_shared(4 * (WORDS + 1));
  for (unsigned i = 0; i <= WORDS; i++)
    host[i] = i;
  finish(copy(device, host, 4 * WORDS, NULL));
  OK(hsa_amd_memory_fill(device + 1, 7, 1000));
  memset(host, 0, 4 * WORDS);
  finish(copy(host, device, 4 * (WORDS + 1), NULL));
  for (unsigned i = 0; i <= WORDS; i++)
    assert_true(host[i] == (i == WORDS ? POISON : i >= 1 && i <= 1000 ? 7 : i));
}

static void the_copy_ring_wraps(void) {
  enum { COPIES = 100000 }; /* Enough to overflow ROCr's largest ring, of 8 MiB. */
  start();
  unsigned *device = allocate(gpus[0], BYTES), *host = allocate_shared(BYTES);
  hsa_signal_t done = pending();
  hsa_signal_store_relaxed(done, COPIES);
  for (int i = 0; i < COPIES; i++)
    OK(hsa_amd_memory_async_copy(device, gpus[0].agent, host, cpu.agent, 4, 0, NULL, done));
  finish(done);
  assert_int_equal(control.count(KFD_DOUBLE_COPIES, 0), COPIES);
}

static void fresh_host_memory_is_poisoned(void) {
  start();
  assert_int_equal(allocate(cpu, 5 << 20)[(5 << 18) - 1], POISON);
}

static void the_host_cannot_touch_vram(void) {
  start();
  *(volatile unsigned *)allocate(gpus[0], BYTES) = 1;
}

static void vram_runs_out(void) {
  start();
  void *first = allocate(gpus[0], 40 << 20), *second;
  assert_true(control.count(KFD_DOUBLE_LIVE_DEVICE_BYTES, 0) >= 40 << 20);
  assert_int_equal(hsa_amd_memory_pool_allocate(gpus[0].pool, 40 << 20, 0, &second),
                   HSA_STATUS_ERROR_OUT_OF_RESOURCES);
  OK(hsa_amd_memory_pool_free(first));
  allocate(gpus[0], 40 << 20);
}

static void pinned_memory_has_another_address(void) {
  static unsigned from[LANES] = {1, 2, 3}, to[LANES];
  void *gpu_from, *gpu_to;
  start();
  OK(hsa_amd_memory_lock(from, BYTES, NULL, 0, &gpu_from));
  OK(hsa_amd_memory_lock(to, BYTES, NULL, 0, &gpu_to));
  assert_ptr_not_equal(gpu_from, from);
  round_trip(gpu_from, gpu_to);
  assert_memory_equal(to, from, BYTES);
  assert_int_equal(control.count(KFD_DOUBLE_PINS, EVERY), 2);
  OK(hsa_amd_memory_unlock(from));
  OK(hsa_amd_memory_unlock(to));
  assert_int_equal(control.count(KFD_DOUBLE_LIVE_PINNED_BYTES, EVERY), 0);
}

static void constants_cannot_be_pinned(void) {
  static const unsigned constants[LANES] = {1};
  void *address;
  start();
  assert_int_not_equal(hsa_amd_memory_lock((void *)constants, BYTES, NULL, 0, &address), 0);
}

static void a_copy_from_plain_memory_faults(void) {
  unsigned plain[LANES] = {0};
  start();
  catch_faults();
  hsa_signal_t done = copy(allocate(gpus[0], BYTES), plain, BYTES, NULL);
  await_fault(0, plain);
  assert_int_equal(hsa_signal_load_relaxed(done), 1);
}

static void an_unhandled_fault_aborts(void) {
  unsigned plain[LANES];
  start();
  finish(copy(plain, allocate(gpus[0], BYTES), BYTES, NULL));
}

static hsa_signal_t store(int gpu, unsigned *out) {
  hsa_kernel_dispatch_packet_t packet = kernel(gpu, "store", out, 100);
  return submit(new_queue(gpu), &packet, 0);
}

static void host_memory_is_allowed_per_gpu(void) {
  start();
  catch_faults();
  unsigned *host = allocate(cpu, BYTES);
  OK(hsa_amd_agents_allow_access(1, &gpus[0].agent, NULL, host));
  store(1, host);
  await_fault(1, host);
  assert_int_equal(host[3], POISON);
  finish(store(0, host));
  assert_int_equal(host[3], 103);
}

static void a_peer_needs_permission(void) {
  start();
  catch_faults();
  unsigned *allowed = allocate(gpus[0], 4 << 20), *other = allocate(gpus[0], 4 << 20);
  unsigned *back = allocate_shared(BYTES);
  OK(hsa_amd_agents_allow_access(1, &gpus[1].agent, NULL, allowed));
  finish(store(1, allowed));
  finish(copy(back, allowed, BYTES, NULL));
  assert_int_equal(back[3], 103);
  store(1, other);
  await_fault(1, other);
}

static void gpus_may_not_be_peers(void) {
  start();
  hsa_amd_memory_pool_access_t reach;
  OK(hsa_amd_agent_memory_pool_get_info(gpus[1].agent, gpus[0].pool,
                                        HSA_AMD_AGENT_MEMORY_POOL_INFO_ACCESS, &reach));
  assert_int_equal(reach, HSA_AMD_MEMORY_POOL_ACCESS_NEVER_ALLOWED);
  assert_int_not_equal(
      hsa_amd_agents_allow_access(1, &gpus[1].agent, NULL, allocate(gpus[0], 4 << 20)), 0);
}

static void memory_freed_too_soon_faults(void) {
  start();
  catch_faults();
  unsigned *host = allocate_shared(BYTES);
  hsa_kernel_dispatch_packet_t packet = kernel(0, "store", host, 0);
  hsa_queue_t *queue = new_queue(0);
  control.hold(KFD_DOUBLE_UNTIL_RELEASED);
  submit(queue, &packet, 0);
  OK(hsa_amd_memory_pool_free(host));
  control.release();
  await_fault(0, host);
}

static void xnack_reaches_all_system_memory(void) {
  unsigned plain[LANES] = {0}, back[LANES] = {0};
  start();
  catch_faults();
  finish(store(0, plain));
  round_trip(plain, back);
  assert_int_equal(back[3], 103);
  store(0, NULL);
  await_fault(0, NULL);
}

static void with_svm_pinned_memory_keeps_its_address(void) {
  static _Alignas(4096) unsigned pages[3][1024];
  void *address;
  start();
  catch_faults();
  OK(hsa_amd_memory_lock(pages[1], BYTES, &gpus[0].agent, 1, &address));
  assert_int_equal(address == pages[1], !rocr_is_old());
  finish(store(0, address));
  assert_int_equal(pages[1][3], 103);
  unsigned *end = (unsigned *)address + 1024;
  store(0, end - 1);
  await_fault(0, end);
}

static void svm_attributes_grant_access(void) {
  static _Alignas(4096) unsigned pages[2][1024];
  start();
  catch_faults();
  hsa_amd_svm_attribute_pair_t grant = {HSA_AMD_SVM_ATTRIB_AGENT_ACCESSIBLE, gpus[1].agent.handle};
  OK(hsa_amd_svm_attributes_set(pages, sizeof pages[0], &grant, 1));
  for (size_t count = 1; count <= 2; count++) {
    hsa_amd_svm_attribute_pair_t query = {HSA_AMD_SVM_ATTRIB_ACCESS_QUERY, gpus[1].agent.handle};
    OK(hsa_amd_svm_attributes_get(pages, count * sizeof pages[0], &query, 1));
    assert_int_equal(query.attribute,
                     count == 1 ? grant.attribute : HSA_AMD_SVM_ATTRIB_AGENT_NO_ACCESS);
  }
  hsa_signal_t fetched = pending();
  OK(hsa_amd_svm_prefetch_async(pages, sizeof pages[0], gpus[1].agent, 0, NULL, fetched));
  finish(fetched);
  finish(store(1, pages[0]));
  assert_int_equal(pages[0][3], 103);
  store(0, pages[0]);
  await_fault(0, pages[0]);
}

const struct rule memory_rules[] = {
    HOLDS(copies_go_both_ways, ONE_GPU),
    HOLDS(without_sdma_kernels_copy, ONE_GPU, "HSA_ENABLE_SDMA=0"),
    HOLDS(a_large_copy_and_a_fill_are_exact, ONE_GPU),
    HOLDS(the_copy_ring_wraps, ONE_GPU),
    HOLDS(fresh_host_memory_is_poisoned, ONE_GPU),
    DIES(SIGSEGV, "", the_host_cannot_touch_vram, ONE_GPU),
    HOLDS(vram_runs_out, ONE_GPU ":mem=64M"),
    HOLDS(pinned_memory_has_another_address, ONE_GPU),
    HOLDS(constants_cannot_be_pinned, ONE_GPU),
    HOLDS(a_copy_from_plain_memory_faults, ONE_GPU),
    DIES(SIGABRT, "Memory access fault by GPU", an_unhandled_fault_aborts, ONE_GPU),
    HOLDS(host_memory_is_allowed_per_gpu, TWO_GPUS),
    HOLDS(a_peer_needs_permission, TWO_GPUS),
    HOLDS(gpus_may_not_be_peers, TWO_GPUS ":nopeer"),
    HOLDS(memory_freed_too_soon_faults, ONE_GPU),
    HOLDS(xnack_reaches_all_system_memory, ONE_GPU, "HSA_XNACK=1"),
    HOLDS(with_svm_pinned_memory_keeps_its_address, ONE_GPU ":svm"),
    HOLDS(svm_attributes_grant_access, ONE_GPU ":svm,gfx908:svm"),
    {0}};
