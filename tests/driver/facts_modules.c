/* Checks which images the driver loads, and which symbols it finds in them. */
#include "harness.h"

#include <stdio.h>

static void check_symbols(cu_module module) {
  cu_function function;
  cu_address address;
  size_t size;
  uint32_t seeded[4];
  GIVES(NOT_FOUND, cuModuleGetFunction(&function, module, "absent"));
  GIVES(NOT_FOUND, cuModuleGetGlobal(&address, &size, module, "absent"));
  GIVES(INVALID_VALUE, cuModuleGetGlobal(&address, &size, module, "add_seed"));
  OK(cuModuleGetGlobal(&address, &size, module, "seeded"));
  assert_int_equal(size, sizeof seeded);
  OK(cuMemcpyDtoH(seeded, address, size));
  assert_memory_equal(seeded, ((uint32_t[]){11, 22, 33, 0}), size);
}

static void check_signature(cu_function function) {
  static const size_t offsets[] = {0, 8, 16}, sizes[] = {1, 8, 2};
  int threads;
  size_t offset, size;
  OK(cuFuncGetAttribute(&threads, LT_CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, function));
  assert_int_equal(threads, 128);
  if (!cu.cuFuncGetParamInfo) /* Older than CUDA 12.4. */
    return;
  for (size_t i = 0; i < COUNT_OF(offsets); i++) {
    OK(cuFuncGetParamInfo(function, i, &offset, &size));
    assert_int_equal(offset, offsets[i]);
    assert_int_equal(size, sizes[i]);
  }
  GIVES(INVALID_VALUE, cuFuncGetParamInfo(function, COUNT_OF(offsets), &offset, &size));
}

static void check_result(cu_function function) {
  uint8_t first = 200;
  uint16_t last = 1000;
  uint32_t result;
  cu_address out = device_zeros(sizeof result);
  OK(cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, NULL, (void *[]){&first, &out, &last}, NULL));
  OK(cuMemcpyDtoH(&result, out, sizeof result));
  assert_int_equal(result, 200 * 1000 + 22);
}

static void check_image(const char *name, bool suits, bool has_ptx) {
  cu_module module;
  cu_result result = cu.cuModuleLoadData(&module, read_image(name));
  if (result != (suits ? LT_CUDA_SUCCESS : LT_CUDA_ERROR_NO_BINARY_FOR_GPU))
    fail_msg("loading %s on sm_%d gave %u", name, device_sm(), result);
  if (!suits)
    return;
  check_symbols(module);
  check_signature(kernel(module, "add_seed"));
  if (has_ptx)
    check_result(kernel(module, "add_seed"));
  OK(cuModuleUnload(module));
}

static void check_cubins(const char *prefix, bool has_ptx) {
  static const struct {
    const char *name;
    int lowest, highest;
  } cubins[] = {{"sm_80", 80, 89}, {"sm_86", 86, 89}, {"sm_90", 90, 99}, {"sm_90a", 90, 90}};
  start(0);
  for (size_t i = 0; i < COUNT_OF(cubins); i++) {
    char name[64];
    snprintf(name, sizeof name, "%s.%s.cubin", prefix, cubins[i].name);
    check_image(name, device_sm() >= cubins[i].lowest && device_sm() <= cubins[i].highest, has_ptx);
  }
}

TEST(a_cubin_loads_on_its_own_family_only) { check_cubins("sample", true); }
TEST(so_does_one_with_the_older_header) { check_cubins("cuda12", true); }
TEST(so_does_one_without_line_information) { check_cubins("bare", false); }

TEST(a_fatbin_loads_if_a_member_suits) {
  start(0);
  check_image("sample.fatbin", device_sm() / 10 == 8 || device_sm() / 10 == 9, true);
}

TEST(ptx_loads_on_later_devices) {
  start(0);
  SKIP_UNLESS(device_sm() >= 80, "the device is older than the sample");
  check_image("sample.ptx", true, true);
}

TEST(bad_text_is_refused) {
  cu_module module;
  start(0);
  GIVES(INVALID_IMAGE, cuModuleLoadData(&module, "This is not an image."));
  GIVES(INVALID_PTX, cuModuleLoadData(&module, PTX_HEADER ".entry k() { frobnicate; }"));
  GIVES(INVALID_PTX, cuModuleLoadData(&module, PTX_HEADER ".entry k() { bra nowhere; }"));
  GIVES(INVALID_PTX,
        cuModuleLoadData(&module, PTX_HEADER ".extern .func f(); .entry k() { call f; }"));
  GIVES(UNSUPPORTED_PTX_VERSION,
        cuModuleLoadData(&module, ".version 99.0\n.target sm_70\n.address_size 64\n"));
}

TEST(the_error_log_explains_bad_ptx) {
  cu_module module;
  char errors[512] = "";
  cu_enum options[] = {LT_CU_JIT_ERROR_LOG_BUFFER, LT_CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
  void *values[] = {errors, (void *)sizeof errors};
  start(0);
  GIVES(INVALID_PTX,
        cuModuleLoadDataEx(&module, PTX_HEADER ".entry k() { frobnicate; }", 2, options, values));
  assert_contains(errors, "line 4");
}

TEST(each_load_has_its_own_variables) {
  const char *text = PTX_HEADER ".visible .global .u32 cell;";
  cu_address first, second;
  start(0);
  OK(cuModuleGetGlobal(&first, NULL, load_ptx(text), "cell"));
  OK(cuModuleGetGlobal(&second, NULL, load_ptx(text), "cell"));
  assert_int_not_equal(first, second);
}

const struct CMUnitTest module_tests[] = {
    cmocka_unit_test(a_cubin_loads_on_its_own_family_only),
    cmocka_unit_test(so_does_one_with_the_older_header),
    cmocka_unit_test(so_does_one_without_line_information),
    cmocka_unit_test(a_fatbin_loads_if_a_member_suits),
    cmocka_unit_test(ptx_loads_on_later_devices),
    cmocka_unit_test(bad_text_is_refused),
    cmocka_unit_test(the_error_log_explains_bad_ptx),
    cmocka_unit_test(each_load_has_its_own_variables),
    {0},
};
