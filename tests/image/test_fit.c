/* Tests which images fit which devices, how they are ranked, and the reasons for those that do not.
 */
#include "image/checks.h"

struct code {
  enum lt_format format;
  const char *target;
};

#define ELF(target) ((struct code){LT_FORMAT_ELF, target})
#define PTX(target) ((struct code){LT_FORMAT_PTX, target})
#define BITCODE(target) ((struct code){LT_FORMAT_BITCODE, target})

static unsigned fit(struct code code, const char *device_name, struct lt_text *why) {
  struct lt_image image = {.format = code.format};
  struct lt_target device = {0};
  assert_true(lt_target_parse(code.target, &image.target));
  assert_true(lt_target_parse(device_name, &device));
  return lt_image_fit(&image, &device, why);
}

static void assert_runs(struct code code, const char *device) {
  struct lt_text why = {0};
  if (fit(code, device, &why) == LT_FIT_NONE || why.length > 0)
    fail_msg("%s on %s: %s", code.target, device, lt_text_get(&why));
}

static void assert_unfit(struct code code, const char *device, const char *reason) {
  struct lt_text why = {0};
  assert_int_equal(fit(code, device, NULL), LT_FIT_NONE);
  assert_int_equal(fit(code, device, &why), LT_FIT_NONE);
  assert_string_equal(lt_text_get(&why), reason);
  lt_text_free(&why);
}

static void assert_best_first(const struct code *codes, size_t count, const char *device) {
  for (size_t i = 1; i < count; i++)
    if (fit(codes[i - 1], device, NULL) <= fit(codes[i], device, NULL))
      fail_msg("on %s, image %zu does not beat the next", device, i - 1);
  assert_runs(codes[count - 1], device);
}

TEST(the_family_is_judged_first) {
  assert_unfit(ELF("sm_90"), "x86_64", "it is NVIDIA code");
  assert_unfit(ELF("x86_64"), "gfx90a", "it is CPU code");
  assert_unfit(BITCODE("gfx90a"), "sm_90", "it is AMD GPU code");
}

TEST(a_cpu_runs_its_own_machine_code) {
  assert_runs(ELF("aarch64"), "aarch64");
  assert_unfit(ELF("aarch64"), "x86_64", "aarch64 code does not run on x86_64");
}

TEST(a_cubin_stays_within_its_major_version) {
  assert_runs(ELF("sm_80"), "sm_89");
  assert_runs(ELF("sm_100f"), "sm_103");
  assert_unfit(ELF("sm_80"), "sm_90", "sm_80 machine code runs only on sm_8x");
  assert_unfit(ELF("sm_86"), "sm_80", "sm_86 machine code runs only on sm_8x from sm_86 up");
  assert_unfit(ELF("sm_100a"), "sm_103", "sm_100a machine code runs only on sm_100");
}

TEST(tegra_and_desktop_share_ptx_but_no_cubins) {
  assert_runs(ELF("sm_87"), "sm_87");
  assert_runs(PTX("sm_80"), "sm_87");
  assert_runs(PTX("sm_87"), "sm_89");
  assert_unfit(ELF("sm_87"), "sm_89", "sm_87 machine code runs only on sm_87");
  assert_unfit(ELF("sm_80"), "sm_87", "sm_80 machine code does not run on sm_87");
  assert_unfit(ELF("sm_72"), "sm_75", "sm_72 machine code runs only on sm_72");
}

TEST(ptx_runs_on_newer_gpus_unless_it_has_a_suffix) {
  assert_runs(PTX("sm_52"), "sm_120");
  assert_runs(PTX("sm_120f"), "sm_121");
  assert_unfit(PTX("sm_90"), "sm_89", "sm_90 PTX needs sm_90 or newer");
  assert_unfit(PTX("sm_90a"), "sm_100", "sm_90a PTX runs only on sm_90");
  assert_unfit(PTX("sm_100f"), "sm_120", "sm_100f PTX runs only on sm_10x");
  assert_unfit(PTX("sm_103f"), "sm_100", "sm_103f PTX runs only on sm_10x from sm_103 up");
}

TEST(sm_101_is_the_old_name_of_sm_110) {
  assert_runs(PTX("sm_101a"), "sm_110");
  assert_runs(PTX("sm_101f"), "sm_110");
  assert_runs(PTX("sm_101"), "sm_103");
  assert_runs(ELF("sm_101"), "sm_101");
  assert_unfit(PTX("sm_101f"), "sm_103", "sm_101f PTX runs only on sm_101");
  assert_unfit(ELF("sm_101"), "sm_110", "sm_101 machine code runs only on sm_101");
  assert_unfit(ELF("sm_100"), "sm_101", "sm_100 machine code does not run on sm_101");
}

TEST(nvidia_code_is_ranked) {
  const struct code codes[] = {ELF("sm_103a"), ELF("sm_103f"), ELF("sm_103"),  ELF("sm_100f"),
                               ELF("sm_100"),  PTX("sm_103a"), PTX("sm_103f"), PTX("sm_103"),
                               PTX("sm_100f"), PTX("sm_90"),   PTX("sm_52")};
  assert_best_first(codes, LT_COUNT(codes), "sm_103");
}

TEST(amd_code_needs_its_processor_or_a_generic_target) {
  assert_runs(ELF("gfx11-generic"), "gfx1151");
  assert_runs(ELF("gfx9-generic"), "gfx90c");
  assert_runs(ELF("gfx9-generic"), "gfx906:sramecc-");
  assert_unfit(ELF("gfx9-generic"), "gfx906:sramecc+",
               "gfx9-generic code needs sramecc off, and the device has it on");
  assert_unfit(ELF("gfx9-generic"), "gfx90a", "gfx9-generic code does not run on gfx90a");
  assert_unfit(ELF("gfx1100"), "gfx1101", "gfx1100 code does not run on gfx1101");
  assert_unfit(ELF("gfx908:xnack+"), "gfx90a:xnack-", "gfx908 code does not run on gfx90a");
}

TEST(explicit_amd_features_must_match) {
  assert_unfit(ELF("gfx90a:xnack+"), "gfx90a:xnack-",
               "it needs xnack on, and the device has it off");
  assert_unfit(ELF("gfx90a:sramecc-"), "gfx90a:sramecc+:xnack-",
               "it needs sramecc off, and the device has it on");
  assert_unfit(ELF("gfx90a:xnack-"), "gfx90a",
               "it needs xnack off, and the device has no such setting");
  struct lt_image any = {.target = {LT_FAMILY_AMD, 0x3f, LT_SM_PLAIN, LT_AMD_ANY, LT_AMD_ANY}};
  struct lt_target device = {LT_FAMILY_AMD, 0x3f, LT_SM_PLAIN, LT_AMD_ON, LT_AMD_OFF};
  assert_int_not_equal(lt_image_fit(&any, &device, NULL), LT_FIT_NONE);
}

TEST(amd_code_is_ranked) {
  const struct code codes[] = {ELF("gfx942:sramecc+:xnack-"), ELF("gfx942:xnack-"), ELF("gfx942"),
                               ELF("gfx9-4-generic:sramecc+:xnack-"), ELF("gfx9-4-generic")};
  assert_best_first(codes, LT_COUNT(codes), "amdgcn-amd-amdhsa--gfx942:sramecc+:xnack-");
}

TEST(bitcode_is_compiled_for_any_device_of_its_kind) {
  assert_runs(BITCODE("x86_64"), "x86_64");
  assert_runs(BITCODE("sm_70"), "sm_120");
  assert_runs(BITCODE("sm_90"), "sm_80");
  assert_runs(BITCODE("gfx90a"), "gfx942:sramecc+:xnack-");
  assert_runs(BITCODE("gfx1030"), "gfx1200");
  assert_unfit(BITCODE("aarch64"), "x86_64", "aarch64 code does not run on x86_64");
  assert_unfit(BITCODE("sm_90a"), "sm_100", "sm_90a bitcode does not compile for sm_100");
  assert_unfit(BITCODE("gfx90a"), "gfx1100",
               "it is for waves of 64 threads, and the device's have 32");
  assert_unfit(BITCODE("gfx90a:xnack+"), "gfx942:xnack-",
               "it needs xnack on, and the device has it off");
}

TEST(bitcode_comes_last) {
  const struct code nvidia[] = {PTX("sm_52"),     BITCODE("sm_90a"), BITCODE("sm_90"),
                                BITCODE("sm_70"), BITCODE("sm_100"), BITCODE("sm_120")};
  const struct code amd[] = {ELF("gfx9-4-generic"), BITCODE("gfx942"), BITCODE("gfx9-4-generic"),
                             BITCODE("gfx90a")};
  const struct code cpu[] = {ELF("x86_64"), BITCODE("x86_64")};
  assert_best_first(nvidia, LT_COUNT(nvidia), "sm_90");
  assert_best_first(amd, LT_COUNT(amd), "gfx942");
  assert_best_first(cpu, LT_COUNT(cpu), "x86_64");
}

TEST(names_are_read_as_they_are_written) {
  const char *good[] = {"x86_64", "sm_90a", "sm_120f", "gfx1100",
                        "gfx10-1-generic:sramecc-:xnack+"};
  const char *bad[] = {"", "sm_", "sm_9", "sm_90af", "gfx", "gfx90", "gfx90ab", "gfx90a:xnack"};
  struct lt_target target;
  for (size_t i = 0; i < LT_COUNT(good); i++) {
    assert_true(lt_target_parse(good[i], &target));
    assert_string_equal(lt_target_name(&target).text, good[i]);
  }
  for (size_t i = 0; i < LT_COUNT(bad); i++)
    assert_false(lt_target_parse(bad[i], &target));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(the_family_is_judged_first),
      cmocka_unit_test(a_cpu_runs_its_own_machine_code),
      cmocka_unit_test(a_cubin_stays_within_its_major_version),
      cmocka_unit_test(tegra_and_desktop_share_ptx_but_no_cubins),
      cmocka_unit_test(ptx_runs_on_newer_gpus_unless_it_has_a_suffix),
      cmocka_unit_test(sm_101_is_the_old_name_of_sm_110),
      cmocka_unit_test(nvidia_code_is_ranked),
      cmocka_unit_test(amd_code_needs_its_processor_or_a_generic_target),
      cmocka_unit_test(explicit_amd_features_must_match),
      cmocka_unit_test(amd_code_is_ranked),
      cmocka_unit_test(bitcode_is_compiled_for_any_device_of_its_kind),
      cmocka_unit_test(bitcode_comes_last),
      cmocka_unit_test(names_are_read_as_they_are_written),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
