/* Tests allocating, copying, filling and registering memory. */
#include "ol/harness.h"

static const ol_alloc_type_t types[] = {OL_ALLOC_TYPE_HOST, OL_ALLOC_TYPE_DEVICE,
                                        OL_ALLOC_TYPE_MANAGED};

static void finish(ol_queue_handle_t on) {
  if (on)
    OK(olSyncQueue(on));
}

static void check_round_trip(ol_queue_handle_t on, ol_alloc_type_t type, size_t size) {
  unsigned char *sent = noise(size, 1), *back = noise(size, 2);
  char *first = allocate(type, size + 5), *second = allocate(OL_ALLOC_TYPE_DEVICE, size);
  OK(olMemcpy(on, first + 5, device, sent, host, size));
  OK(olMemcpy(on, second, device, first + 5, device, size));
  OK(olMemcpy(on, back, host, second, device, size));
  finish(on);
  assert_int_equal(memcmp(back, sent, size), 0);
  if (type != OL_ALLOC_TYPE_DEVICE)
    assert_int_equal(memcmp(first + 5, sent, size), 0);
  OK(olMemFree(first));
  OK(olMemFree(second));
  free(sent);
  free(back);
}

/* The sizes fall on both sides of each point where a copy changes its route. */
TEST(copies_of_every_size_and_type_arrive) {
  const size_t sizes[] = {1, 64 * KIB, 64 * KIB + 1, 300 * KIB, MIB + 1, 17 * MIB + 3};
  for (size_t t = 0; t < LENGTH(types); t++)
    for (size_t s = 0; s < LENGTH(sizes); s++) {
      check_round_trip(queue, types[t], sizes[s]);
      check_round_trip(NULL, types[t], sizes[s]);
    }
}

TEST(the_host_copies_to_itself_only_without_a_queue) {
  char text[8] = "";
  OK(olMemcpy(NULL, text, host, "lighter", host, sizeof text));
  assert_string_equal(text, "lighter");
  FAILS(INVALID_ARGUMENT, "takes no queue", olMemcpy(queue, text, host, "barge", host, 6));
}

TEST(empty_copies_and_fills_change_nothing) {
  uint32_t *cell = allocate(OL_ALLOC_TYPE_DEVICE, sizeof *cell);
  OK(olMemcpy(queue, cell, device, "full", host, 0));
  OK(olMemcpy(NULL, cell + 1, device, "full", host, 0));
  OK(olMemFill(queue, cell, 4, "full", 0));
  OK(olMemFill(NULL, cell + 1, 4, "full", 0));
  OK(olSyncQueue(queue));
  assert_int_equal(read_cell(cell), 0);
}

static void check_fill(ol_queue_handle_t on, ol_alloc_type_t type, size_t offset, size_t width) {
  enum { SIZE = 4096, REPEATS = 37 };
  unsigned char wanted[SIZE] = {0}, found[SIZE], *pattern = noise(width, 3);
  char *memory = allocate(type, SIZE);
  for (size_t i = 0; i < REPEATS; i++)
    memcpy(wanted + offset + i * width, pattern, width);
  OK(olMemFill(on, memory + offset, width, pattern, REPEATS * width));
  free(pattern);
  finish(on);
  download(found, memory, SIZE);
  assert_memory_equal(found, wanted, SIZE);
  OK(olMemFree(memory));
}

TEST(fills_take_any_pattern_at_any_address) {
  const size_t widths[] = {1, 2, 3, 4, 8, 100};
  for (size_t t = 0; t < LENGTH(types); t++)
    for (size_t w = 0; w < LENGTH(widths); w++)
      for (size_t offset = 0; offset < 3; offset++) {
        check_fill(queue, types[t], offset, widths[w]);
        check_fill(NULL, types[t], offset, widths[w]);
      }
}

TEST(any_byte_of_an_allocation_leads_to_it) {
  for (size_t t = 0; t < LENGTH(types); t++) {
    char *memory = allocate(types[t], 777), *last = memory + 776;
    void *base;
    size_t size;
    ol_alloc_type_t type;
    ol_device_handle_t owner;
    GET(olGetMemInfo, last, OL_MEM_INFO_BASE, base);
    GET(olGetMemInfo, last, OL_MEM_INFO_SIZE, size);
    GET(olGetMemInfo, last, OL_MEM_INFO_TYPE, type);
    GET(olGetMemInfo, last, OL_MEM_INFO_DEVICE, owner);
    assert_true(base == memory && size == 777 && type == types[t] && owner == device);
    FAILS(NOT_FOUND, "allocation", olGetMemInfoSize(last + 1, OL_MEM_INFO_SIZE, &size));
    OK(olMemFree(memory));
    FAILS(NOT_FOUND, "allocation", olGetMemInfoSize(last, OL_MEM_INFO_SIZE, &size));
  }
}

TEST(allocations_are_aligned_as_asked) {
  for (size_t t = 0; t < LENGTH(types); t++)
    for (size_t alignment = 1; alignment <= 4 * MIB; alignment *= 4) {
      void *memory;
      OK(olxMemAllocAligned(device, types[t], 1000, alignment, &memory));
      assert_int_equal((uintptr_t)memory % alignment, 0);
      assert_int_equal((uintptr_t)memory % 256, 0);
      OK(olMemFill(NULL, memory, 1, "x", 1000));
    }
  void *none;
  FAILS(INVALID_VALUE, "power of two", olxMemAllocAligned(device, types[0], 8, 0, &none));
  FAILS(INVALID_VALUE, "power of two", olxMemAllocAligned(device, types[0], 8, 48, &none));
}

TEST(freed_memory_is_not_reused_under_queued_work) {
  uint32_t *faulting = allocate(OL_ALLOC_TYPE_DEVICE, sizeof *faulting), seen = 0;
  block_queue(queue);
  OK(append(queue, faulting, 7));
  OK(olMemcpy(queue, &seen, host, faulting, device, sizeof seen));
  OK(olMemFree(faulting));
  uint32_t *fresh = allocate(OL_ALLOC_TYPE_DEVICE, sizeof *fresh);
  assert_ptr_not_equal(fresh, faulting);
  unblock_queue();
  OK(olSyncQueue(queue));
  assert_int_equal(seen, 7);
  assert_int_equal(read_cell(fresh), 0);
}

TEST(a_kernel_can_use_registered_memory) {
  static uint32_t cell = 5;
  void *pinned = NULL;
  OK(olMemRegister(device, &cell, sizeof cell, 0, &pinned));
  if (family != &hsa_family) /* where the GPU may have it at another address */
    assert_ptr_equal(pinned, &cell);
  OK(append(queue, pinned, 6));
  OK(olMemUnregister(device, pinned)); /* which waits for the launch */
  assert_int_equal(cell, 56);
}

TEST(constants_are_registered_or_refused_as_such) {
  static const uint32_t table[3 * 1024] = {7};
  ol_result_t error = olMemRegister(device, (void *)table, sizeof table, 0, &(void *){0});
  if (error &&
      family == &hsa_family) { /* whose driver takes them only with shared virtual memory */
    FAILS(BACKEND_FAILURE, "must be writable", error);
    return;
  }
  OK(error);
  uint32_t *cell = allocate(OL_ALLOC_TYPE_DEVICE, sizeof *cell);
  upload(cell, table, sizeof *cell);
  assert_int_equal(read_cell(cell), 7);
  OK(olMemUnregister(device, (void *)table));
}

TEST(registrations_nest_but_do_not_overlap) {
  static char buffer[600];
  void *pinned;
  OK(olMemRegister(device, buffer, 300, 0, &pinned));
  OK(olMemRegister(device, buffer + 10, 20, 0, &pinned));
  FAILS(INVALID_ARGUMENT, "partly overlap", olMemRegister(device, buffer + 299, 2, 0, &pinned));
  OK(olMemRegister(device, buffer + 300, 300, 0, &pinned));
  OK(olMemUnregister(device, buffer + 10));
  OK(olMemUnregister(device, buffer));
  FAILS(INVALID_ARGUMENT, "not pinned", olMemUnregister(device, buffer));
  OK(olMemUnregister(device, buffer + 300));
}

TEST(a_copy_can_run_into_and_out_of_a_registered_range) {
  size_t size = 256 * KIB;
  unsigned char *sent = noise(size, 4), *back = noise(size, 5);
  void *memory = allocate(OL_ALLOC_TYPE_DEVICE, size), *pinned;
  OK(olMemRegister(device, sent + 100 * KIB, 50 * KIB, 0, &pinned));
  OK(olMemRegister(device, back, 50 * KIB, 0, &pinned));
  OK(olMemcpy(queue, memory, device, sent, host, size));
  OK(olMemcpy(queue, back, host, memory, device, size));
  OK(olSyncQueue(queue));
  assert_memory_equal(back, sent, size);
  OK(olMemUnregister(device, sent + 100 * KIB));
  OK(olMemUnregister(device, back));
  free(sent);
  free(back);
}

COLD_TEST(copies_cross_to_a_cpu_device_and_back) {
  setenv("LIGHTER_CPU_DEVICES", "2", 1);
  begin();
  ol_device_handle_t other = find_device("cpu:1");
  ol_queue_handle_t queues[] = {NULL, queue, NULL};
  OK(olCreateQueue(other, &queues[2]));
  void *here = allocate(OL_ALLOC_TYPE_DEVICE, 2 * MIB), *there;
  OK(olMemAlloc(other, OL_ALLOC_TYPE_DEVICE, MIB, &there));
  for (unsigned i = 0; i < LENGTH(queues); i++) {
    unsigned char *sent = noise(MIB, i), *back = noise(MIB, 9);
    OK(olMemcpy(queues[i], here, device, sent, host, MIB));
    OK(olMemcpy(queues[i], there, other, here, device, MIB));
    OK(olMemcpy(queues[i], (char *)here + MIB, device, there, other, MIB));
    OK(olMemcpy(queues[i], back, host, (char *)here + MIB, device, MIB));
    finish(queues[i]);
    assert_memory_equal(back, sent, MIB);
    free(sent);
    free(back);
  }
  OK(olShutDown());
}
