/* Tests the Offload API when any one of Lighter's calls to a driver or to the host fails. */
#include "image/synthetic.h"
#include "ol/harness.h"
#include "trust/sweep.h"

#include <stdio.h>

/* A part of the workload gives up at its first error, and leaves the releasing to olShutDown. */
#define TRY(call)                    \
  do {                               \
    ol_result_t error_ = (call);     \
    if (error_) {                    \
      sweep_accept(error_->Details); \
      return false;                  \
    }                                \
  } while (0)

static const char *label_at(int index) {
  static char label[16];
  snprintf(label, sizeof label, "%s:%d", family->name, index);
  return label;
}

/* A device that the driver could not describe is left out, and only the log says why. */
static bool find(const char *label, ol_device_handle_t *out) {
  *out = find_device(label);
  if (!*out)
    sweep_accept(NULL);
  return *out != NULL;
}

static bool set_up(void) {
  struct image image = own_image();
  TRY(olxCheckPlatform(find_platform(family->platform)));
  host = find_device("host");
  if (!find(label_at(0), &device))
    return false;
  TRY(olCreateQueue(device, &queue));
  TRY(olCreateProgram(device, image.bytes, image.size, &program));
  return true;
}

static bool run_queries(void) {
  struct image image = own_image();
  struct labels compatible = {0};
  bool is_valid = false;
  uint64_t memory = 0;
  TRY(olxIterateCompatibleDevices(image.bytes, image.size, add_label, &compatible));
  SWEEP_CHECK(strstr(compatible.text, label_at(0)));
  TRY(olIsValidBinary(device, image.bytes, image.size, &is_valid));
  TRY(olxGetDeviceInfo(device, OLX_DEVICE_INFO_FREE_MEMORY, sizeof memory, &memory));
  SWEEP_CHECK(is_valid && memory);
  return true;
}

static struct blob compressed_image;

static bool unpack_an_image(void) {
  bool is_valid = false;
  if (backend != ON_CUDA_SIMULATOR) /* only NVIDIA's containers are compressed */
    return true;
  TRY(olIsValidBinary(device, compressed_image.data, compressed_image.size, &is_valid));
  SWEEP_CHECK(is_valid);
  TRY(olCreateProgram(device, compressed_image.data, compressed_image.size,
                      &(ol_program_handle_t){0}));
  return true;
}

static bool launch_append(ol_queue_handle_t on, uint32_t *cell, uint32_t digit) {
  ol_symbol_handle_t symbol;
  TRY(olGetSymbol(program, "append", OL_SYMBOL_KIND_KERNEL, &symbol));
  TRY(olxLaunchKernel(on, device, symbol, (void *[]){(void *)&cell, &digit}, 2, &one_item));
  return true;
}

/* The memory that queued work uses is static, since a part may give up while the work is
 * running. */
static bool run_kernels(void) {
  enum { ITEMS = 4 };
  static uint32_t seen[ITEMS];
  struct {
    void *values;
    uint32_t words;
  } arguments = {.words = ITEMS};
  ol_symbol_handle_t primes, rotate;
  ol_kernel_launch_size_args_t shape = {1, {1, 1, 1}, {ITEMS, 1, 1}, sizeof seen};
  memset(seen, 0, sizeof seen);
  TRY(olGetSymbol(program, "primes", OL_SYMBOL_KIND_GLOBAL_VARIABLE, &primes));
  TRY(olGetSymbol(program, "rotate", OL_SYMBOL_KIND_KERNEL, &rotate));
  arguments.values = address_of(primes);
  if (!launch_append(NULL, arguments.values, 1))
    return false;
  TRY(olLaunchKernel(queue, device, rotate, &arguments, sizeof arguments, &shape));
  TRY(olMemcpy(queue, seen, host, arguments.values, device, sizeof seen));
  TRY(olDestroyProgram(program)); /* which waits, but leaves the queue's failure to the queue */
  TRY(olSyncQueue(queue));
  SWEEP_CHECK(seen[0] == 3 && seen[1] == 5 && seen[2] == 7 && seen[3] == 21);
  return true;
}

static bool fill_and_copy(void) {
  enum { SIZE = 6 * KIB };
  static _Alignas(4096) char registered[3 * 4096], pageable[SIZE];
  char *memory[OL_ALLOC_TYPE_LAST], *pinned = registered + 100;
  for (ol_alloc_type_t type = 0; type < OL_ALLOC_TYPE_LAST; type++)
    TRY(olMemAlloc(device, type, SIZE, (void **)&memory[type]));
  char *on_device = memory[OL_ALLOC_TYPE_DEVICE], *managed = memory[OL_ALLOC_TYPE_MANAGED];
  memset(pageable, 0, SIZE);
  TRY(olMemRegister(device, pinned, SIZE, 0, &(void *){0}));
  TRY(olMemFill(queue, on_device, 1, "-", SIZE));
  TRY(olMemFill(queue, on_device + 3, 3, "abc", 12));
  TRY(olMemcpy(queue, on_device, device, "<", host, 1));
  TRY(olMemcpy(queue, managed, device, on_device, device, SIZE));
  TRY(olMemcpy(queue, memory[OL_ALLOC_TYPE_HOST], host, managed, device, SIZE));
  TRY(olMemcpy(queue, on_device, device, memory[OL_ALLOC_TYPE_HOST], host, SIZE));
  TRY(olMemcpy(queue, pinned, host, on_device, device, SIZE));
  TRY(olMemcpy(queue, pageable, host, on_device, device, SIZE));
  for (ol_alloc_type_t type = 0; type < OL_ALLOC_TYPE_LAST; type++)
    TRY(olMemFree(memory[type]));
  TRY(olSyncQueue(queue));
  SWEEP_CHECK(!memcmp(pageable, "<--abcabcabcabc-", 16) && !memcmp(pageable, pinned, SIZE));
  memset(pinned, 0, SIZE);
  TRY(olMemUnregister(device, pinned));
  return true;
}

static bool order_two_queues(void) {
  static atomic_int calls;
  static uint32_t seen;
  ol_queue_handle_t first;
  ol_event_handle_t start, handed_over, end;
  uint32_t *cell;
  calls = 0;
  seen = 0;
  TRY(olCreateQueue(device, &first));
  TRY(olMemAlloc(device, OL_ALLOC_TYPE_DEVICE, sizeof *cell, (void **)&cell));
  TRY(olxCreateTimedEvent(first, &start));
  TRY(olMemFill(first, cell, sizeof *cell, &(uint32_t){1}, sizeof *cell));
  TRY(olLaunchHostFunction(first, count, &calls));
  if (!launch_append(first, cell, 2))
    return false;
  TRY(olCreateEvent(first, &handed_over));
  TRY(olDestroyQueue(first));
  TRY(olWaitEvents(queue, &handed_over, 1));
  TRY(olDestroyEvent(handed_over));
  if (!launch_append(queue, cell, 3))
    return false;
  TRY(olMemcpy(queue, &seen, host, cell, device, sizeof seen));
  TRY(olxCreateTimedEvent(queue, &end));
  TRY(olSyncEvent(end));
  SWEEP_CHECK(seen == 123 && calls == 1);
  TRY(olxGetElapsedTime(start, end, &(int64_t){0}));
  return true;
}

static bool copy_between_devices(void) {
  const char *const route[] = {label_at(1), "cpu:0"};
  static char text[8];
  ol_device_handle_t from_device = device, to_device;
  void *from, *to;
  TRY(olMemAlloc(device, OL_ALLOC_TYPE_DEVICE, sizeof text, &from));
  TRY(olMemcpy(NULL, from, device, "lighter", host, sizeof text));
  for (size_t i = 0; i < LENGTH(route); i++, from = to, from_device = to_device) {
    if (!find(route[i], &to_device))
      return false;
    TRY(olMemAlloc(to_device, OL_ALLOC_TYPE_DEVICE, sizeof text, &to));
    TRY(olMemcpy(NULL, to, to_device, from, from_device, sizeof text));
  }
  memset(text, 0, sizeof text);
  TRY(olMemcpy(NULL, text, host, from, from_device, sizeof text));
  SWEEP_CHECK(!strcmp(text, "lighter"));
  return true;
}

/* The buffer is large enough to be staged or, on the CPU device, to be divided among threads. */
static bool copy_large_buffer(void) {
  enum { STRIDE = 64 * KIB };
  static unsigned char bytes[16 * MIB], round;
  size_t size = backend == ON_CPU ? sizeof bytes : sizeof bytes / 2;
  void *memory;
  round++;
  for (size_t i = 0; i < size / STRIDE; i++)
    bytes[i * STRIDE] = (unsigned char)(i + round);
  TRY(olMemAlloc(device, OL_ALLOC_TYPE_DEVICE, size, &memory));
  TRY(olMemcpy(NULL, memory, device, bytes, host, size));
  for (size_t i = 0; i < size / STRIDE; i++)
    bytes[i * STRIDE]++;
  TRY(olMemcpy(NULL, bytes, host, memory, device, size));
  for (size_t i = 0; i < size / STRIDE; i++)
    SWEEP_CHECK(bytes[i * STRIDE] == (unsigned char)(i + round));
  return true;
}

static void run_everyday_work(void) {
  OK(olInit());
  (void)(set_up() && run_queries() && unpack_an_image() && fill_and_copy() && order_two_queues() &&
         copy_between_devices() && run_kernels());
  OK(olShutDown());
}

static void run_large_copies(void) {
  OK(olInit());
  (void)(set_up() && copy_large_buffer());
  OK(olShutDown());
}

static const struct workload everyday = {.name = "everyday work", .run = run_everyday_work};
static const struct workload large = {.name = "large copies", .run = run_large_copies};

/* With the pools turned off, a leaked block shows as a leaked allocation. */
static void sweep_all_ways(struct fault fault) {
  if (fault.kind != FAULT_HOST && backend == ON_CPU)
    skip_because("the CPU device has no driver");
  own_image(); /* once, for all children */
  compressed_image = make_fatbin();
  fatbin_add(&compressed_image, FATBIN_PTX, 90, FATBIN_ZSTD, make_ptx("sm_90"));
  setenv("LIGHTER_LOG", "info", 1);
  if (fault.kind != FAULT_DRIVER_FULL) /* which differs only in that an allocation is retried */
    sweep_cold(&everyday, fault);
  if (fault.kind != FAULT_DRIVER_FULL && !fault.persists)
    sweep_cold(&large, fault);
  if (fault.kind != FAULT_HOST && fault.persists) /* such a driver never comes back */
    return;
  sweep_warm(&everyday, fault);
  if (!fault.persists)
    sweep_warm(&large, fault);
  setenv("LIGHTER_POOL_LIMIT", "off", 1);
  sweep_warm(&everyday, fault);
}

COLD_TEST(the_host_fails_any_one_call) { sweep_all_ways((struct fault){.kind = FAULT_HOST}); }

COLD_TEST(the_host_fails_from_any_call_on) {
  sweep_all_ways((struct fault){.kind = FAULT_HOST, .persists = true});
}

COLD_TEST(the_driver_fails_any_one_call) { sweep_all_ways((struct fault){.kind = FAULT_DRIVER}); }

COLD_TEST(the_driver_is_full_for_any_one_call) {
  sweep_all_ways((struct fault){.kind = FAULT_DRIVER_FULL});
}

COLD_TEST(the_driver_fails_from_any_call_on) {
  sweep_all_ways((struct fault){.kind = FAULT_DRIVER, .persists = true});
}
