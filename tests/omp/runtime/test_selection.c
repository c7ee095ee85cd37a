/* Tests which devices are counted, in what order, and which image each one runs. */
#include "harness.h"

static const char *const orders[] = {"SUBJECT_IMAGES=as_built", "SUBJECT_IMAGES=reversed"};
static const char *const mixed_machines[] = {
    "CUDA_DOUBLE_DEVICES=sm_80,sm_90,broken",
    "CUDA_DOUBLE_DEVICES=sm_80,sm_90,sm_90:prohibited",
};

static void assert_each_gpu_ran_its_image(void) {
  assert_contains(driver_log(), "module loaded device=0 arch=sm_80");
  assert_contains(driver_log(), "module loaded device=1 arch=sm_90");
  assert_contains(driver_log(), "launch device=0");
  assert_contains(driver_log(), "launch device=1");
  assert_occurs(driver_log(), "image received", 2);
}

/* clang's command line does not control the order of images, so the subject reverses them
 * itself. */
static void each_gpu_runs_its_own_image_in_either_order(void **state) {
  (void)state;
  bool is_ascending = !strcmp(RUN_AS("two_gpus", "list_images")->out, "80\n90\n");
  for (int i = 0; i < 2; i++) {
    assert_prints(RUN_AS("two_gpus", "list_images", orders[i]),
                  i == is_ascending ? "90\n80\n" : "80\n90\n");
    for (int j = 0; j < 2; j++) {
      assert_prints(RUN_AS("two_gpus", "run_on_each", orders[i], mixed_machines[j]),
                    "device\ndevice\n");
      assert_each_gpu_ran_its_image();
    }
  }
}

static void only_the_gpu_that_fits_is_counted(void **state) {
  (void)state;
  assert_prints(RUN("run_on_each", mixed_machines[0]), "device\n");
  assert_contains(driver_log(), "launch device=1");
  assert_lacks(driver_log(), "device=0");
}

static void a_broken_gpu_hides_none_after_it(void **state) {
  (void)state;
  assert_prints(RUN("run_on_each", "CUDA_DOUBLE_DEVICES=broken,sm_90"), "device\n");
  assert_contains(driver_log(), "launch device=1");
}

/* The fault shows only when a context is created, so such a GPU still gets a device number. */
static void a_gpu_that_will_not_open_leaves_its_work_to_the_host(void **state) {
  (void)state;
  const char *machine = "CUDA_DOUBLE_DEVICES=sm_80,sm_90,sm_90:noctx";
  const char *warning =
      warning_of(RUN_AS("two_gpus", "run 2 0 2 1", machine), "host\ndevice\nhost\ndevice\n");
  assert_contains(warning, "cannot open cuda:2");
  assert_contains(warning, "ECC_UNCORRECTABLE");
  assert_each_gpu_ran_its_image();
  assert_contains(error_of(RUN("run 1", machine, "OMP_TARGET_OFFLOAD=mandatory")),
                  "cannot open cuda:2");
  warning_of(RUN("round_trip", "CUDA_DOUBLE_DEVICES=sm_90:noctx"), "21 on the host\n");
}

static void gpus_come_before_the_cpu(void **state) {
  (void)state;
  for (int i = 0; i < 2; i++) {
    const char *list = RUN_AS("both", "list", orders[i], "CUDA_DOUBLE_DEVICES=sm_90,sm_90")->out;
    assert_contains(list, "Device 0 (cuda:0)");
    assert_contains(list, "Device 1 (cuda:1)");
    assert_contains(list, "Device 2 (cpu:0)");
  }
  assert_prints(RUN_AS("both", "run_on_each"), "device\ndevice\n");
  assert_occurs(driver_log(), "launch", 1);
}

static void the_cpu_device_is_used_when_the_driver_does_not_start(void **state) {
  (void)state;
  assert_prints(RUN_AS("both", "run_on_each", "CUDA_DOUBLE_FAIL=cuInit:1:999"), "device\n");
  assert_contains(driver_log(), "failure injected");
  assert_prints(RUN_AS("both", "run_on_each", "CUDA_DOUBLE_DEVICES="), "device\n");
  assert_lacks(driver_log(), "launch");
}

static void unified_shared_memory_counts_only_devices_that_support_it(void **state) {
  (void)state;
  assert_prints(RUN_AS("requires", "share", "CUDA_DOUBLE_DEVICES=sm_90,sm_90:pageable"),
                "1 devices, device, accessible\n");
  assert_occurs(driver_log(), "launch device=1", on_gpu());
}

const struct test selection_tests[] = {
    TEST(each_gpu_runs_its_own_image_in_either_order, GPU),
    TEST(only_the_gpu_that_fits_is_counted, GPU),
    TEST(a_broken_gpu_hides_none_after_it, GPU),
    TEST(a_gpu_that_will_not_open_leaves_its_work_to_the_host, GPU),
    TEST(gpus_come_before_the_cpu, GPU),
    TEST(the_cpu_device_is_used_when_the_driver_does_not_start, GPU),
    TEST(unified_shared_memory_counts_only_devices_that_support_it, CPU | GPU),
    {0},
};
