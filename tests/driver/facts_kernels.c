/* Checks whole kernels: threads that cooperate, calls, the device library and compilers' output. */
#include "harness.h"
#include "workload.h"

#include <math.h>

/* Ends a body by storing %r0 in the thread's own word. */
#define STORE_R0 "mad.wide.u32 %d7, %t, 4, %out; st.u32 [%d7], %r0;"

static uint32_t words[128];

static void run_block(const char *declarations, const char *body, unsigned threads) {
  start(0);
  assert_int_equal(run(kernel_from(declarations, body), 1, threads, words, sizeof words), 0);
}

TEST(a_barrier_orders_shared_memory_between_warps) {
  run_block(".shared .u32 cells[100];",
            "mov.u32 %r1, cells; mad.lo.u32 %r2, %t, 4, %r1; st.shared.u32 [%r2], %t; bar.sync 0;"
            "mad.lo.s32 %r2, %t, -4, %r1; ld.shared.u32 %r0, [%r2+396];" STORE_R0,
            100);
  for (uint32_t i = 0; i < 100; i++)
    assert_int_equal(words[i], 99 - i);
}

TEST(a_named_barrier_joins_only_its_own_warps_from_different_places) {
  run_block(".shared .u32 cell;",
            "setp.lt.u32 %p0, %t, 32; @%p0 bra reader; setp.lt.u32 %p0, %t, 64; @%p0 bra idle;"
            "st.shared.u32 [cell], 42; barrier.sync 5, 64; bra idle;"
            "reader: barrier.sync 5, 64; ld.shared.u32 %r0, [cell];" STORE_R0
            "idle: barrier.sync 0;",
            96);
  assert_int_equal(words[31], 42);
}

TEST(a_barrier_can_count_votes) {
  run_block("", "setp.lt.u32 %p0, %t, 45; bar.red.popc.u32 %r0, 0, %p0;" STORE_R0, 96);
  assert_int_equal(words[0], 45);
  assert_int_equal(words[95], 45);
}

TEST(shuffles_respect_their_segments) {
  run_block("",
            "shfl.sync.down.b32 %r1, %t, 3, 0x181f, -1; shfl.sync.up.b32 %r2, %t, 1, 0, -1;"
            "shfl.sync.bfly.b32 %r3, %t, 5, 31, -1; shfl.sync.idx.b32 %r4, %t, 2, 0x101f, -1;"
            "mad.lo.u32 %r0, %r1, 256, %r2; mad.lo.u32 %r0, %r0, 256, %r3;"
            "mad.lo.u32 %r0, %r0, 256, %r4;" STORE_R0,
            32);
  for (uint32_t i = 0; i < 32; i++)
    assert_int_equal(words[i], (i % 8 < 5 ? i + 3 : i) << 24 | (i ? i - 1 : 0) << 16 |
                                   (i ^ 5) << 8 | (i / 16 * 16 + 2));
}

TEST(a_vote_waits_for_lanes_on_a_longer_path) {
  run_block("",
            "mov.u32 %r1, 0; again: add.u32 %r1, %r1, 1; mul.lo.u32 %r2, %t, 100;"
            "setp.le.u32 %p0, %r1, %r2; @%p0 bra again;"
            "setp.gt.u32 %p1, %r1, 2000; vote.sync.ballot.b32 %r0, %p1, -1;" STORE_R0,
            32);
  for (uint32_t i = 0; i < 32; i++)
    assert_int_equal(words[i], 0xfff00000);
}

TEST(lanes_of_one_warp_can_contend_for_a_lock) {
  run_block("",
            "spin: atom.cas.b32 %r1, [%out], 0, 1; setp.ne.u32 %p0, %r1, 0; @%p0 bra spin;"
            "membar.gl; ld.volatile.u32 %r2, [%out+4]; add.u32 %r2, %r2, 1;"
            "st.volatile.u32 [%out+4], %r2; membar.gl; atom.exch.b32 %r1, [%out], 0;",
            70);
  assert_int_equal(words[1], 70);
}

TEST(initialisers_hold_addresses_of_variables_and_functions) {
  run_block(".global .u32 numbers[3] = {5, 6, 7};"
            ".global .u64 pointer = generic(numbers)+8;"
            ".func (.param .b32 r) twice(.param .b32 x) {"
            "  .reg .b32 %v; ld.param.b32 %v, [x]; add.u32 %v, %v, %v; st.param.b32 [r], %v; ret; }"
            ".global .u64 table[1] = {twice};",
            "ld.global.u64 %d0, [pointer]; ld.u32 %r1, [%d0]; ld.global.u64 %d1, [table];"
            "{ .param .b32 in; .param .b32 back; st.param.b32 [in], %r1;"
            "  shape: .callprototype (.param .b32 _) _ (.param .b32 _);"
            "  call (back), %d1, (in), shape; ld.param.b32 %r0, [back]; }" STORE_R0,
            1);
  assert_int_equal(words[0], 14);
}

#define HEAP_FUNCTIONS                                      \
  ".extern .func (.param .b64 r) malloc(.param .b64 size);" \
  ".extern .func free(.param .b64 block);"
#define MALLOC(size)                                                                    \
  "{ .param .b64 n; .param .b64 r; st.param.b64 [n], " #size "; call (r), malloc, (n);" \
  "  ld.param.b64 %d0, [r]; }"

TEST(the_heap_is_finite_and_fixed_by_its_first_use) {
  run_block(HEAP_FUNCTIONS,
            MALLOC(16) "st.u32 [%d0], 9; ld.volatile.u32 %r0, [%d0]; st.u32 [%out], %r0;"
                       "{ .param .b64 p; st.param.b64 [p], %d0; call free, (p); }" //
            MALLOC(0x10000000) "setp.eq.u64 %p0, %d0, 0; @%p0 st.u32 [%out+4], 1;",
            1);
  assert_int_equal(words[0], 9);
  assert_int_equal(words[1], 1);
  GIVES(INVALID_VALUE, cuCtxSetLimit(LT_CU_LIMIT_MALLOC_HEAP_SIZE, 64 * MIB));
}

TEST(lanes_reach_a_library_call_at_different_times) {
  run_block(HEAP_FUNCTIONS,
            "setp.eq.u32 %p0, %t, 0; @%p0 bra both;" MALLOC(16) //
            "both:" MALLOC(16) "atom.add.u32 %r1, [%out], 1;",
            2);
  assert_int_equal(words[0], 2);
}

static void print_on_device(void) {
  run_block(".extern .func (.param .b32 r) vprintf(.param .b64 format, .param .b64 list);"
            /* "%d %.1f %s%%" and "ok" */
            ".global .u8 format[] = {37, 100, 32, 37, 46, 49, 102, 32, 37, 115, 37, 37, 0};"
            ".global .u8 word[] = {111, 107, 0};",
            ".local .align 8 .b8 list[24]; st.local.u32 [list], -3; st.local.f64 [list+8], 2.5;"
            "cvta.global.u64 %d0, word; st.local.u64 [list+16], %d0;"
            "cvta.global.u64 %d1, format; cvta.local.u64 %d2, list;"
            "{ .param .b64 f; .param .b64 l; .param .b32 r; st.param.b64 [f], %d1;"
            "  st.param.b64 [l], %d2; call (r), vprintf, (f, l); }",
            1);
}

TEST(a_kernel_can_print) {
  char output[256];
  assert_int_equal(run_in_child(print_on_device, output, sizeof output), 0);
  assert_contains(output, "-3 2.5 ok%");
}

TEST(a_failed_assertion_faults) {
  start(0);
  cu_function function =
      kernel_from(".extern .func __assertfail(.param .b64 text, .param .b64 file, .param .b32 line,"
                  "  .param .b64 function, .param .b64 width); .global .u8 word[] = {110, 111, 0};",
                  "cvta.global.u64 %d0, word;"
                  "{ .param .b64 a; .param .b64 b; .param .b32 c; .param .b64 d; .param .b64 e;"
                  "  st.param.b64 [a], %d0; st.param.b64 [b], %d0; st.param.b32 [c], 1;"
                  "  st.param.b64 [d], %d0; st.param.b64 [e], 1;"
                  "  call __assertfail, (a, b, c, d, e); }");
  assert_int_equal(run(function, 1, 1, words, sizeof words), LT_CUDA_ERROR_ASSERT);
}

static cu_function compiled_kernel(const char *image, const char *name) {
  cu_module module;
  start(0);
  OK(cuCtxSetLimit(LT_CU_LIMIT_STACK_SIZE, 8 * KIB));
  OK(cuModuleLoadData(&module, read_image(image)));
  return kernel(module, name);
}

static void check_workload(const char *image) {
  uint64_t results[3 * 50] = {0};
  assert_int_equal(run(compiled_kernel(image, "run_workload"), 3, 50, results, sizeof results), 0);
  for (uint32_t i = 0; i < COUNT_OF(results); i++)
    assert_int_equal(results[i], workload(i));
}

TEST(code_from_nvcc_agrees_with_the_host) { check_workload("workload_nvcc.ptx"); }
TEST(code_from_clang_agrees_with_the_host) { check_workload("workload_clang.ptx"); }

TEST(libdevice_agrees_with_the_host) {
  double results[40][8] = {0};
  cu_function function = compiled_kernel("workload_nvcc.ptx", "run_math");
  assert_int_equal(run(function, 1, COUNT_OF(results), results, sizeof results), 0);
  for (size_t i = 0; i < COUNT_OF(results); i++) {
    double x = (double)i + 0.5;
    const double expected[] = {sqrt(x), exp(x), sin(x * 1e12),  pow(x, 1.5),
                               log(x),  exp(x), sin(x * 65536), atan(x)};
    for (size_t j = 0; j < COUNT_OF(expected); j++)
      if (!(fabs(results[i][j] / expected[j] - 1) < (j == 5 || j == 6 ? 1e-6 : 1e-14)))
        fail_msg("function %zu of %g gave %.17g, not %.17g", j, x, results[i][j], expected[j]);
  }
}

const struct CMUnitTest kernel_tests[] = {
    cmocka_unit_test(a_barrier_orders_shared_memory_between_warps),
    cmocka_unit_test(a_named_barrier_joins_only_its_own_warps_from_different_places),
    cmocka_unit_test(a_barrier_can_count_votes),
    cmocka_unit_test(shuffles_respect_their_segments),
    cmocka_unit_test(a_vote_waits_for_lanes_on_a_longer_path),
    cmocka_unit_test(lanes_of_one_warp_can_contend_for_a_lock),
    cmocka_unit_test(initialisers_hold_addresses_of_variables_and_functions),
    cmocka_unit_test(the_heap_is_finite_and_fixed_by_its_first_use),
    cmocka_unit_test(lanes_reach_a_library_call_at_different_times),
    cmocka_unit_test(a_kernel_can_print),
    cmocka_unit_test(a_failed_assertion_faults),
    cmocka_unit_test(code_from_nvcc_agrees_with_the_host),
    cmocka_unit_test(code_from_clang_agrees_with_the_host),
    cmocka_unit_test(libdevice_agrees_with_the_host),
    {0},
};
