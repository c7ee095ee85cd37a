/* Tests when the driver is loaded and when each GPU is opened, which only the CUDA simulator can
 * show. */
#include <unistd.h>

#include "ol/harness.h"

static bool driver_is_loaded(void) {
  return dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD) != NULL;
}

static uint64_t contexts_on(int gpu) {
  assert_true(cuda_double_open(&driver));
  return driver.count(CUDA_DOUBLE_CONTEXTS_CREATED, gpu);
}

static const char *all_labels(void) {
  static struct labels all;
  OK(olIterateDevices(add_label, &all));
  return all.text;
}

COLD_TEST(a_session_and_a_list_of_platforms_load_no_driver) {
  ol_platform_backend_t kind;
  OK(olInit());
  GET(olGetPlatformInfo, find_platform("CUDA"), OL_PLATFORM_INFO_BACKEND, kind);
  OK(olShutDown());
  assert_false(driver_is_loaded());
  OK(olInit());
  assert_string_equal(all_labels(), "cuda:0 cpu:0 host");
  assert_true(driver_is_loaded());
}

COLD_TEST(a_cpu_image_never_loads_cuda) {
  struct image image = read_image("cpu.so");
  struct labels fitting = {0};
  OK(olInit());
  OK(olxIterateCompatibleDevices(image.bytes, image.size, add_label, &fitting));
  assert_string_equal(fitting.text, "cpu:0");
  use(fitting.text, image);
  check_device_works();
  OK(olShutDown());
  assert_false(driver_is_loaded());
}

static bool add_first_label(ol_device_handle_t listed, void *labels) {
  return !add_label(listed, labels);
}

COLD_TEST(a_callback_that_stops_spares_later_platforms) {
  struct labels first = {0};
  setenv("LIGHTER_DEVICES", "cpu,cuda", 1);
  OK(olInit());
  OK(olIterateDevices(add_first_label, &first));
  assert_string_equal(first.text, "cpu:0");
  assert_false(driver_is_loaded());
  assert_string_equal(all_labels(), "cpu:0 cuda:0 host");
}

static bool ask_everything(ol_device_handle_t listed, void *unused) {
  char value[256];
  size_t size;
  for (ol_device_info_t property = 0; property < OL_DEVICE_INFO_LAST; property++)
    GET(olGetDeviceInfo, listed, property, value);
  for (olx_device_info_t property = 0; property < OLX_DEVICE_INFO_LAST; property++)
    OK(olxGetDeviceInfoSize(listed, property, &size));
  OK(olxCheckBinary(listed, own_image().bytes, own_image().size));
  return !unused;
}

COLD_TEST(listing_opens_no_gpu_and_using_one_opens_that_one) {
  setenv("CUDA_DOUBLE_DEVICES", "sm_90,sm_90,sm_90,sm_90", 1);
  OK(olInit());
  OK(olxIteratePlatformDevices(find_platform("CUDA"), ask_everything, NULL));
  assert_int_equal(contexts_on(CUDA_DOUBLE_ALL_DEVICES), 0);
  use("cuda:2", own_image());
  check_device_works();
  OK(olShutDown());
  assert_int_equal(contexts_on(2), 1);
  assert_int_equal(contexts_on(CUDA_DOUBLE_ALL_DEVICES), 1);
}

COLD_TEST(warming_up_opens_the_first_gpu_unasked) {
  setenv("CUDA_DOUBLE_DEVICES", "sm_90,sm_90", 1);
  setenv("LIGHTER_DEVICES", "cpu,cuda:1,0", 1);
  setenv("LIGHTER_WARMUP", "on", 1);
  OK(olInit());
  while (!driver_is_loaded() || !contexts_on(1))
    usleep(1000);
  use("cuda:1", own_image());
  check_device_works();
  assert_int_equal(contexts_on(CUDA_DOUBLE_ALL_DEVICES), 1);
}

COLD_TEST(a_gpu_that_fails_hides_no_other) {
  setenv("CUDA_DOUBLE_DEVICES", "broken,sm_90:noctx,sm_90:prohibited,sm_90", 1);
  OK(olInit());
  assert_string_equal(all_labels(), "cuda:1 cuda:3 cpu:0 host");
  FAILS(BACKEND_FAILURE, "CUDA_ERROR_ECC_UNCORRECTABLE",
        olCreateQueue(find_device("cuda:1"), &queue));
  use("cuda:3", own_image());
  check_device_works();
}

static void check_only_cpu_is_left(ol_errc_t code, const char *cause) {
  OK(olInit());
  assert_string_equal(all_labels(), "cpu:0 host");
  expect(olxCheckPlatform(find_platform("CUDA")), code, cause, __FILE__, __LINE__);
  use("cpu:0", read_image("cpu.so"));
  check_device_works();
}

COLD_TEST(a_driver_without_gpus_says_so) {
  setenv("CUDA_DOUBLE_DEVICES", "", 1);
  check_only_cpu_is_left(OL_ERRC_NOT_FOUND, "CUDA_ERROR_NO_DEVICE");
  FAILS(NOT_FOUND, "CUDA platform has no devices",
        olGetPlatformInfoSize(find_platform("CUDA"), OL_PLATFORM_INFO_VERSION, &(size_t){0}));
}

COLD_TEST(a_platform_with_only_a_broken_gpu_gives_its_defect) {
  setenv("CUDA_DOUBLE_DEVICES", "broken", 1);
  check_only_cpu_is_left(OL_ERRC_BACKEND_FAILURE, "cuda:0: ");
}

/* The loader then answers a request for libcuda.so.1 with the one that is already there. */
COLD_TEST(an_incomplete_driver_is_passed_over) {
  assert_non_null(dlopen(INCOMPLETE_DRIVER, RTLD_NOW));
  check_only_cpu_is_left(OL_ERRC_UNSUPPORTED, "lacks cuLaunchKernel");
}

COLD_TEST(an_old_driver_launches_but_tells_no_parameters) {
  assert_non_null(dlopen(OLD_DRIVER, RTLD_NOW));
  begin();
  struct append_arguments arguments = {allocate(OL_ALLOC_TYPE_DEVICE, 4), 6};
  size_t unpadded = offsetof(struct append_arguments, digit) + sizeof arguments.digit;
  OK(olLaunchKernel(NULL, device, kernel("append"), &arguments, unpadded, &one_item));
  assert_int_equal(read_cell(arguments.cell), 6);
  OK(olLaunchKernel(NULL, device, kernel("append"), &arguments, sizeof arguments, &one_item));
  assert_int_equal(read_cell(arguments.cell), 66);
  FAILS(OUT_OF_RESOURCES, "CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES",
        olLaunchKernel(NULL, device, kernel("append"), (char[64]){0}, 64, &one_item));
  FAILS(UNSUPPORTED, "driver is too old",
        olxLaunchKernel(NULL, device, kernel("idle"), NULL, 0, &one_item));
}
