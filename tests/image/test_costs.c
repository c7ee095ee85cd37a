/* Tests that the work of reading an image is in proportion to its size, and that an image beyond a
 * limit is refused with little work. */
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "image/amd_kernels.h"
#include "image/checks.h"
#include "image/contents/contents.h"
#include "image/large.h"
#include "image/limits.h"
#include "image/steps.h"
#include "image/synthetic.h"

/* Does all that the runtime does with a file. Returns the first error. */
static lt_status load(struct lt_bytes bytes) {
  struct lt_bundle bundle;
  LT_TRY(lt_bundle_parse(bytes.data, bytes.size, &bundle));
  lt_status error = NULL;
  for (size_t i = 0; i < bundle.count && !error; i++) {
    struct lt_image plain = {0};
    struct lt_symbols symbols = {0};
    struct lt_amd_kernels kernels = {0};
    error = lt_image_unpack(&bundle.images[i], &plain);
    if (!error)
      error = lt_symbols_read(&plain, &symbols);
    if (!error && plain.target.family == LT_FAMILY_AMD)
      error = lt_amd_kernels_read(&plain, &kernels);
    lt_amd_kernels_free(&kernels);
    lt_symbols_free(&symbols);
    free((void *)plain.bytes);
  }
  lt_bundle_free(&bundle);
  return error;
}

/* Does what `lighter inspect` does. Returns the last image's defect as an error. */
static lt_status list(struct lt_bytes bytes) {
  struct lt_contents contents;
  LT_TRY(lt_contents_read(bytes.data, bytes.size, &contents));
  const char *defect = contents.count ? contents.images[contents.count - 1].defect : "no images";
  lt_status error = defect ? LT_MALFORMED("%s", defect) : NULL;
  lt_contents_free(&contents);
  return error;
}

typedef lt_status reader(struct lt_bytes bytes);

/* `cause` is part of the error, or null if there should be none. */
static uint64_t cost(reader *read, struct lt_bytes bytes, const char *cause) {
  uint64_t before = steps;
  lt_status error = read(bytes);
  uint64_t taken = steps - before;
  if (cause)
    assert_error(error, LT_ERR_INVALID_BINARY, cause);
  else
    assert_ok(error);
  return taken;
}

/* The upper bound leaves room for sorting. The lower one shows that the work is being counted. */
static void check_growth(const char *name, reader *read, struct lt_bytes make(size_t), size_t usual,
                         const char *cause) {
  uint64_t small = cost(read, make(usual), cause), large = cost(read, make(10 * usual), cause);
  print_message("%-4s %-24s %9" PRIu64 " steps for %4zu, and %4.1f times that for %zu\n",
                read == load ? "load" : "list", name, small, usual, (double)large / (double)small,
                10 * usual);
  assert_in_range(large, 5 * small, 13 * small);
}
#define assert_linear(read, make, usual, cause) check_growth(#make, read, make, usual, cause)

TEST(ten_times_the_size_costs_ten_times_as_much) {
  reader *const readers[] = {load, list};
  for (size_t i = 0; i < LT_COUNT(readers); i++) {
    assert_linear(readers[i], cubin_of_symbols, 1000, NULL);
    assert_linear(readers[i], cubin_of_sections, 1000, NULL);
    assert_linear(readers[i], library_of_relocations, 5000, NULL);
    assert_linear(readers[i], ptx_of_kernels, 1000, NULL);
    assert_linear(readers[i], fatbin_of_members, 20, NULL);
    assert_linear(readers[i], row_of_wrappers, 20, NULL);
  }
  assert_linear(load, code_object_of_kernels, 1000, NULL);
  assert_linear(load, bitcode_of_blocks, 100, NULL);
  assert_linear(list, archive_of_members, 500, NULL);
}

TEST(cost_is_linear_for_shapes_that_no_compiler_makes) {
  assert_linear(load, ptx_of_nested_braces, 10000, NULL);
  assert_linear(list, ptx_of_nested_braces, 10000, NULL);
  assert_linear(list, library_of_false_starts, 1000, NULL);
  assert_linear(load, cubin_of_one_long_name, 4000, "symbol names add up");
  assert_linear(list, cubin_of_one_long_name, 4000, NULL);
}

static void assert_refusal_costs_under(uint64_t most, struct lt_bytes bytes, const char *cause) {
  assert_in_range(cost(load, bytes, cause), 1, most);
  assert_in_range(cost(list, bytes, cause), 1, most);
}

TEST(an_image_that_is_too_large_is_not_even_read) {
  size_t size = LT_MAX_IMAGE_SIZE + 1;
  void *unreadable = mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  assert_ptr_not_equal(unreadable, MAP_FAILED);
  assert_refusal_costs_under(100, (struct lt_bytes){unreadable, size}, "the limit is");
  munmap(unreadable, size);
}

TEST(a_member_that_is_too_large_is_not_unpacked) {
  assert_refusal_costs_under(1000, fatbin_of_spaces(1, LT_MAX_UNPACKED_SIZE + 1), "the limit");
}

TEST(members_that_are_too_large_together_are_not_unpacked) {
  struct lt_bytes nine = fatbin_of_spaces(9, LT_MAX_UNPACKED_SIZE);
  assert_in_range(cost(load, nine, "member 8: the members unpack to more than"), 1, 5000);
}

TEST(a_member_within_the_limit_is_unpacked_if_there_is_memory) {
  need_library("libzstd.so.1");
  assert_error(load(fatbin_of_spaces(1, LT_MIB)), LT_ERR_INVALID_BINARY, "starts with 20 20");
  assert_ptr_equal(load(fatbin_of_spaces(1, LT_MAX_UNPACKED_SIZE)), &lt_no_host_memory);
}

TEST(members_past_the_limit_are_not_looked_at) {
  struct lt_bytes (*const makers[])(size_t) = {fatbin_of_members, row_of_wrappers};
  for (size_t i = 0; i < LT_COUNT(makers); i++) {
    struct lt_bytes most = makers[i](LT_MAX_MEMBERS);
    uint64_t allowed = lt_max(cost(load, most, NULL), cost(list, most, NULL));
    assert_refusal_costs_under(allowed + 1000, makers[i](2 * LT_MAX_MEMBERS), "4096 members");
  }
}

TEST(containers_nested_too_deep_are_not_looked_at) {
  struct blob blob = make_ptx("sm_90");
  uint64_t at_the_limit = 0;
  for (unsigned depth = 1; depth <= 4 * LT_MAX_NESTING; depth++) {
    blob = make_wrapper(1, &(struct entry){WRAPPED_OBJECT, "nvptx64-nvidia-cuda", "", blob}, 1);
    if (depth == LT_MAX_NESTING)
      at_the_limit = cost(list, (struct lt_bytes){blob.data, blob.size}, NULL);
  }
  assert_refusal_costs_under(2 * at_the_limit, (struct lt_bytes){blob.data, blob.size}, "8 deep");
}

int main(void) {
  /* Every test must run within these limits. */
  if (setrlimit(RLIMIT_DATA, &(struct rlimit){64 * LT_MIB, 64 * LT_MIB}) ||
      setrlimit(RLIMIT_CPU, &(struct rlimit){60, 60}))
    return 1;
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(ten_times_the_size_costs_ten_times_as_much),
      cmocka_unit_test(cost_is_linear_for_shapes_that_no_compiler_makes),
      cmocka_unit_test(an_image_that_is_too_large_is_not_even_read),
      cmocka_unit_test(a_member_that_is_too_large_is_not_unpacked),
      cmocka_unit_test(members_that_are_too_large_together_are_not_unpacked),
      cmocka_unit_test(a_member_within_the_limit_is_unpacked_if_there_is_memory),
      cmocka_unit_test(members_past_the_limit_are_not_looked_at),
      cmocka_unit_test(containers_nested_too_deep_are_not_looked_at),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
