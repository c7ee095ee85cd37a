/* Tests when the HSA runtime and its GPUs are started, and the reason given when there is no GPU.
 */
#include <errno.h>

#include "hsa/support.h"

COLD_TEST(a_session_and_a_cpu_image_never_look_for_the_driver) {
  OK(olInit());
  assert_non_null(find_platform("AMDGPU"));
  assert_string_equal(labels_fitting(read_image("cpu.so")), "cpu:0");
  use("cpu:0", read_image("cpu.so"));
  check_device_works();
  assert_int_equal(counted(KFD_DOUBLE_PROBES, KFD_DOUBLE_ALL_DEVICES), 0);
  assert_false(is_loaded(HSA_LIBRARY));
}

COLD_TEST(without_the_device_node_the_library_is_never_loaded) {
  setenv("KFD_DOUBLE_OPEN", "ENOENT", 1);
  check_only_cpu_is_left(OL_ERRC_NOT_FOUND, "there is no /dev/kfd");
  assert_false(is_loaded(HSA_LIBRARY));
}

COLD_TEST(a_forbidden_device_node_is_the_reason) {
  setenv("KFD_DOUBLE_OPEN", "EACCES", 1);
  check_only_cpu_is_left(OL_ERRC_HOST_IO,
                         "cannot open /dev/kfd: Permission denied; the user must be in the group");
  assert_false(is_loaded(HSA_LIBRARY));
}

COLD_TEST(a_forbidden_render_node_is_the_reason) {
  setenv("KFD_DOUBLE_DEVICES", "gfx90a,gfx90a:render=EACCES", 1);
  check_only_cpu_is_left(OL_ERRC_HOST_IO, "/dev/dri/renderD129 cannot be opened");
}

/* The loader then answers a request for the soname with the one that is already there. */
COLD_TEST(a_missing_function_is_the_reason) {
  assert_non_null(dlopen(INCOMPLETE_RUNTIME, RTLD_NOW));
  check_only_cpu_is_left(OL_ERRC_UNSUPPORTED, "lacks hsa_status_string");
}

COLD_TEST(a_runtime_that_cannot_start_is_the_reason) {
  setenv("KFD_DOUBLE_FAIL", "GET_VERSION:1:EIO", 1);
  check_only_cpu_is_left(OL_ERRC_OUT_OF_RESOURCES, "hsa_init: HSA_STATUS_ERROR_OUT_OF_RESOURCES");
}

COLD_TEST(a_driver_without_gpus_says_so) {
  setenv("KFD_DOUBLE_DEVICES", "", 1);
  check_only_cpu_is_left(OL_ERRC_NOT_FOUND, "no device");
}

static void check_architecture(const char *label, const char *expected, uint32_t warp_size) {
  char architecture[64];
  uint32_t warp;
  GET(olxGetDeviceInfo, find_device(label), OLX_DEVICE_INFO_ARCHITECTURE, architecture);
  GET(olxGetDeviceInfo, find_device(label), OLX_DEVICE_INFO_WARP_SIZE, warp);
  assert_string_equal(architecture, expected);
  assert_int_equal(warp, warp_size);
}

COLD_TEST(each_agent_describes_itself) {
  setenv("KFD_DOUBLE_DEVICES", "gfx942:sramecc:mem=128M:cus=8,gfx1100", 1);
  OK(olInit());
  check_architecture("hsa:0", "gfx942:sramecc+:xnack-", 64);
  check_architecture("hsa:1", "gfx1100", 32);
  uint64_t memory;
  uint32_t units;
  char first[64], second[64];
  GET(olGetDeviceInfo, find_device("hsa:0"), OL_DEVICE_INFO_GLOBAL_MEM_SIZE, memory);
  GET(olGetDeviceInfo, find_device("hsa:0"), OL_DEVICE_INFO_NUM_COMPUTE_UNITS, units);
  GET(olGetDeviceInfo, find_device("hsa:0"), OL_DEVICE_INFO_UID, first);
  GET(olGetDeviceInfo, find_device("hsa:1"), OL_DEVICE_INFO_UID, second);
  assert_int_equal(memory, 128 * MIB);
  assert_int_equal(units, 8);
  assert_string_not_equal(first, second);
}

COLD_TEST(numbers_follow_the_runtimes_own_setting) {
  setenv("KFD_DOUBLE_DEVICES", "gfx90a,gfx908,gfx906", 1);
  setenv("ROCR_VISIBLE_DEVICES", "2,1", 1);
  OK(olInit());
  check_architecture("hsa:0", "gfx906:sramecc-:xnack-", 64);
  check_architecture("hsa:1", "gfx908:sramecc-:xnack-", 64);
  assert_null(find_device("hsa:2"));
}

static void check_only_gpu_used(int used, int gpus) {
  for (int gpu = 0; gpu < gpus; gpu++) {
    assert_int_equal(counted(KFD_DOUBLE_QUEUES, gpu) > 0, gpu == used);
    assert_int_equal(counted(KFD_DOUBLE_COPY_QUEUES, gpu) > 0, gpu == used);
  }
}

COLD_TEST(listing_makes_no_queue_and_using_one_gpu_leaves_the_others_idle) {
  setenv("KFD_DOUBLE_DEVICES", "gfx90a,gfx90a,gfx90a", 1);
  OK(olInit());
  assert_string_equal(labels_fitting(own_image()), "hsa:0 hsa:1 hsa:2");
  check_only_gpu_used(-1, 3);
  use("hsa:1", own_image());
  check_device_works();
  check_only_gpu_used(1, 3);
}

COLD_TEST(a_rank_picks_its_gpu) {
  setenv("KFD_DOUBLE_DEVICES", "gfx90a,gfx90a,gfx90a", 1);
  setenv("LIGHTER_DEVICES", "hsa:rank", 1);
  setenv("OMPI_COMM_WORLD_LOCAL_RANK", "5", 1);
  OK(olInit());
  assert_string_equal(all_labels(), "hsa:2 host");
  use("hsa:2", own_image());
  check_device_works();
  check_only_gpu_used(2, 3);
}

TEST(a_queue_that_cannot_be_made_is_an_error_for_that_launch_only) {
  simulator.fail_call("CREATE_QUEUE", 1, ENOMEM);
  FAILS(OUT_OF_RESOURCES, "hsa_queue_create", launch(queue, "idle", NULL, one_item));
  check_device_works();
}
