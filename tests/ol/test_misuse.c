/* Tests that an invalid call gets an error that names the cause, and leaves everything working. */
#include "ol/harness.h"

TEST(checks_come_in_the_documented_order) {
  FAILS(INVALID_SIZE, "olMemAlloc: Size is 0", olMemAlloc(NULL, 9, 0, NULL));
  FAILS(INVALID_NULL_HANDLE, "olMemAlloc: Device is null", olMemAlloc(NULL, 9, 1, NULL));
  FAILS(INVALID_NULL_POINTER, "AllocationOut is null", olMemAlloc(device, 9, 1, NULL));
  FAILS(INVALID_ENUMERATION, "Type is 9", olMemAlloc(device, 9, 1, &(void *){0}));
  FAILS(INVALID_ARGUMENT, "ArgumentsData is null", olLaunchKernel(NULL, NULL, NULL, NULL, 4, NULL));
  FAILS(INVALID_NULL_HANDLE, "SrcDevice", olMemcpy(NULL, NULL, host, NULL, NULL, 1));
  FAILS(INVALID_SIZE, "not a multiple of 4", olMemFill(NULL, NULL, 4, NULL, 7));
  FAILS(INVALID_SIZE, "PatternSize is 0", olMemFill(NULL, NULL, 0, NULL, 8));
}

TEST(extensions_are_checked_too) {
  size_t size;
  FAILS(INVALID_NULL_POINTER, "Callback", olxIteratePlatforms(NULL, NULL));
  FAILS(INVALID_NULL_HANDLE, "Platform", olxIteratePlatformDevices(NULL, add_label, NULL));
  FAILS(INVALID_NULL_POINTER, "ProgData", olxIterateCompatibleDevices(NULL, 1, add_label, NULL));
  FAILS(INVALID_NULL_HANDLE, "Platform", olxCheckPlatform(NULL));
  FAILS(INVALID_NULL_HANDLE, "Device", olxCheckBinary(NULL, "", 1));
  FAILS(INVALID_SIZE, "PropSize", olxGetDeviceInfo(device, OLX_DEVICE_INFO_LABEL, 0, &size));
  FAILS(INVALID_ARGUMENT, "Arguments",
        olxLaunchKernel(NULL, device, kernel("append"), NULL, 2, &one_item));
  FAILS(INVALID_SIZE, "Size", olxMemAllocAligned(device, OL_ALLOC_TYPE_HOST, 0, 8, NULL));
  FAILS(INVALID_NULL_POINTER, "Event", olxCreateTimedEvent(queue, NULL));
  FAILS(INVALID_NULL_HANDLE, "End", olxGetElapsedTime(new_event(queue), NULL, NULL));
  FAILS(INVALID_NULL_POINTER, "Context", olxGetNativeContext(device, NULL));
  FAILS(INVALID_NULL_POINTER, "Stream", olxGetNativeStream(queue, NULL));
}

TEST(unknown_enumerators_are_refused) {
  size_t size;
  void *pinned;
  FAILS(INVALID_ENUMERATION, "ol_platform_info_t",
        olGetPlatformInfoSize(find_platform("CPU"), OL_PLATFORM_INFO_LAST, &size));
  FAILS(INVALID_ENUMERATION, "ol_device_info_t", olGetDeviceInfoSize(device, -1, &size));
  FAILS(INVALID_ENUMERATION, "ol_queue_info_t",
        olGetQueueInfoSize(queue, OL_QUEUE_INFO_LAST, &size));
  FAILS(INVALID_ENUMERATION, "ol_event_info_t",
        olGetEventInfoSize(new_event(queue), OL_EVENT_INFO_LAST, &size));
  FAILS(INVALID_ENUMERATION, "ol_mem_info_t", olGetMemInfoSize(&size, OL_MEM_INFO_LAST, &size));
  FAILS(INVALID_ENUMERATION, "ol_symbol_info_t",
        olGetSymbolInfoSize(kernel("idle"), OL_SYMBOL_INFO_LAST, &size));
  FAILS(INVALID_ENUMERATION, "olx_device_info_t",
        olxGetDeviceInfoSize(device, OLX_DEVICE_INFO_LAST, &size));
  FAILS(INVALID_ENUMERATION, "olx_kernel_info_t",
        olxGetKernelInfoSize(kernel("idle"), OLX_KERNEL_INFO_LAST, &size));
  FAILS(INVALID_ENUMERATION, "ol_symbol_kind_t",
        olGetSymbol(program, "idle", OL_SYMBOL_KIND_LAST, &(ol_symbol_handle_t){0}));
  FAILS(INVALID_ENUMERATION, "Flags", olMemRegister(device, &size, sizeof size, 4, &pinned));
}

TEST(a_destroyed_handle_stays_dead_when_its_slot_is_reused) {
  ol_queue_handle_t old_queue = queue;
  ol_event_handle_t old_event = new_event(queue);
  ol_program_handle_t old_program = program;
  ol_symbol_handle_t old_kernel = kernel("append");
  OK(olDestroyEvent(old_event));
  OK(olDestroyProgram(old_program));
  OK(olDestroyQueue(old_queue));
  for (int round = 0; round < 2; round++) {
    FAILS(INVALID_QUEUE, "destroyed", olSyncQueue(old_queue));
    FAILS(INVALID_QUEUE, "destroyed", olDestroyQueue(old_queue));
    FAILS(INVALID_EVENT, "destroyed", olDestroyEvent(old_event));
    FAILS(INVALID_ARGUMENT, "destroyed", olDestroyProgram(old_program));
    FAILS(INVALID_ARGUMENT, "with its program",
          olLaunchKernel(NULL, device, old_kernel, NULL, 0, &one_item));
    queue = new_queue();
    program = new_program();
    check_device_works();
    new_event(queue);
    FAILS(INVALID_EVENT, "destroyed", olWaitEvents(queue, &old_event, 1));
  }
}

TEST(a_handle_of_another_kind_or_of_none_is_refused) {
  size_t size;
  FAILS(INVALID_EVENT, "handle of a queue, not of an event", olDestroyEvent((void *)queue));
  FAILS(INVALID_QUEUE, "handle of a program", olSyncQueue((void *)program));
  FAILS(INVALID_DEVICE, "handle of a platform",
        olGetDeviceInfoSize((void *)find_platform("CPU"), OL_DEVICE_INFO_NAME, &size));
  FAILS(INVALID_PLATFORM, "handle of a device", olxCheckPlatform((void *)device));
  FAILS(INVALID_QUEUE, "is not a handle", olSyncQueue((void *)&size));
  FAILS(INVALID_QUEUE, "is not a handle", olSyncQueue((void *)UINTPTR_MAX));
  FAILS(INVALID_NULL_HANDLE, "Events[1]",
        olWaitEvents(queue, (ol_event_handle_t[]){new_event(queue), NULL}, 2));
  check_device_works();
}

TEST(a_handle_with_any_bit_changed_is_refused) {
  for (int bit = 0; bit < 64; bit++) {
    size_t size;
    uintptr_t flip = (uintptr_t)1 << bit;
    FAILS(INVALID_QUEUE, "Queue", olSyncQueue((void *)((uintptr_t)queue ^ flip)));
    FAILS(INVALID_DEVICE, "Device",
          olGetDeviceInfoSize((void *)((uintptr_t)host ^ flip), OL_DEVICE_INFO_NAME, &size));
  }
}

TEST(the_host_device_has_no_memory_queues_or_programs) {
  void *memory;
  FAILS(INVALID_DEVICE, "HOST device", olMemAlloc(host, OL_ALLOC_TYPE_HOST, 8, &memory));
  FAILS(INVALID_DEVICE, "HOST device", olMemRegister(host, (void *)&memory, 8, 0, &memory));
  FAILS(INVALID_DEVICE, "HOST device", olCreateQueue(host, &queue));
  FAILS(INVALID_DEVICE, "HOST device",
        olCreateProgram(host, own_image().bytes, own_image().size, &program));
  FAILS(INVALID_DEVICE, "HOST device",
        olLaunchKernel(NULL, host, kernel("idle"), NULL, 0, &one_item));
}

TEST(only_the_base_of_a_live_allocation_can_be_freed) {
  char *memory = allocate(OL_ALLOC_TYPE_DEVICE, 100), foreign;
  FAILS(INVALID_ARGUMENT, "40 bytes into", olMemFree(memory + 40));
  FAILS(INVALID_ARGUMENT, "not allocated here", olMemFree(&foreign));
  FAILS(INVALID_ARGUMENT, "not allocated here", olMemFree(address_of(variable(program, "primes"))));
  OK(olMemFree(memory));
  FAILS(INVALID_ARGUMENT, "freed already", olMemFree(memory));
}

TEST(small_allocations_work_after_impossible_ones) {
  void *memory;
  for (ol_alloc_type_t type = 0; type < OL_ALLOC_TYPE_LAST; type++) {
    FAILS(OUT_OF_RESOURCES, "cannot allocate", olMemAlloc(device, type, SIZE_MAX, &memory));
    FAILS(OUT_OF_RESOURCES, "cannot allocate", olMemAlloc(device, type, SIZE_MAX / 4, &memory));
    FAILS(OUT_OF_RESOURCES, "cannot allocate",
          olxMemAllocAligned(device, type, 8, SIZE_MAX / 2 + 1, &memory));
  }
  check_device_works();
}

TEST(copies_and_fills_stay_inside_what_is_known) {
  char outside[32] = "",
       *known[] = {allocate(OL_ALLOC_TYPE_HOST, 16), allocate(OL_ALLOC_TYPE_DEVICE, 16),
                   allocate(OL_ALLOC_TYPE_MANAGED, 16), address_of(variable(program, "primes"))};
  for (size_t i = 0; i < LENGTH(known); i++) {
    FAILS(INVALID_SIZE, "from DstPtr run past",
          olMemcpy(queue, known[i], device, outside, host, 17));
    FAILS(INVALID_SIZE, "offset 15 of 16", olMemcpy(NULL, outside, host, known[i] + 15, device, 2));
    FAILS(INVALID_SIZE, "from Ptr run past", olMemFill(queue, known[i] + 4, 4, outside, 16));
  }
  FAILS(INVALID_SIZE, "address space", olMemcpy(NULL, outside, host, outside + 1, host, SIZE_MAX));
  FAILS(INVALID_SIZE, "address space", olMemFill(queue, outside, 1, "", SIZE_MAX));
  FAILS(INVALID_SIZE, "address space", olMemRegister(device, outside, SIZE_MAX, 0, &(void *){0}));
  FAILS(INVALID_ARGUMENT, "only a queue", olMemFill(NULL, outside, 1, "", 1));
}

COLD_TEST(things_of_one_device_are_refused_on_another) {
  setenv("LIGHTER_CPU_DEVICES", "2", 1);
  begin();
  ol_device_handle_t other = find_device("cpu:1");
  ol_queue_handle_t its_queue;
  ol_event_handle_t ours, its;
  char *memory = allocate(OL_ALLOC_TYPE_DEVICE, 8), text[8] = "";
  OK(olCreateQueue(other, &its_queue));
  FAILS(INVALID_DEVICE, "not of the host", olMemcpy(NULL, text, host, memory, host, 8));
  FAILS(INVALID_DEVICE, "not of the host", olMemRegister(device, memory, 8, 0, &(void *){0}));
  FAILS(INVALID_DEVICE, "not of cpu:1", olMemcpy(NULL, memory, other, text, host, 8));
  FAILS(INVALID_DEVICE, "not of cpu:1", olMemFill(its_queue, memory, 1, "", 8));
  FAILS(INVALID_DEVICE, "queue belongs to cpu:1",
        olLaunchKernel(its_queue, device, kernel("idle"), NULL, 0, &one_item));
  FAILS(INVALID_DEVICE, "not on cpu:1",
        olLaunchKernel(its_queue, other, kernel("idle"), NULL, 0, &one_item));
  OK(olxCreateTimedEvent(queue, &ours));
  OK(olxCreateTimedEvent(its_queue, &its));
  FAILS(INVALID_DEVICE, "share no clock", olxGetElapsedTime(ours, its, &(int64_t){0}));
  OK(olShutDown());
}

TEST(impossible_shapes_are_refused) {
  const struct {
    ol_kernel_launch_size_args_t shape;
    const char *cause;
  } cases[] = {
      {{0, {1, 1, 1}, {1, 1, 1}, 0}, "Dimensions is 0"},
      {{4, {1, 1, 1}, {1, 1, 1}, 0}, "Dimensions is 4"},
      {{1, {1, 2, 1}, {1, 1, 1}, 0}, "1 along y and z"},
      {{2, {1, 1, 1}, {1, 1, 0}, 0}, "1 along z"},
      {{1, {0, 1, 1}, {1, 1, 1}, 0}, "0 groups along x"},
      {{2, {1, 1 << 16, 1}, {1, 1, 1}, 0}, "65536 groups along y"},
      {{1, {1, 1, 1}, {0, 1, 1}, 0}, "0 work items along x"},
      {{1, {1, 1, 1}, {1025, 1, 1}, 0}, "1025 work items"},
      {{3, {1, 1, 1}, {16, 16, 16}, 0}, "4096 work items"},
      {{1, {1, 1, 1}, {1, 1, 1}, SIZE_MAX}, "group memory"},
  };
  for (size_t i = 0; i < LENGTH(cases); i++)
    FAILS(INVALID_SIZE, cases[i].cause,
          olLaunchKernel(queue, device, kernel("idle"), NULL, 0, &cases[i].shape));
  check_device_works();
}

TEST(freed_memory_is_neither_copied_nor_filled) {
  char bytes[8] = {0};
  for (size_t size = sizeof bytes; size < 4 * MIB; size *= 512) {
    void *memory = allocate(OL_ALLOC_TYPE_DEVICE, size);
    OK(olMemFree(memory));
    FAILS(INVALID_ARGUMENT, "has been freed", olMemcpy(NULL, memory, device, bytes, host, 8));
    FAILS(INVALID_ARGUMENT, "has been freed", olMemcpy(queue, bytes, host, memory, device, 8));
    FAILS(INVALID_ARGUMENT, "has been freed", olMemFill(queue, memory, 1, bytes, 8));
  }
  check_device_works();
}

TEST(the_device_cannot_run_past_a_registered_range) {
  static char bytes[256], other[256];
  char *pinned = NULL;
  OK(olMemRegister(device, bytes, 100, 0, (void **)&pinned));
  OK(olMemcpy(NULL, other, host, pinned + 1, device, 99));
  FAILS(INVALID_SIZE, "which has 99 left", olMemcpy(NULL, other, host, pinned + 1, device, 100));
  FAILS(INVALID_SIZE, "registered memory", olMemFill(queue, pinned, 1, other, 101));
  OK(olMemUnregister(device, bytes));
}
