/* Measures start-up, launches and allocation through the Offload API on a GPU.
 * Usage: costs IMAGE */
#include <offload/OffloadAPI.h>

#include "../image.h"

static ol_device_handle_t gpu, host;
static ol_queue_handle_t queue;
static ol_symbol_handle_t increment;
static void *counter;

static void check(ol_result_t error) {
  require(!error, error && error->Details ? error->Details : "an ol* call failed");
}

static bool pick(ol_device_handle_t device, void *unused) {
  ol_device_type_t type;
  (void)unused;
  check(olGetDeviceInfo(device, OL_DEVICE_INFO_TYPE, sizeof type, &type));
  if (type == OL_DEVICE_TYPE_GPU && !gpu)
    gpu = device;
  if (type == OL_DEVICE_TYPE_HOST)
    host = device;
  return true;
}

static void launch_and_sync(long launches) {
  ol_kernel_launch_size_args_t shape = {1, {1, 1, 1}, {1, 1, 1}, 0};
  for (long i = 0; i < launches; i++)
    check(olLaunchKernel(queue, gpu, increment, (void *)&counter, sizeof counter, &shape));
  check(olSyncQueue(queue));
}

static void alloc_and_free(size_t size) {
  void *memory;
  check(olMemAlloc(gpu, OL_ALLOC_TYPE_DEVICE, size, &memory));
  check(olMemFree(memory));
}

static void start_up(const void *image, size_t size) {
  static long zero;
  ol_program_handle_t program;
  double start = now();
  check(olInit());
  double init = now() - start;
  check(olIterateDevices(pick, NULL));
  require(gpu && host, "there is no GPU");
  check(olCreateProgram(gpu, image, size, &program));
  check(olGetSymbol(program, "increment", OL_SYMBOL_KIND_KERNEL, &increment));
  check(olCreateQueue(gpu, &queue));
  check(olMemAlloc(gpu, OL_ALLOC_TYPE_DEVICE, sizeof zero, &counter));
  check(olMemcpy(queue, counter, gpu, &zero, host, sizeof zero));
  launch_and_sync(1);
  report("first_kernel", (now() - start) * 1e3, "ms");
  report("init", init * 1e3, "ms");
}

int main(int argc, char **argv) {
  require(argc == 2, "usage: costs IMAGE");
  size_t size;
  const void *image = read_image(argv[1], &size);
  start_up(image, size);

  double s;
  long count = 0, burst = scaled(1000);
  MEASURE(s, 1000, launch_and_sync(1));
  report("launch_and_sync", s * 1e6, "us");
  MEASURE(s, 1, launch_and_sync(burst));
  report("launch_in_burst", s * 1e6 / (double)burst, "us");
  check(olMemcpy(queue, &count, host, counter, gpu, sizeof count));
  check(olSyncQueue(queue));
  require(count == 1 + steps(1000) + burst * steps(1), "increment");
  size = scaled(64 << 20);
  MEASURE(s, 20, alloc_and_free(size));
  report("alloc_free_64MiB", s * 1e6, "us");
  check(olShutDown());
}
