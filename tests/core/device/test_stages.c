/* Tests that enumerating and opening each happen once, however many threads race for them, and that
 * one broken device hides no other. Each test depends on the state that the previous ones left. */
#include "core/fixture.h"
#include "support/threads.h"

struct listing {
  size_t count;
  struct lt_device *devices[8];
};

static bool append(struct lt_device *device, void *data) {
  struct listing *listing = data;
  listing->devices[listing->count++] = device;
  return true;
}

static struct listing list(unsigned families) {
  struct listing listing = {0};
  lt_devices_visit(families, append, &listing);
  return listing;
}

static int present_four_gpus(void **state) {
  (void)state;
  setenv("CUDA_DOUBLE_DEVICES", "broken,sm_80:noctx,sm_90,sm_90", 1);
  return !cuda_double_open(&driver);
}

static void the_cpu_needs_no_driver(void **state) {
  (void)state;
  struct listing listing = list(1u << LT_FAMILY_CPU);
  assert_int_equal(listing.count, 1);
  assert_ok(lt_device_open(listing.devices[0]));
  assert_int_equal(driver.calls("*"), 0);
}

static bool child_can_use_a_gpu(void) { return !lt_device_open(list(LT_ALL_FAMILIES).devices[1]); }

static void a_child_forked_before_the_driver_starts_has_gpus(void **state) {
  (void)state;
  test_in_child(child_can_use_a_gpu);
}

static bool sees_the_working_devices(void *unused) {
  (void)unused;
  struct listing listing = list(LT_ALL_FAMILIES);
  return listing.count == 4 && !strcmp(listing.devices[0]->label, "cuda:1") &&
         !strcmp(listing.devices[3]->label, "cpu:0");
}

static void enumerating_happens_once_and_opens_nothing(void **state) {
  (void)state;
  test_race(sees_the_working_devices, NULL);
  assert_int_equal(driver.calls("cuInit"), 1);
  assert_int_equal(driver.calls("cuDevicePrimaryCtxRetain"), 0);
  assert_contains(lt_platform_at(0)->devices[0].defect->text, "cuda:0: ");
}

static bool fails_to_open(void *device) {
  lt_status error = lt_device_open(device);
  return error && strstr(error->text, "cannot open cuda:1") &&
         strstr(error->text, "ECC_UNCORRECTABLE");
}

static bool opens(void *device) { return !lt_device_open(device); }

static void opening_happens_once_for_one_device(void **state) {
  (void)state;
  struct listing listing = list(LT_ALL_FAMILIES);
  test_race(fails_to_open, listing.devices[0]);
  test_race(opens, listing.devices[1]);
  assert_int_equal(driver.calls("cuDevicePrimaryCtxRetain"), 2);
  assert_int_equal(counted(CUDA_DOUBLE_CONTEXTS_CREATED), 1);
  assert_int_equal(driver.count(CUDA_DOUBLE_CONTEXTS_CREATED, 2), 1);
}

static bool child_keeps_only_the_cpu(void) {
  struct listing listing = list(LT_ALL_FAMILIES);
  uint64_t calls = driver.calls("*");
  void *memory;
  for (size_t i = 1; i < 3; i++) { /* one that was open, and one that was not */
    lt_status error = lt_memory_alloc(listing.devices[i], LT_MEMORY_DEVICE, 8, 0, NULL, &memory);
    if (!error || !strstr(error->text, "forked"))
      return false;
  }
  return !lt_memory_alloc(listing.devices[3], LT_MEMORY_DEVICE, 8, 0, NULL, &memory) &&
         driver.calls("*") == calls;
}

static void a_child_forked_afterwards_gets_an_error_from_gpus(void **state) {
  (void)state;
  test_in_child(child_keeps_only_the_cpu);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(the_cpu_needs_no_driver),
      cmocka_unit_test(a_child_forked_before_the_driver_starts_has_gpus),
      cmocka_unit_test(enumerating_happens_once_and_opens_nothing),
      cmocka_unit_test(opening_happens_once_for_one_device),
      cmocka_unit_test(a_child_forked_afterwards_gets_an_error_from_gpus),
  };
  return cmocka_run_group_tests(tests, present_four_gpus, NULL);
}
