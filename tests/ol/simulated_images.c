/* Tests which image each simulated NVIDIA GPU is given. */
#include "ol/harness.h"

#include <stdio.h>

static char last_message[256];

static void keep_last(olx_log_level_t level, const char *message, void *unused) {
  (void)level, (void)unused;
  snprintf(last_message, sizeof last_message, "%s", message);
}

static void check_runs(const char *label, struct image image, const char *member) {
  use(label, image);
  assert_contains(last_message, member);
  check_device_works();
}

static struct image begin_with_unlike_gpus(const char *suffix, const char *fitting) {
  setenv("CUDA_DOUBLE_DEVICES", "sm_80,broken,sm_90", 1);
  setenv("LIGHTER_LOG", "info", 1);
  struct image image = read_image(suffix);
  struct labels labels = {0};
  OK(olxSetLogCallback(keep_last, NULL));
  OK(olInit());
  OK(olxIterateCompatibleDevices(image.bytes, image.size, add_label, &labels));
  assert_string_equal(labels.text, fitting);
  return image;
}

/* Each bundle also has PTX, which both GPUs could run. */
static struct image check_bundle(const char *suffix, const char *fitting) {
  struct image image = begin_with_unlike_gpus(suffix, fitting);
  check_runs("cuda:0", image, "loaded the sm_80 cubin");
  check_runs("cuda:2", image, "loaded the sm_90 cubin");
  return image;
}

COLD_TEST(each_gpu_gets_its_member_of_a_fatbin) { check_bundle("fatbin", "cuda:0 cuda:2"); }

COLD_TEST(each_gpu_gets_its_member_of_a_compressed_fatbin) {
  assert_true(read_image("compressed.fatbin").size < read_image("fatbin").size / 2);
  check_bundle("compressed.fatbin", "cuda:0 cuda:2");
}

COLD_TEST(each_device_gets_its_member_of_an_offload_wrapper) {
  check_runs("cpu:0", check_bundle("wrapper", "cuda:0 cuda:2 cpu:0"), " ELF");
}

COLD_TEST(a_cubin_suits_one_gpu_and_the_other_says_why) {
  struct image image = begin_with_unlike_gpus("sm_90.cubin", "cuda:2");
  FAILS(INVALID_BINARY, "sm_80): sm_90 cubin: ",
        olCreateProgram(find_device("cuda:0"), image.bytes, image.size, &program));
  check_runs("cuda:2", image, "loaded the sm_90 cubin");
}

static void check_never_reaches_driver(struct image image) {
  bool valid = true;
  OK(olIsValidBinary(device, image.bytes, image.size, &valid));
  assert_false(valid);
  FAILS(INVALID_BINARY, "", olCreateProgram(device, image.bytes, image.size, &program));
  assert_true(cuda_double_open(&driver));
  assert_int_equal(driver.count(CUDA_DOUBLE_LOADS, CUDA_DOUBLE_ALL_DEVICES), 0);
  assert_int_equal(driver.count(CUDA_DOUBLE_CONTEXTS_CREATED, CUDA_DOUBLE_ALL_DEVICES), 0);
}

COLD_TEST(bad_images_reach_no_driver_and_open_no_gpu) {
  OK(olInit());
  device = find_device("cuda:0");
  const char *suffixes[] = {"sm_90.cubin", "fatbin", "compressed.fatbin"};
  for (size_t i = 0; i < LENGTH(suffixes); i++) {
    struct image whole = read_image(suffixes[i]);
    for (size_t size = 0; size < whole.size; size += 61)
      check_never_reaches_driver((struct image){whole.bytes, size});
  }
  check_never_reaches_driver(read_image("sm_80.cubin"));
  check_never_reaches_driver((struct image){(unsigned char *)"no code here", 13});
}

/* The first member is sm_90's, and its headers end well before the damage. */
COLD_TEST(damage_inside_a_compressed_member_is_found) {
  struct image image = read_image("compressed.fatbin");
  struct labels fitting = {0};
  memset(image.bytes + 512, 0xff, 512);
  OK(olInit());
  device = find_device("cuda:0");
  check_never_reaches_driver(image);
  OK(olxIterateCompatibleDevices(image.bytes, image.size, add_label, &fitting));
  assert_string_equal(fitting.text, "");
}

COLD_TEST(ptx_runs_as_an_editor_on_windows_saves_it) {
  struct image ptx = begin_with_unlike_gpus("ptx", "cuda:0 cuda:2");
  unsigned char *start = noise(2 * ptx.size + 4, 0), *end = mempcpy(start + 1, "\xef\xbb\xbf", 3);
  for (size_t i = 0; i < ptx.size; i++) {
    unsigned char byte = ((const unsigned char *)ptx.bytes)[i];
    if (byte == '\n')
      *end++ = '\r';
    *end++ = byte;
  }
  check_runs("cuda:2", (struct image){start + 1, (size_t)(end - start - 1)}, "the sm_80 PTX");
  free(start);
}
