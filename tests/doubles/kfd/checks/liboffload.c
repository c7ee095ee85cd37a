/* Checks that LLVM's own liboffload, which is known to work on AMD's GPUs, gets right answers on
 * the simulator. */
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "doubles/kfd/control.h"
#include "offload/OffloadAPI.h"
#include "support/test.h"

#define OK(call)                       \
  do {                                 \
    ol_result_t result = call;         \
    if (result)                        \
      fail_msg("%s", result->Details); \
  } while (0)

enum { GPUS = 2, GROUP = 256, GROUPS = 12, COUNT = GROUP * GROUPS };

static kfd_double control;
static ol_device_handle_t host;
static struct gpu {
  ol_device_handle_t device;
  ol_program_handle_t program;
  ol_queue_handle_t queue;
} gpus[GPUS];
static int gpu_count;

static bool add_device(ol_device_handle_t device, void *unused) {
  (void)unused;
  ol_platform_handle_t platform;
  ol_platform_backend_t backend;
  OK(olGetDeviceInfo(device, OL_DEVICE_INFO_PLATFORM, sizeof(void *), (void *)&platform));
  OK(olGetPlatformInfo(platform, OL_PLATFORM_INFO_BACKEND, sizeof backend, &backend));
  if (backend == OL_PLATFORM_BACKEND_HOST)
    host = device;
  else if (backend == OL_PLATFORM_BACKEND_AMDGPU && gpu_count < GPUS)
    gpus[gpu_count++].device = device;
  return true;
}

static int set_up(void **state) {
  (void)state;
  assert_true(kfd_double_open(&control));
  OK(olInit());
  assert_null(dlopen("liblighter.so.1", RTLD_NOW | RTLD_NOLOAD));
  OK(olIterateDevices(add_device, NULL));
  assert_int_equal(gpu_count, GPUS);
  const char *paths[] = {IMAGES "/kernels.gfx90a.v6.hsaco", IMAGES "/kernels.gfx908.v5.hsaco"};
  for (int i = 0; i < GPUS; i++) {
    static _Alignas(16) char images[GPUS][1 << 16];
    int file = open(paths[i], O_RDONLY);
    ssize_t size = file < 0 ? 0 : read(file, images[i], sizeof images[i]);
    OK(olCreateProgram(gpus[i].device, images[i], (size_t)size, &gpus[i].program));
    OK(olCreateQueue(gpus[i].device, &gpus[i].queue));
  }
  return 0;
}

static void *upload(const struct gpu *gpu, const void *data, size_t size) {
  void *memory;
  OK(olMemAlloc(gpu->device, OL_ALLOC_TYPE_DEVICE, size, &memory));
  OK(olMemcpy(gpu->queue, memory, gpu->device, data, host, size));
  return memory;
}

static void download(const struct gpu *gpu, void *data, const void *memory, size_t size) {
  OK(olMemcpy(gpu->queue, data, host, memory, gpu->device, size));
  OK(olSyncQueue(gpu->queue));
}

static void launch(const struct gpu *gpu, const char *name, const void *arguments, size_t size,
                   uint32_t groups, uint32_t group) {
  ol_symbol_handle_t kernel;
  OK(olGetSymbol(gpu->program, name, OL_SYMBOL_KIND_KERNEL, &kernel));
  OK(olLaunchKernel(gpu->queue, gpu->device, kernel, arguments, size,
                    &(ol_kernel_launch_size_args_t){1, {groups, 1, 1}, {group, 1, 1}, 0}));
}

static void saxpy_runs_on_each_gpu(void **state) {
  (void)state;
  for (int g = 0; g < GPUS; g++) {
    static float x[COUNT], y[COUNT];
    for (int i = 0; i < COUNT; i++) {
      x[i] = (float)i;
      y[i] = 1;
    }
    struct {
      void *y, *x;
      float a;
      unsigned count;
    } arguments = {upload(&gpus[g], y, sizeof y), upload(&gpus[g], x, sizeof x), 2, COUNT - 5};
    control.reset_counts();
    for (int round = 0; round < 3; round++)
      launch(&gpus[g], "saxpy", &arguments, sizeof arguments, GROUPS, GROUP);
    download(&gpus[g], y, arguments.y, sizeof y);
    for (int i = 0; i < COUNT; i++)
      assert_int_equal((int)y[i], i < COUNT - 5 ? 6 * i + 1 : 1);
    assert_int_equal(control.count(KFD_DOUBLE_DISPATCHES, g), 3);
    assert_int_equal(control.count(KFD_DOUBLE_DISPATCHES, 1 - g), 0);
  }
}

static void a_reduction_reaches_a_global(void **state) {
  (void)state;
  static unsigned values[COUNT];
  for (unsigned i = 0; i < COUNT; i++)
    values[i] = i;
  void *in = upload(gpus, values, sizeof values), *address;
  launch(gpus, "sum", (void *)&in, sizeof in, GROUPS, GROUP);
  ol_symbol_handle_t symbol;
  unsigned total = 0;
  OK(olGetSymbol(gpus->program, "total", OL_SYMBOL_KIND_GLOBAL_VARIABLE, &symbol));
  OK(olGetSymbolInfo(symbol, OL_SYMBOL_INFO_GLOBAL_VARIABLE_ADDRESS, sizeof address,
                     (void *)&address));
  download(gpus, &total, address, sizeof total);
  assert_int_equal(total, 5 + COUNT * (COUNT - 1) / 2);
}

static void a_kernel_gets_its_stack(void **state) {
  (void)state;
  unsigned out[64] = {0};
  uint64_t arguments[] = {(uint64_t)upload(gpus, out, sizeof out), 3};
  launch(gpus, "use_stack", arguments, sizeof arguments, 1, 64);
  download(gpus, out, (void *)arguments[0], sizeof out);
  for (unsigned i = 0; i < 64; i++)
    assert_int_equal(out[i], (i + 3) * (i + 3));
}

static void a_large_buffer_crosses_both_gpus(void **state) {
  (void)state;
  static unsigned there[1 << 20], back[1 << 20];
  for (unsigned i = 0; i < 1 << 20; i++)
    there[i] = 3 * i;
  void *first = upload(&gpus[0], there, sizeof there),
       *second = upload(&gpus[1], back, sizeof back);
  OK(olSyncQueue(gpus[1].queue));
  OK(olMemcpy(gpus[0].queue, second, gpus[1].device, first, gpus[0].device, sizeof there));
  OK(olSyncQueue(gpus[0].queue));
  download(&gpus[1], back, second, sizeof back);
  assert_memory_equal(back, there, sizeof there);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(saxpy_runs_on_each_gpu),
                                     cmocka_unit_test(a_reduction_reaches_a_global),
                                     cmocka_unit_test(a_kernel_gets_its_stack),
                                     cmocka_unit_test(a_large_buffer_crosses_both_gpus)};
  return cmocka_run_group_tests(tests, set_up, NULL);
}
