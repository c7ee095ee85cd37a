/* Tests the listing of platforms and devices, and their properties. */
#include "ol/harness.h"

#include <stdio.h>

TEST(kernels_run_on_the_device_under_test) {
  ol_device_type_t type;
  char name[256], architecture[64];
  GET(olGetDeviceInfo, device, OL_DEVICE_INFO_TYPE, type);
  GET(olGetDeviceInfo, device, OL_DEVICE_INFO_NAME, name);
  GET(olxGetDeviceInfo, device, OLX_DEVICE_INFO_ARCHITECTURE, architecture);
  printf("running on %s (%s)\n", name, architecture);
  assert_int_equal(type, backend == ON_CPU ? OL_DEVICE_TYPE_CPU : OL_DEVICE_TYPE_GPU);
  assert_int_equal(!strncmp(architecture, "sm_", 3), family == &cuda_family);
  assert_int_equal(!strncmp(architecture, "gfx", 3), family == &hsa_family);

  uint32_t *answer = allocate(OL_ALLOC_TYPE_DEVICE, sizeof *answer);
  upload(answer, &(uint32_t){9}, sizeof *answer);
  OK(olLaunchKernel(NULL, device, kernel("is_gpu"), (void *)&answer, sizeof(void *), &one_item));
  assert_int_equal(read_cell(answer), backend != ON_CPU);
  if (backend == ON_CUDA_SIMULATOR)
    assert_int_equal(driver.count(CUDA_DOUBLE_LAUNCHES, 0), 1);
  if (backend == ON_AMD_SIMULATOR)
    assert_int_equal(simulator.count(KFD_DOUBLE_DISPATCHES, 0), 1);
}

TEST(the_host_device_is_listed_once_and_last) {
  struct labels all = {0};
  OK(olIterateDevices(add_label, &all));
  assert_contains(all.text, "cpu:0 host");
  assert_string_equal(strstr(all.text, "host"), "host");
  char uid[64];
  GET(olGetDeviceInfo, host, OL_DEVICE_INFO_UID, uid);
  assert_string_equal(uid, "HOST");
}

COLD_TEST(settings_choose_and_order_the_devices) {
  setenv("LIGHTER_CPU_DEVICES", "3", 1);
  setenv("LIGHTER_DEVICES", "cpu:2,cpu:0", 1);
  struct labels all = {0};
  OK(olInit());
  OK(olIterateDevices(add_label, &all));
  assert_string_equal(all.text, "cpu:2 cpu:0 host");
  OK(olxCheckPlatform(find_platform("CPU")));
  OK(olxCheckPlatform(find_platform("Host")));
  FAILS(NOT_FOUND, "LIGHTER_DEVICES", olxCheckPlatform(find_platform("CUDA")));
}

static bool count_one_device(ol_device_handle_t listed, void *calls) {
  assert_non_null(listed);
  count(calls);
  return false;
}

static bool count_one_platform(ol_platform_handle_t listed, void *calls) {
  return count_one_device((ol_device_handle_t)listed, calls);
}

TEST(a_callback_can_stop_each_iteration) {
  atomic_int calls = 0;
  OK(olIterateDevices(count_one_device, &calls));
  OK(olxIteratePlatforms(count_one_platform, &calls));
  OK(olxIteratePlatformDevices(find_platform("CPU"), count_one_device, &calls));
  OK(olxIterateCompatibleDevices(own_image().bytes, own_image().size, count_one_device, &calls));
  assert_int_equal(calls, 4);
}

TEST(only_the_host_device_has_the_host_backend) {
  const struct {
    const char *name;
    ol_platform_backend_t backend;
  } platforms[] = {{"CUDA", OL_PLATFORM_BACKEND_CUDA},
                   {"AMDGPU", OL_PLATFORM_BACKEND_AMDGPU},
                   {"CPU", OL_PLATFORM_BACKEND_UNKNOWN},
                   {"Host", OL_PLATFORM_BACKEND_HOST}};
  for (size_t i = 0; i < LENGTH(platforms); i++) {
    ol_platform_backend_t reported;
    GET(olGetPlatformInfo, find_platform(platforms[i].name), OL_PLATFORM_INFO_BACKEND, reported);
    assert_int_equal(reported, platforms[i].backend);
  }
  ol_platform_handle_t platform;
  GET(olGetDeviceInfo, host, OL_DEVICE_INFO_PLATFORM, platform);
  assert_ptr_equal(platform, find_platform("Host"));
}

TEST(a_device_and_its_platform_agree) {
  ol_platform_handle_t platform;
  char version[128], driver_version[128], vendor[128];
  GET(olGetDeviceInfo, device, OL_DEVICE_INFO_PLATFORM, platform);
  assert_ptr_equal(platform, find_platform(family->platform));
  GET(olGetPlatformInfo, platform, OL_PLATFORM_INFO_VERSION, version);
  GET(olGetDeviceInfo, device, OL_DEVICE_INFO_DRIVER_VERSION, driver_version);
  assert_string_equal(version, driver_version);
  GET(olGetPlatformInfo, platform, OL_PLATFORM_INFO_VENDOR_NAME, vendor);
  assert_string_equal(vendor, family->vendor);
}

static void check_property(ol_device_handle_t of, ol_device_info_t property) {
  char value[256], untouched[sizeof value];
  size_t size = 0;
  memset(untouched, '?', sizeof untouched);
  memcpy(value, untouched, sizeof value);
  OK(olGetDeviceInfoSize(of, property, &size));
  assert_in_range(size, 2, sizeof value - 1);
  FAILS(INVALID_SIZE, "PropSize", olGetDeviceInfo(of, property, size - 1, value));
  assert_memory_equal(value, untouched, sizeof value);
  OK(olGetDeviceInfo(of, property, sizeof value, value));
  assert_memory_not_equal(value, untouched, size);
  assert_memory_equal(value + size, untouched, sizeof value - size);
}

TEST(each_property_fills_exactly_its_size) {
  for (int property = 0; property < OL_DEVICE_INFO_LAST; property++) {
    check_property(device, (ol_device_info_t)property);
    check_property(host, (ol_device_info_t)property);
  }
}

static bool keep_device(ol_device_handle_t listed, void *out) {
  *(ol_device_handle_t *)out = listed;
  return false;
}

COLD_TEST(the_host_device_has_the_processors_of_the_cpu_device) {
  static const ol_device_info_t shared[] = {
      OL_DEVICE_INFO_PRODUCT_NAME,     OL_DEVICE_INFO_VENDOR,
      OL_DEVICE_INFO_VENDOR_ID,        OL_DEVICE_INFO_NUM_COMPUTE_UNITS,
      OL_DEVICE_INFO_GLOBAL_MEM_SIZE,  OL_DEVICE_INFO_MAX_MEM_ALLOC_SIZE,
      OL_DEVICE_INFO_SINGLE_FP_CONFIG, OL_DEVICE_INFO_DOUBLE_FP_CONFIG,
      OL_DEVICE_INFO_MAX_WORK_SIZE,    OL_DEVICE_INFO_NATIVE_VECTOR_WIDTH_FLOAT};
  ol_device_handle_t cpu = NULL, the_host = NULL;
  OK(olInit());
  OK(olxIteratePlatformDevices(find_platform("CPU"), keep_device, (void *)&cpu));
  OK(olxIteratePlatformDevices(find_platform("Host"), keep_device, (void *)&the_host));
  for (size_t i = 0; i < LENGTH(shared); i++) {
    char ours[256] = "", theirs[256] = "";
    GET(olGetDeviceInfo, the_host, shared[i], ours);
    GET(olGetDeviceInfo, cpu, shared[i], theirs);
    assert_memory_equal(ours, theirs, sizeof ours);
  }
#if defined(__x86_64__) /* elsewhere the system may report no clock */
  uint32_t megahertz;
  GET(olGetDeviceInfo, the_host, OL_DEVICE_INFO_MAX_CLOCK_FREQUENCY, megahertz);
  assert_in_range(megahertz, 100, 10000);
  GET(olGetDeviceInfo, the_host, OL_DEVICE_INFO_MEMORY_CLOCK_RATE, megahertz);
  assert_in_range(megahertz, 100, 10000);
#endif
}

TEST(the_other_queries_tell_their_sizes) {
  size_t size;
  OK(olGetPlatformInfoSize(find_platform("CPU"), OL_PLATFORM_INFO_NAME, &size));
  assert_int_equal(size, sizeof "CPU");
  OK(olGetQueueInfoSize(queue, OL_QUEUE_INFO_EMPTY, &size));
  assert_int_equal(size, sizeof(bool));
  OK(olGetEventInfoSize(new_event(queue), OL_EVENT_INFO_QUEUE, &size));
  assert_int_equal(size, sizeof(void *));
  OK(olGetMemInfoSize(allocate(OL_ALLOC_TYPE_HOST, 1), OL_MEM_INFO_TYPE, &size));
  assert_int_equal(size, sizeof(ol_alloc_type_t));
  OK(olGetSymbolInfoSize(variable(program, "primes"), OL_SYMBOL_INFO_GLOBAL_VARIABLE_SIZE, &size));
  assert_int_equal(size, sizeof(size_t));
  OK(olxGetDeviceInfoSize(device, OLX_DEVICE_INFO_FREE_MEMORY, &size));
  assert_int_equal(size, sizeof(uint64_t));
  OK(olxGetKernelInfoSize(kernel("append"), OLX_KERNEL_INFO_PARAMETERS, &size));
  assert_int_equal(size, 2 * sizeof(olx_parameter_t));
}

static uint32_t number(ol_device_info_t property) {
  uint32_t value;
  GET(olGetDeviceInfo, device, property, value);
  return value;
}

TEST(limits_and_capabilities_are_plausible) {
  ol_dimensions_t group, grid;
  uint64_t total, available;
  uint32_t warp;
  GET(olGetDeviceInfo, device, OL_DEVICE_INFO_MAX_WORK_GROUP_SIZE_PER_DIMENSION, group);
  GET(olGetDeviceInfo, device, OL_DEVICE_INFO_MAX_WORK_SIZE_PER_DIMENSION, grid);
  assert_int_equal(number(OL_DEVICE_INFO_MAX_WORK_GROUP_SIZE), 1024);
  assert_int_equal(number(OL_DEVICE_INFO_MAX_WORK_SIZE), UINT32_MAX);
  assert_int_equal(grid.x, UINT32_MAX);
  assert_int_equal(grid.y, group.y * UINT16_MAX);
  assert_int_equal(number(OL_DEVICE_INFO_ADDRESS_BITS), 64);

  GET(olGetDeviceInfo, device, OL_DEVICE_INFO_GLOBAL_MEM_SIZE, total);
  GET(olxGetDeviceInfo, device, OLX_DEVICE_INFO_FREE_MEMORY, available);
  assert_in_range(available, MIB, total);
  GET(olxGetDeviceInfo, device, OLX_DEVICE_INFO_WARP_SIZE, warp);
  char architecture[64];
  GET(olxGetDeviceInfo, device, OLX_DEVICE_INFO_ARCHITECTURE, architecture);
  assert_int_equal(warp, backend == ON_CPU ? 1 : !strncmp(architecture, "gfx9", 4) ? 64 : 32);

  assert_true(number(OL_DEVICE_INFO_DOUBLE_FP_CONFIG) & OL_DEVICE_FP_CAPABILITY_FLAG_INF_NAN);
  assert_int_equal(number(OL_DEVICE_INFO_HALF_FP_CONFIG) != 0, backend != ON_CPU);
  assert_int_equal(number(OL_DEVICE_INFO_NATIVE_VECTOR_WIDTH_CHAR),
                   backend == ON_CPU ? 8 * number(OL_DEVICE_INFO_NATIVE_VECTOR_WIDTH_DOUBLE) : 1);
}

TEST(only_a_gpu_has_native_objects) {
  void *context = &context, *stream = &stream;
  OK(olxGetNativeContext(device, &context));
  OK(olxGetNativeStream(queue, &stream));
  assert_int_equal(context != NULL, backend != ON_CPU);
  assert_int_equal(stream != NULL, backend != ON_CPU);
  check_device_works();
}
