/* Checks the results of single instructions, in the edge cases that an interpreter could get
 * wrong. */
#include "harness.h"

#include <stdio.h>

/* `code` leaves its result in %r0 or, if it mentions that, in %d0. */
typedef struct {
  const char *code;
  uint64_t expected;
} example;

#define PREDICATE(code) code " selp.u32 %r0, 1, 0, %p0;"

static void check(const example *examples, size_t count) {
  static char body[32 * KIB];
  uint64_t results[64] = {0};
  size_t length = 0;
  assert_in_range(count, 1, COUNT_OF(results));
  for (size_t i = 0; i < count; i++)
    length += (size_t)snprintf(body + length, sizeof body - length, "%s st.%s [%%out+%zu], %s;\n",
                               examples[i].code, strstr(examples[i].code, "%d0") ? "u64" : "u32",
                               8 * i, strstr(examples[i].code, "%d0") ? "%d0" : "%r0");
  start(0);
  assert_int_equal(run(kernel_from("", body), 1, 1, results, sizeof results), LT_CUDA_SUCCESS);
  for (size_t i = 0; i < count; i++)
    if (results[i] != examples[i].expected)
      fail_msg("%s gave %#llx", examples[i].code, (unsigned long long)results[i]);
}

TEST(integer_arithmetic) {
  static const example examples[] = {
      {"add.u32 %r1, 0xffffffff, 2; cvt.u64.u32 %d0, %r1;", 1},
      {"mul.hi.s32 %r0, -2, 3;", 0xffffffff},
      {"mul.hi.u64 %d0, -1, -1;", 0xfffffffffffffffe},
      {"mul.hi.s64 %d0, -4, 0x4000000000000000;", UINT64_MAX},
      {"mul.wide.s32 %d0, -2, 3;", (uint64_t)-6},
      {"mad.wide.u32 %d0, 0xffffffff, 2, 3;", 0x200000001},
      {"mul24.lo.s32 %r0, 0xffffff, 5;", 0xfffffffb},
      {"div.s32 %r0, -7, 2;", 0xfffffffd},
      {"rem.s32 %r0, -7, 2;", 0xffffffff},
      {"div.u32 %r0, -7, 2;", 0x7ffffffc},
      {"min.s32 %r0, -1, 1;", 0xffffffff},
      {"min.u32 %r0, -1, 1;", 1},
      {"abs.s32 %r0, -5;", 5},
      {"sad.u32 %r0, 3, 10, 100;", 107},
      {"add.cc.u32 %r1, -1, 1; addc.u32 %r0, 5, 0;", 6},
      {"sub.cc.u32 %r1, 0, 1; subc.u32 %r0, 5, 0;", 4},
      {"mad.lo.cc.u32 %r1, -1, 1, 1; madc.hi.u32 %r0, -1, 4, 10;", 14},
      {PREDICATE("setp.lt.s32 %p0, -1, 0;"), 1},
      {PREDICATE("setp.lo.u32 %p0, -1, 0;"), 0},
      {PREDICATE("setp.eq.u32 %p1, 1, 2; setp.gt.and.s32 %p2|%p0, 1, 2, !%p1;"), 1},
      {"set.ne.u32.s32 %r0, 1, 2;", 0xffffffff},
  };
  check(examples, COUNT_OF(examples));
}

TEST(bit_operations) {
  static const example examples[] = {
      {"shl.b32 %r0, 1, 32;", 0},
      {"shr.s32 %r0, -8, 100;", 0xffffffff},
      {"shr.u32 %r0, -8, 1;", 0x7ffffffc},
      {"shf.l.wrap.b32 %r0, 0x80000000, 1, 33;", 3},
      {"shf.r.clamp.b32 %r0, 1, 2, 99;", 2},
      {"popc.b32 %r0, -1;", 32},
      {"clz.b32 %r0, 0;", 32},
      {"clz.b64 %r0, 1;", 63},
      {"brev.b32 %r0, 6;", 0x60000000},
      {"bfind.u32 %r0, 0;", 0xffffffff},
      {"bfind.shiftamt.s32 %r0, -256;", 24},
      {"bfe.s32 %r0, 0xf0, 4, 4;", 0xffffffff},
      {"bfe.u32 %r0, 0xf0000000, 30, 8;", 3},
      {"bfi.b32 %r0, 0xff, 0x10001, 4, 4;", 0x100f1},
      {"prmt.b32 %r0, 0x83020100, 0x07060504, 0xb741;", 0xff070401},
      {"lop3.b32 %r0, 0xf0, 0xcc, 0xaa, 0x96;", 0x96},
      {"mov.b32 %r1, 1; mov.b32 %r2, 2; mov.b64 %d0, {%r1, %r2};", 0x200000001},
      {"mov.b64 %d1, 0x200000001; mov.b64 {%r1, %r0}, %d1;", 2},
  };
  check(examples, COUNT_OF(examples));
}

TEST(floating_point) {
  static const example examples[] = {
      {"add.rn.f32 %r0, 0f3F800000, 0f33000000;", 0x3f800000},
      {"add.rp.f32 %r0, 0f3F800000, 0f33000000;", 0x3f800001},
      {"div.rz.f32 %r0, 1.0, 3.0;", 0x3eaaaaaa},
      {"div.rn.f32 %r0, 1.0, 3.0;", 0x3eaaaaab},
      {"fma.rn.f32 %r0, 0f3F800001, 0f3F800001, 0fBF800002;", 0x28800000},
      {"add.ftz.f32 %r0, 0f00000001, 0f00000001;", 0},
      {"add.sat.f32 %r0, 0.75, 7.5e-1;", 0x3f800000},
      {"sqrt.rn.f64 %d0, 2.0;", 0x3ff6a09e667f3bcd},
      {"min.f32 %r0, 0f7FC00000, 2.0;", 0x40000000},
      {"copysign.f32 %r0, -1.0, 2.0;", 0xc0000000},
      {PREDICATE("setp.ne.f32 %p0, 0f7FC00000, 1.0;"), 0},
      {PREDICATE("setp.ltu.f32 %p0, 0f7FC00000, 1.0;"), 1},
      {PREDICATE("testp.infinite.f32 %p0, 0fFF800000;"), 1},
  };
  check(examples, COUNT_OF(examples));
}

TEST(conversions) {
  static const example examples[] = {
      {"mov.b32 %r1, 0x180; cvt.s32.s8 %r0, %r1;", 0xffffff80},
      {"mov.b32 %r1, 300; cvt.sat.u8.s32 %r0, %r1;", 255},
      {"mov.b32 %r1, 0f40200000; cvt.rni.s32.f32 %r0, %r1;", 2},
      {"mov.b32 %r1, 0fC0200000; cvt.rmi.s32.f32 %r0, %r1;", 0xfffffffd},
      {"mov.b32 %r1, 0fC0200000; cvt.rzi.u32.f32 %r0, %r1;", 0},
      {"mov.b32 %r1, 0f7F000000; cvt.rzi.s32.f32 %r0, %r1;", 0x7fffffff},
      {"mov.b32 %r1, 0f7FC00000; cvt.rzi.s32.f32 %r0, %r1;", 0},
      {"mov.b32 %r1, 0f40200000; cvt.rpi.f32.f32 %r0, %r1;", 0x40400000},
      {"mov.b64 %d1, -1; cvt.rn.f32.u64 %r0, %d1;", 0x5f800000},
      {"mov.b64 %d1, -1; cvt.rz.f32.u64 %r0, %d1;", 0x5f7fffff},
      {"mov.b32 %r1, 0f3FC00000; cvt.f64.f32 %d0, %r1;", 0x3ff8000000000000},
  };
  check(examples, COUNT_OF(examples));
}

#define ATOMIC(before, code) "st.u32 [%out+504], " #before "; " code " ld.u32 %r0, [%out+504];"

TEST(memory_operations) {
  static const example examples[] = {
      {"st.u8 [%out+504], 0x80; ld.s8 %r0, [%out+504];", 0xffffff80},
      {"mov.b32 %r1, 1; mov.b32 %r2, 2; st.v2.u32 [%out+504], {%r1, %r2};"
       "ld.u64 %d0, [%out+504];",
       0x200000001},
      {ATOMIC(5, "atom.inc.u32 %r1, [%out+504], 5;"), 0},
      {ATOMIC(0, "atom.dec.u32 %r1, [%out+504], 5;"), 5},
      {ATOMIC(5, "atom.cas.b32 %r1, [%out+504], 4, 9;"), 5},
      {ATOMIC(5, "atom.cas.b32 %r1, [%out+504], 5, 9;"), 9},
      {ATOMIC(5, "atom.min.s32 %r1, [%out+504], -1;"), 0xffffffff},
      {ATOMIC(0x3f800000, "red.add.f32 [%out+504], 1.0;"), 0x40000000},
      {PREDICATE("isspacep.global %p0, %out;"), 1},
      {PREDICATE("isspacep.shared %p0, %out;"), 0},
  };
  check(examples, COUNT_OF(examples));
}

const struct CMUnitTest instruction_tests[] = {
    cmocka_unit_test(integer_arithmetic), cmocka_unit_test(bit_operations),
    cmocka_unit_test(floating_point),     cmocka_unit_test(conversions),
    cmocka_unit_test(memory_operations),  {0},
};
