/* Tests allocation, pinning and copies. The simulator refuses any memory that a GPU was not given
 * access to. */
#include <errno.h>
#include <sys/mman.h>

#include "hsa/support.h"

static uint64_t total(kfd_double_counter counter) {
  return counted(counter, KFD_DOUBLE_ALL_DEVICES);
}

/* `source` is the first GPU's. Each queue in turn copies from it to the second. */
static void check_peer_copies_from(uint32_t *source, bool are_peers) {
  ol_device_handle_t first = device;
  ol_queue_handle_t first_queue = queue;
  upload(source, &(uint32_t){1}, sizeof *source);
  use("hsa:1", own_image());
  ol_queue_handle_t queues[] = {NULL, first_queue, queue};
  for (size_t i = 0; i < LENGTH(queues); i++) {
    uint32_t *target = allocate(OL_ALLOC_TYPE_DEVICE, sizeof *target);
    simulator.reset_counts();
    OK(olMemcpy(queues[i], target, device, source, first, sizeof *target));
    ol_event_handle_t copied = new_event(first_queue);
    OK(olWaitEvents(queue, &copied, 1));
    OK(append(queue, target, 2));
    OK(olSyncQueue(queue));
    assert_int_equal(total(KFD_DOUBLE_COPIES), are_peers ? 1 : 2);
    assert_int_equal(read_cell(target), 12);
  }
  OK(olShutDown());
}

COLD_TEST(gpus_copy_to_each_other_as_peers) {
  begin_on("gfx90a:largebar,gfx90a:largebar");
  check_peer_copies_from(allocate(OL_ALLOC_TYPE_DEVICE, 4), true);
}

COLD_TEST(peers_copy_whichever_of_them_the_runtime_gives_the_work_to) {
  setenv("HSA_REV_COPY_DIR", "1", 1);
  begin_on("gfx90a:largebar,gfx90a:largebar");
  check_peer_copies_from(allocate(OL_ALLOC_TYPE_DEVICE, 4), true);
}

COLD_TEST(a_peer_copies_from_a_programs_variable) {
  begin_on("gfx90a:largebar,gfx90a:largebar");
  check_peer_copies_from(address_of(variable(program, "primes")), true);
}

COLD_TEST(gpus_without_a_link_copy_through_the_host) {
  begin_on("gfx90a:nopeer,gfx90a");
  check_peer_copies_from(allocate(OL_ALLOC_TYPE_DEVICE, 4), false);
}

COLD_TEST(a_second_peer_does_not_shut_out_the_first) {
  setenv("HSA_DISABLE_FRAGMENT_ALLOCATOR", "1", 1);
  begin_on("gfx90a,gfx90a,gfx90a");
  ol_device_handle_t owner = device;
  uint32_t *source = allocate(OL_ALLOC_TYPE_DEVICE, sizeof *source), *targets[2];
  ol_queue_handle_t queues[2];
  OK(append(NULL, source, 7));
  for (int i = 0; i < 2; i++) {
    use(i ? "hsa:2" : "hsa:1", own_image());
    queues[i] = queue;
    targets[i] = allocate(OL_ALLOC_TYPE_DEVICE, sizeof *source);
  }
  simulator.hold(KFD_DOUBLE_UNTIL_RELEASED);
  for (int i = 0; i < 2; i++)
    OK(olMemcpy(queues[i], targets[i], find_device(i ? "hsa:2" : "hsa:1"), source, owner, 4));
  simulator.release();
  for (int i = 0; i < 2; i++)
    OK(olSyncQueue(queues[i]));
  assert_int_equal(read_cell(targets[1]), 7);
}

COLD_TEST(host_managed_and_registered_memory_serve_every_gpu) {
  static uint32_t own;
  begin_on("gfx90a,gfx90a");
  uint32_t *on_host[] = {allocate(OL_ALLOC_TYPE_HOST, 4), allocate(OL_ALLOC_TYPE_MANAGED, 4), &own};
  void *on_gpu[] = {on_host[0], on_host[1], NULL};
  OK(olMemRegister(device, &own, sizeof own, 0, &on_gpu[2]));
  for (uint32_t gpu = 1; gpu <= 2; gpu++) {
    for (size_t i = 0; i < LENGTH(on_gpu); i++)
      OK(append(NULL, on_gpu[i], gpu));
    use("hsa:1", own_image());
  }
  for (size_t i = 0; i < LENGTH(on_host); i++)
    assert_int_equal(*on_host[i], 12);
}

TEST(registered_memory_is_copied_directly_and_unpinned_afterwards) {
  const size_t size = 3 * MIB + 5;
  unsigned char *bytes = noise(size + 1, 1), *back = calloc(size, 1);
  void *memory = allocate(OL_ALLOC_TYPE_DEVICE, size);
  uint64_t pinned = total(KFD_DOUBLE_LIVE_PINNED_BYTES);
  OK(olMemRegister(device, bytes + 1, size, 0, &(void *){0}));
  assert_true(total(KFD_DOUBLE_LIVE_PINNED_BYTES) >= pinned + size);
  simulator.hold(KFD_DOUBLE_UNTIL_RELEASED);
  OK(olMemcpy(queue, memory, device, bytes + 1, host, size));
  bytes[1] ^= 0xff; /* which no staged copy would see */
  simulator.release();
  OK(olMemUnregister(device, bytes + 1));
  assert_int_equal(total(KFD_DOUBLE_LIVE_PINNED_BYTES), pinned);
  download(back, memory, size);
  assert_memory_equal(back, bytes + 1, size);
  free(back);
  free(bytes);
}

TEST(pages_that_cannot_be_pinned_are_an_error_and_can_still_be_copied) {
  void *pages = mmap(NULL, MIB, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  FAILS(BACKEND_FAILURE, "the driver refused them; they must be writable",
        olMemRegister(device, pages, MIB, 0, &(void *){0}));
  uint32_t *memory = allocate(OL_ALLOC_TYPE_DEVICE, MIB);
  OK(append(NULL, memory, 1));
  upload(memory, pages, MIB);
  assert_int_equal(read_cell(memory), 0);
}

TEST(more_short_uploads_than_a_stream_has_room_for_all_arrive) {
  enum { PIECES = 40, PIECE = 30000, SIZE = PIECES * PIECE };
  unsigned char *bytes = noise(SIZE, 2), *back = malloc(SIZE);
  char *memory = allocate(OL_ALLOC_TYPE_DEVICE, SIZE);
  simulator.hold(KFD_DOUBLE_UNTIL_RELEASED);
  for (size_t at = 0; at < SIZE; at += PIECE)
    OK(olMemcpy(queue, memory + at, device, bytes + at, host, PIECE));
  simulator.release();
  OK(olSyncQueue(queue));
  download(back, memory, SIZE);
  assert_memory_equal(back, bytes, SIZE);
  free(back);
  free(bytes);
}

COLD_TEST(a_full_gpu_has_room_again_after_a_free) {
  begin_on("gfx90a:mem=128M");
  void *large, *more;
  OK(olMemAlloc(device, OL_ALLOC_TYPE_DEVICE, 80 * MIB, &large));
  FAILS(OUT_OF_RESOURCES, "hsa_amd_memory_pool_allocate: HSA_STATUS_ERROR_OUT_OF_RESOURCES",
        olMemAlloc(device, OL_ALLOC_TYPE_DEVICE, 60 * MIB, &more));
  OK(olMemFree(large));
  OK(olMemAlloc(device, OL_ALLOC_TYPE_DEVICE, 60 * MIB, &more));
}

TEST(host_memory_that_the_gpu_cannot_map_is_an_error) {
  simulator.fail_call("MAP_MEMORY_TO_GPU", 1, ENOMEM);
  FAILS(OUT_OF_RESOURCES, "hsa:0: ", olMemAlloc(device, OL_ALLOC_TYPE_HOST, 8 * MIB, &(void *){0}));
  check_device_works();
}

TEST(freed_memory_is_reused_only_after_a_wait_for_hip) {
  void *hip = dlopen(HIP_RUNTIME, RTLD_NOW);
  assert_non_null(hip);
  const int *waits = dlsym(hip, "hip_waits"), *current = dlsym(hip, "hip_current");
  void *first = allocate(OL_ALLOC_TYPE_DEVICE, MIB), *next = first;
  for (int round = 0; round < 100 && (!round || next != first); round++) {
    OK(olMemFree(next));
    OK(olMemAlloc(device, OL_ALLOC_TYPE_DEVICE, MIB, &next));
  }
  assert_ptr_equal(next, first);
  assert_int_not_equal(waits[1], 0);
  assert_int_equal(waits[0], 0);
  assert_int_equal(*current, 0);
}
