/* Tests the PTX reader: finding the target, and noticing text that is cut short or damaged. */
#include "image/checks.h"

#include <stdlib.h>

#define HEAD ".version 8.0\n.target sm_80\n.address_size 64\n"
#define assert_whole(text) assert_holds(blob_of_text(text), "sm_80 PTX")
#define assert_text_refused(text, cause) assert_refused(blob_of_text(text), cause)

TEST(the_target_is_read) {
  assert_holds(make_ptx("sm_52"), "sm_52 PTX");
  assert_holds(make_ptx("sm_90a"), "sm_90a PTX");
  assert_holds(make_ptx("sm_100f"), "sm_100f PTX");
  assert_holds(make_ptx("compute_75"), "sm_75 PTX");
  assert_holds(make_ptx("sm_80, debug"), "sm_80 PTX");
  assert_holds(make_ptx("texmode_independent,sm_80"), "sm_80 PTX");
  assert_holds(make_ptx("/* sm_70 */ sm_80 // sm_90"), "sm_80 PTX");
  assert_refused(make_ptx("gfx90a"), "`gfx90a` on line 2");
  assert_refused(make_ptx("sm_90x"), "`sm_90x`");
  assert_refused(make_ptx("sm_4294967386"), "a target such as sm_80");
  assert_text_refused(".version 8.0\n.entry k() {}", "where `.target` belongs");
  assert_text_refused(".version x\n.target sm_80", "a version");
  assert_text_refused(".version 8.0\n.target sm_80\n.address_size 32", "address size 64");
}

TEST(any_layout_is_accepted) {
  assert_whole(HEAD);
  assert_whole("// .target sm_10\n/* caf\xc3\xa9 { */\n" HEAD "// }");
  assert_whole(".version 8.0 .target sm_80 .address_size 64 .entry k(){ret;}");
  assert_whole(".version 8.0\r\n.target sm_80\r\n.entry k()\r\n{\r\nret;\r\n}\r\n");
  assert_whole("#line 1 \"k.ptx\"\n" HEAD);
  assert_whole(HEAD ".global .b8 a[2][1] = {{1}, {2}};\n.extern .func f();\n");
  assert_whole(HEAD ".file 1 \"/*{\\\".cu\", 5, 6\n.section .debug_loc { }\n.file 2 \"c:\\\"\n");
  assert_whole(HEAD ".entry k() .maxntid 1, 1, 1 { { .reg .b32 r; } @p ret; }");
}

TEST(a_driver_gets_just_the_text_and_a_nul) {
  for (size_t nuls = 0; nuls < 4; nuls++) {
    struct blob blob = blob_of_text("\xef\xbb\xbf" HEAD);
    blob.size += nuls;
    struct lt_image image = parse_one(blob.data, blob.size), plain = {0};
    assert_ok(lt_image_unpack(&image, &plain));
    assert_string_equal((const char *)plain.bytes, HEAD);
    assert_int_equal(plain.size, strlen(HEAD));
    free((void *)plain.bytes);
  }
}

TEST(truncation_is_noticed) {
  assert_text_refused(".version", "cut short: it ends on line 1, before a version");
  assert_text_refused(".version 8.0\n", "before `.target`");
  assert_text_refused(".version 8.0\n.target sm_80,", "before a target");
  assert_text_refused(HEAD "/* a", "inside a comment");
  assert_text_refused(HEAD ".file 1 \"a", "inside a string");
  assert_text_refused(HEAD ".entry k()", "the statement on line 4 has no end");
  assert_text_refused(HEAD ".global .b8 a[] = {1}", "has no end");
  assert_text_refused(HEAD "\n.entry k() {\n{ ret; }", "line 5 are never closed");
}

TEST(garbage_is_noticed) {
  assert_text_refused(HEAD ".entry k() {}}", "closes nothing");
  assert_text_refused(HEAD ".entry k() { \xff }", "line 4 has the byte 0xff");
  assert_text_refused(HEAD "// \x01\n", "byte 0x01");
  static const char text[] = HEAD "\0.entry k() {}";
  assert_refused(BLOB(text), "byte 0x00");
  struct blob ptx = make_ptx("sm_80");
  assert_survives_corruption(ptx.data, ptx.size);
}

TEST(ptx_has_no_symbols) {
  struct blob ptx = make_ptx("sm_80");
  struct lt_image image = parse_one(ptx.data, ptx.size);
  struct lt_symbols symbols = {0};
  assert_ok(lt_symbols_read(&image, &symbols));
  assert_null(lt_symbols_find(&symbols, "kernel"));
  lt_symbols_free(&symbols);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(the_target_is_read),
      cmocka_unit_test(any_layout_is_accepted),
      cmocka_unit_test(a_driver_gets_just_the_text_and_a_nul),
      cmocka_unit_test(truncation_is_noticed),
      cmocka_unit_test(garbage_is_noticed),
      cmocka_unit_test(ptx_has_no_symbols),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
