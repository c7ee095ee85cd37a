/* Tests the readers of LLVM's bitcode and offload wrapper, and bytes that are in no known format.
 */
#include "image/checks.h"
#include "image/limits.h"

#define NVPTX "nvptx64-nvidia-cuda"
#define AMDGCN "amdgcn-amd-amdhsa"

static struct blob wrap(unsigned version, unsigned kind, const char *triple, const char *arch,
                        struct blob image) {
  return make_wrapper(version, &(struct entry){kind, triple, arch, image}, 1);
}

static struct blob wrapped_cubin(unsigned version) {
  return wrap(version, WRAPPED_OBJECT, NVPTX, "sm_90", make_plain_cubin(90));
}

TEST(unknown_bytes_are_shown) {
  assert_refused(blob_of_text(""), "empty");
  assert_refused(blob_of_text("h"), "starts with 68 and");
  assert_refused(blob_of_text("hello, world"), "starts with 68 65 6c 6c 6f 2c 20 77 and");
  assert_refused(blob_of_text("// a comment"), "accepted are ELF");
  struct lt_bundle bundle;
  assert_error(lt_bundle_parse("x", LT_MAX_IMAGE_SIZE + 1, &bundle), LT_ERR_INVALID_BINARY,
               "limit");
}

TEST(bitcode_names_its_target) {
  assert_holds(make_bitcode(NVPTX, "sm_90a"), "sm_90a bitcode");
  assert_holds(make_bitcode(NVPTX, NULL), "nvptx64 bitcode");
  assert_holds(make_bitcode(AMDGCN, "gfx1100"), "gfx1100 bitcode");
  assert_holds(make_bitcode(AMDGCN, "gfx9999"), "amdgcn bitcode");
  assert_holds(make_bitcode("x86_64-pc-linux-gnu", "x86-64"), "x86_64 bitcode");
  assert_holds(make_bitcode("aarch64-linux-gnu", NULL), "aarch64 bitcode");
  assert_refused(make_bitcode("riscv64-\n", NULL), "is for riscv64-?,");
  assert_refused(make_bitcode(NULL, NULL), "names no target");
  assert_refused(blob_with(make_bitcode(NVPTX, NULL), 4, 1, 3), "no block starts at byte 4");
  assert_robust(make_bitcode(AMDGCN, "gfx90a"));
}

TEST(only_newer_bitcode_needs_a_string_table) {
  struct blob bitcode = make_bitcode(NVPTX, NULL);
  bitcode.size -= 12;
  assert_refused(bitcode, "without a string table");
  /* The module's version straddles these bytes; this turns it from 2 into 1. */
  bitcode.data[13] ^= 0x80;
  bitcode.data[14] ^= 0x01;
  assert_holds(bitcode, "nvptx64 bitcode");
}

TEST(bitcode_may_have_a_header) {
  struct blob bitcode = make_bitcode(NVPTX, "sm_80");
  const uint32_t header[] = {0x0b17c0de, 0, 20, (uint32_t)bitcode.size, 0};
  struct blob blob = BLOB(header);
  blob_append(&blob, bitcode.data, bitcode.size);
  assert_holds(blob, "sm_80 bitcode");
  assert_refused(blob_with(blob, 8, 4, 0), "no bitstream starts at byte 0");
  assert_robust(blob);
}

TEST(a_wrapper_labels_bitcode_but_not_machine_code) {
  for (unsigned version = 1; version <= 2; version++) {
    assert_holds(
        wrap(version, WRAPPED_BITCODE, AMDGCN, "gfx90a:xnack-", make_bitcode(AMDGCN, NULL)),
        "gfx90a:xnack- bitcode");
    assert_holds(wrap(version, WRAPPED_BITCODE, NVPTX, "sm_80", make_bitcode(NULL, NULL)),
                 "sm_80 bitcode");
    assert_holds(wrap(version, WRAPPED_BITCODE, NVPTX, "", make_bitcode(NVPTX, "sm_70")),
                 "sm_70 bitcode");
    assert_holds(wrap(version, WRAPPED_OBJECT, NVPTX, "sm_70", make_plain_cubin(90)),
                 "sm_90 cubin");
    assert_robust(wrapped_cubin(version));
  }
}

TEST(version_2_has_several_entries) {
  struct shared_object so = make_shared_object(EM_X86_64);
  struct blob fatbin = make_fatbin();
  fatbin_add(&fatbin, FATBIN_CUBIN, 80, 0, make_plain_cubin(80));
  fatbin_add(&fatbin, FATBIN_PTX, 80, 0, make_ptx("sm_80"));
  const struct entry entries[] = {{WRAPPED_FATBIN, NVPTX, "", fatbin},
                                  {WRAPPED_SPIRV, "spirv64-intel", "", blob_of_text("x")},
                                  {WRAPPED_OBJECT, "x86_64-pc-linux-gnu", "", BLOB(so)}};
  struct blob wrapper = make_wrapper(2, entries, LT_COUNT(entries));
  assert_holds(wrapper, "sm_80 cubin, sm_80 PTX, x86_64 ELF");
  struct lt_bundle bundle = {0};
  assert_ok(lt_bundle_parse(wrapper.data, wrapper.size, &bundle));
  assert_int_equal(lt_bundle_families(&bundle), 1U << LT_FAMILY_CPU | 1U << LT_FAMILY_NVIDIA);
  lt_bundle_free(&bundle);
  assert_robust(wrapper);

  wrapper = blob_with(wrapper, FIRST_ENTRY + ENTRY_SIZE + 24, 8, 0);
  assert_refused(blob_with(wrapper, FIRST_ENTRY + ENTRY_SIZE + 32, 8, wrapper.size), "overlaps");
}

TEST(wrappers_may_follow_each_other) {
  struct blob row = wrapped_cubin(1), next = wrap(2, WRAPPED_OBJECT, NVPTX, "", make_ptx("sm_75"));
  row.size += 5;
  blob_append(&row, next.data, next.size + 3);
  assert_holds(row, "sm_90 cubin, sm_75 PTX");
  assert_refused(blob_with(row, row.size - 1, 1, 'x'), "neither padding nor another wrapper");
  row.size -= 4;
  assert_refused(row, "cut short");
}

TEST(a_wrapper_without_code_says_what_it_has) {
  struct blob junk = blob_of_text("junk");
  assert_refused(wrap(1, WRAPPED_SPIRV, "spirv64-intel", "", junk), "only SPIR-V");
  assert_refused(wrap(1, 99, NVPTX, "", junk), "kind 99");
  assert_refused(wrap(1, WRAPPED_OBJECT, "s390x-ibm-linux", "", junk), "code for s390x-ibm-linux");
  assert_refused(wrap(1, WRAPPED_OBJECT, NVPTX, "", junk), "entry 0: the image, of size 4, starts");
  assert_refused(make_wrapper(2, NULL, 0), "no members");
}

TEST(wrapper_fields_are_checked) {
  assert_refused(blob_with(wrapped_cubin(1), 4, 4, 3), "version 3");
  assert_refused(blob_with(wrapped_cubin(1), 8, 8, 0), "less than its header");
  assert_refused(blob_with(wrapped_cubin(1), 16, 8, 5000), "table of entries ends at byte 5040");
  assert_refused(blob_with(wrapped_cubin(1), 24, 8, 8), "entry has 8 bytes");
  assert_refused(blob_with(wrapped_cubin(2), 24, 8, (uint64_t)1 << 61), "impossible size");
  assert_refused(blob_with(wrapped_cubin(1), FIRST_ENTRY + 8, 8, 5000), "string table ends");
  assert_refused(blob_with(wrapped_cubin(1), FIRST_ENTRY + 16, 8, 257), "the limit is 256");
  assert_refused(blob_with(wrapped_cubin(1), FIRST_ENTRY + 32, 8, 5000), "its image ends");
  assert_refused(blob_with(wrapped_cubin(1), FIRST_ENTRY + ENTRY_SIZE, 8, 5000), "its key ends");
  assert_refused(blob_with(wrapped_cubin(2), FIRST_ENTRY + ENTRY_SIZE + 16, 8, 5000), "its value");
}

TEST(nesting_is_limited) {
  struct blob blob = make_ptx("sm_80");
  for (unsigned i = 0; i < LT_MAX_NESTING; i++)
    blob = wrap(1, WRAPPED_OBJECT, NVPTX, "", blob);
  assert_holds(blob, "sm_80 PTX");
  assert_refused(wrap(1, WRAPPED_OBJECT, NVPTX, "", blob), "nested more than 8 deep");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(unknown_bytes_are_shown),
      cmocka_unit_test(bitcode_names_its_target),
      cmocka_unit_test(only_newer_bitcode_needs_a_string_table),
      cmocka_unit_test(bitcode_may_have_a_header),
      cmocka_unit_test(a_wrapper_labels_bitcode_but_not_machine_code),
      cmocka_unit_test(version_2_has_several_entries),
      cmocka_unit_test(wrappers_may_follow_each_other),
      cmocka_unit_test(a_wrapper_without_code_says_what_it_has),
      cmocka_unit_test(wrapper_fields_are_checked),
      cmocka_unit_test(nesting_is_limited),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
