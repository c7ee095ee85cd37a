/* Tests the reader of code objects' metadata, on a compiler's notes and on damaged ones. */
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "image/amd_kernels.h"
#include "image/checks.h"

static struct lt_image read_code_object(const char *path) {
  static unsigned char bytes[1 << 16];
  int file = open(path, O_RDONLY);
  assert_true(file >= 0);
  ssize_t size = read(file, bytes, sizeof bytes);
  close(file);
  assert_in_range(size, 1, sizeof bytes - 1);
  return parse_one(bytes, (size_t)size);
}

static void check_compilers_note(const char *path) {
  struct lt_image image = read_code_object(path);
  struct lt_amd_kernels kernels;
  assert_ok(lt_amd_kernels_read(&image, &kernels));
  assert_null(lt_amd_kernels_find(&kernels, "add"));
  assert_null(lt_amd_kernels_find(&kernels, "add_up.kd"));

  const struct lt_amd_parameter padded[] = {{0, 1}, {8, 8}, {16, 2}, {24, 8}, {32, 1}};
  const struct lt_amd_kernel *kernel = lt_amd_kernels_find(&kernels, "add_up");
  assert_int_equal(kernel->parameter_count, LT_COUNT(padded));
  assert_memory_equal(kernel->parameters, padded, sizeof padded);
  assert_int_equal(kernel->hidden[LT_AMD_GROUPS_X], LT_AMD_ABSENT);
  assert_int_equal(kernel->max_group_size, 1024);
  assert_false(kernel->has_dynamic_stack);

  kernel = lt_amd_kernels_find(&kernels, "read_hidden_arguments");
  assert_int_equal(kernel->parameter_count, 1);
  assert_int_equal(kernel->arguments_size, 8 + 256);
  assert_int_equal(kernel->hidden[LT_AMD_GROUPS_Z], 8 + 8);
  assert_int_equal(kernel->hidden[LT_AMD_GROUP_MEMORY], 8 + 120);
  assert_true(lt_amd_kernels_find(&kernels, "recurse")->has_dynamic_stack);
  lt_amd_kernels_free(&kernels);
}

TEST(version_6_is_read) { check_compilers_note(HSA_IMAGE_DIR "/gfx90a.hsaco"); }
TEST(version_5_is_read) { check_compilers_note(HSA_IMAGE_DIR "/gfx942-v5.hsaco"); }

/* Reads a code object whose note holds the MessagePack `pack`. */
static lt_status read_note(const char *pack, size_t size, size_t *count) {
  struct shared_object object = make_code_object(0x53f);
  Elf64_Nhdr note = {sizeof "AMDGPU", (uint32_t)size, 32};
  const Elf64_Phdr segments[3] = {
      object.load,
      object.dynamic_segment,
      {PT_NOTE, .p_offset = sizeof object + sizeof segments, .p_filesz = sizeof note + 8 + size}};
  object.header.e_phoff = sizeof object;
  object.header.e_phnum = LT_COUNT(segments);
  struct blob blob = BLOB(object);
  blob_append(&blob, segments, sizeof segments);
  blob_append(&blob, &note, sizeof note);
  blob_append(&blob, "AMDGPU\0", 8);
  blob_append(&blob, pack, size);
  struct lt_amd_kernels kernels;
  LT_TRY(lt_amd_kernels_read(&(struct lt_image){.bytes = blob.data, .size = blob.size}, &kernels));
  *count = kernels.count;
  lt_amd_kernels_free(&kernels);
  return NULL;
}

/* In octal, since a hexadecimal escape would swallow the letters after it. */
#define KERNELS "\201\256amdhsa.kernels"
#define NAMED "\247.symbol\244k.kd\270.max_flat_workgroup_size\100"
#define WITH_ARGUMENTS KERNELS "\221\204" NAMED "\265.kernarg_segment_size\020\245.args"
#define ARGUMENT(offset, size, kind) \
  "\203\247.offset" offset "\245.size" size "\253.value_kind" kind
#define VALUE "\250by_value"
#define assert_note_refused(pack, cause) \
  assert_error(read_note(pack, sizeof(pack) - 1, &(size_t){0}), LT_ERR_INVALID_BINARY, cause)

TEST(a_note_with_an_unsafe_argument_layout_is_refused) {
  assert_note_refused(WITH_ARGUMENTS "\221" ARGUMENT("\014", "\010", VALUE),
                      "end at byte 20 of 16");
  assert_note_refused(WITH_ARGUMENTS "\222" ARGUMENT("\004", "\010", VALUE)
                          ARGUMENT("\010", "\004", VALUE),
                      "overlaps an earlier one");
  assert_note_refused(WITH_ARGUMENTS "\221" ARGUMENT("\017", "\001", "\260hidden_queue_ptr"),
                      "hidden_queue_ptr takes 1 bytes");
  assert_note_refused(WITH_ARGUMENTS "\221" ARGUMENT("\316\377\377\377\374", "\010", VALUE),
                      "too large");
  assert_note_refused(WITH_ARGUMENTS "\221\200", "lacks its offset");
  assert_note_refused(KERNELS "\221\203" NAMED "\266.kernarg_segment_align\030",
                      "not an alignment");
  assert_note_refused(KERNELS "\221\201\247.symbol\241k", "is no descriptor's");
  assert_note_refused(KERNELS "\221\200", "lacks its symbol");
  assert_note_refused(KERNELS "\335\377\377\377\377", "metadata");
}

TEST(what_is_unknown_is_passed_over_and_every_prefix_is_refused) {
  static const char pack[] = KERNELS "\221\203\244.new\223\313eightbit\300\201\241a\221\377" NAMED;
  size_t count = 0;
  assert_ok(read_note(pack, sizeof pack - 1, &count));
  assert_int_equal(count, 1);
  for (size_t size = 0; size < sizeof pack - 1; size++)
    assert_error(read_note(pack, size, &count), LT_ERR_INVALID_BINARY, "metadata");
}

static void check_within_segment(const struct lt_amd_kernel *kernel) {
  for (size_t i = 0; i < kernel->parameter_count; i++)
    assert_true(kernel->parameters[i].offset + kernel->parameters[i].size <=
                kernel->arguments_size);
#define CHECK_HIDDEN(name, kind, size)                          \
  assert_true(kernel->hidden[LT_AMD_##name] == LT_AMD_ABSENT || \
              kernel->hidden[LT_AMD_##name] + (size) <= kernel->arguments_size);
  LT_AMD_HIDDEN_ARGUMENTS(CHECK_HIDDEN)
}

TEST(a_corrupted_note_is_refused_or_keeps_within_its_arguments) {
  struct lt_image image = read_code_object(HSA_IMAGE_DIR "/gfx90a.hsaco");
  unsigned char *first = memmem(image.bytes, image.size, "amdhsa.kernels", 14);
  unsigned char *last = memmem(image.bytes, image.size, "amdhsa.version", 14);
  size_t refused = 0;
  for (unsigned char *at = first - 24; at < last; at++) {
    unsigned char was = *at;
    *at ^= (unsigned char)(1 + (size_t)(at - first + 24) * 37 % 255);
    struct lt_amd_kernels kernels = {0};
    refused += lt_amd_kernels_read(&image, &kernels) != NULL;
    for (size_t i = 0; i < kernels.count; i++)
      check_within_segment(&kernels.all[i]);
    lt_amd_kernels_free(&kernels);
    *at = was;
  }
  assert_in_range(refused, 100, (size_t)(last - first) - 100);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(version_6_is_read),
      cmocka_unit_test(version_5_is_read),
      cmocka_unit_test(a_note_with_an_unsafe_argument_layout_is_refused),
      cmocka_unit_test(what_is_unknown_is_passed_over_and_every_prefix_is_refused),
      cmocka_unit_test(a_corrupted_note_is_refused_or_keeps_within_its_arguments),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
