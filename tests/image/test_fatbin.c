/* Tests the fatbin reader, and the unpacking of compressed members. */
#include "image/checks.h"
#include "image/limits.h"

#include <stdlib.h>

static struct blob single(unsigned kind, unsigned sm, uint64_t flags, struct blob contents) {
  struct blob fatbin = make_fatbin();
  fatbin_add(&fatbin, kind, sm, flags, contents);
  return fatbin;
}

static struct blob sm_90(uint64_t flags) {
  return single(FATBIN_CUBIN, 90, flags, make_plain_cubin(90));
}

static void assert_unpack_refused(struct blob fatbin, const char *cause) {
  struct lt_image image = parse_one(fatbin.data, fatbin.size), plain = {0};
  assert_error(lt_image_unpack(&image, &plain), LT_ERR_INVALID_BINARY, cause);
  assert_null(plain.bytes);
}

TEST(every_member_becomes_an_image) {
  struct blob fatbin = make_fatbin();
  fatbin_add(&fatbin, FATBIN_CUBIN, 80, 0, make_plain_cubin(80));
  fatbin_add(&fatbin, FATBIN_LTO, 90, 0, blob_of_text("anything"));
  fatbin_add(&fatbin, FATBIN_CUBIN, 100, FATBIN_F, make_plain_cubin(100));
  fatbin_add(&fatbin, FATBIN_CUBIN, 90, FATBIN_A | FATBIN_LZ4, make_plain_cubin(90));
  fatbin_add(&fatbin, FATBIN_PTX, 90, FATBIN_A, make_ptx("sm_90a"));
  fatbin_add(&fatbin, FATBIN_PTX, 75, FATBIN_ZSTD, make_ptx("sm_75"));
  assert_holds(fatbin, "sm_80 cubin, sm_100f cubin, sm_90a cubin LZ4, sm_90a PTX, sm_75 PTX zstd");
  assert_robust(fatbin);
}

TEST(a_fatbin_without_code_says_what_it_has) {
  assert_refused(make_fatbin(), "no members");
  assert_refused(single(FATBIN_LTO, 90, 0, blob_of_text("x")), "only LTO-IR");
  assert_refused(single(77, 90, 0, blob_of_text("x")), "kind 77");
  assert_refused(blob_with(sm_90(0), 0, 4, 0x466243b1), "only points to a fatbin");
}

TEST(headers_are_checked) {
  assert_refused(blob_with(sm_90(0), 4, 2, 2), "version 2");
  assert_refused(blob_with(sm_90(0), 6, 2, 8), "header has 8 bytes");
  assert_refused(blob_with(sm_90(0), 8, 8, UINT64_MAX), "impossible size");
  assert_refused(blob_with(sm_90(0), 8, 8, 8), "member's header ends at byte 80");
  assert_refused(blob_with(sm_90(0), FIRST_MEMBER + 4, 4, 0), "member 0: its header has 0 bytes");
  assert_refused(blob_with(sm_90(0), FIRST_MEMBER + 8, 8, 5000), "cut short");
  assert_refused(blob_with(sm_90(0), FIRST_MEMBER + 8, 8, 64), "the ELF image is cut short");
  assert_refused(blob_with(sm_90(0), FIRST_MEMBER + 28, 4, 0), "no GPU");
}

TEST(members_must_be_what_their_headers_say) {
  assert_refused(single(FATBIN_CUBIN, 90, 0, make_plain_cubin(80)),
                 "says sm_90 cubin, but it holds sm_80 cubin");
  assert_refused(single(FATBIN_CUBIN, 90, 0, make_ptx("sm_90")), "holds sm_90 PTX");
  assert_refused(single(FATBIN_PTX, 90, 0, make_ptx("sm_90a")), "holds sm_90a PTX");
}

TEST(impossible_compressed_sizes_are_refused_unopened) {
  assert_refused(sm_90(FATBIN_LZ4 | FATBIN_ZSTD), "both LZ4 and zstd");
  assert_refused(blob_with(sm_90(FATBIN_ZSTD), FIRST_MEMBER + 16, 4, 5000), "5000 compressed");
  assert_refused(blob_with(sm_90(FATBIN_ZSTD), FIRST_MEMBER + 56, 8, 0), "cannot unpack to 0");
  assert_refused(blob_with(sm_90(FATBIN_ZSTD), FIRST_MEMBER + 56, 8, LT_GIB), "cannot unpack");
  assert_refused(blob_with(sm_90(FATBIN_LZ4), FIRST_MEMBER + 56, 8, LT_MIB), "cannot unpack");
  assert_refused(blob_with(sm_90(FATBIN_LZ4), FIRST_MEMBER + 56, 8, 2 * LT_GIB), "the limit");
}

TEST(members_are_limited) {
  enum { MEMBER = 80 };
  static unsigned char bytes[FIRST_MEMBER + (LT_MAX_MEMBERS + 1) * MEMBER];
  struct blob one = single(FATBIN_LTO, 90, 0, blob_of_text(""));
  memcpy(bytes, blob_with(one, 8, 8, sizeof bytes - FIRST_MEMBER).data, FIRST_MEMBER);
  for (size_t at = FIRST_MEMBER; at < sizeof bytes; at += MEMBER)
    memcpy(bytes + at, one.data + FIRST_MEMBER, MEMBER);
  assert_contains(describe(bytes, sizeof bytes), "more than 4096 members");
}

static void check_unpacking(uint64_t packing) {
  struct blob cubin = make_plain_cubin(100);
  struct blob fatbin = single(FATBIN_CUBIN, 100, packing | FATBIN_F, cubin);
  struct lt_image image = parse_one(fatbin.data, fatbin.size), plain = {0};
  struct lt_symbols symbols;
  assert_error(lt_symbols_read(&image, &symbols), LT_ERR_INVALID_ARGUMENT, "unpacked first");
  assert_ok(lt_image_unpack(&image, &plain));
  assert_string_equal(lt_image_name(&plain).text, "sm_100f cubin");
  assert_int_equal(plain.size, cubin.size);
  assert_memory_equal(plain.bytes, cubin.data, cubin.size + 1);
  assert_usual_symbols(&plain);
  free((void *)plain.bytes);

  assert_unpack_refused(single(FATBIN_CUBIN, 90, packing, cubin), "holds sm_100 cubin");
  assert_unpack_refused(blob_with(fatbin, FIRST_MEMBER + 56, 8, 5000), "says 5000 bytes");
  assert_unpack_refused(blob_with(fatbin, FIRST_MEMBER + 56, 8, 100), "data is corrupt");
  assert_unpack_refused(blob_with(fatbin, FIRST_MEMBER + 16, 4, 100), "data is corrupt");
  cubin.size--;
  assert_unpack_refused(single(FATBIN_CUBIN, 100, packing, cubin), "cut short");

  struct blob ptx = make_ptx("sm_80"), marked = blob_of_text("\xef\xbb\xbf");
  blob_append(&marked, ptx.data, ptx.size + 1);
  fatbin = single(FATBIN_PTX, 80, packing, marked);
  image = parse_one(fatbin.data, fatbin.size);
  assert_ok(lt_image_unpack(&image, &plain));
  assert_string_equal((const char *)plain.bytes, (const char *)ptx.data);
  free((void *)plain.bytes);
}

TEST(zstd_members_are_unpacked_and_checked) {
  need_library("libzstd.so.1");
  check_unpacking(FATBIN_ZSTD);
}

TEST(lz4_members_are_unpacked_and_checked) {
  need_library("liblz4.so.1");
  check_unpacking(FATBIN_LZ4);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(every_member_becomes_an_image),
      cmocka_unit_test(a_fatbin_without_code_says_what_it_has),
      cmocka_unit_test(headers_are_checked),
      cmocka_unit_test(members_must_be_what_their_headers_say),
      cmocka_unit_test(impossible_compressed_sizes_are_refused_unopened),
      cmocka_unit_test(members_are_limited),
      cmocka_unit_test(zstd_members_are_unpacked_and_checked),
      cmocka_unit_test(lz4_members_are_unpacked_and_checked),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
