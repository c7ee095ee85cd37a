/* Tests the simulator's checks on a kernel's threads, and how it reorders them under stress. */
#include "rules.h"

#include <stdio.h>
#include <stdlib.h>

static const char *body;
static uint32_t words[64];

static cu_result run_body(unsigned blocks, unsigned threads) {
  start(0);
  return run(kernel_from("", body), blocks, threads, words, sizeof words);
}

static void run_one_warp(void) { run_body(1, 32); }
static void run_two_blocks(void) { run_body(2, 1); }

TEST(undefined_meetings_abort) {
  body = "bar.warp.sync 1;";
  assert_aborts(run_one_warp, "lane 1 is not in the mask");
  body = "setp.eq.u32 %p0, %t, 0; selp.b32 %r0, 3, -1, %p0; bar.warp.sync %r0;";
  assert_aborts(run_one_warp, "deadlocked");
  body = "barrier.sync 1, 20;";
  assert_aborts(run_one_warp, "not whole warps");
  body = "setp.eq.u32 %p0, %t, 0; @%p0 bra ONE; bar.sync 0; ret; ONE: bar.sync 0;";
  assert_aborts(run_one_warp, "aligned barrier at different instructions");
  body = "setp.eq.u32 %p0, %t, 0; @%p0 bra ONE; barrier.sync 0; ret; ONE: barrier.sync 0;";
  assert_int_equal(run_body(1, 32), LT_CUDA_SUCCESS);
}

TEST(a_shuffle_from_an_absent_lane_gives_poison) {
  body = "shfl.sync.down.b32 %r0, %t, 1, 31, 1; st.u32 [%out], %r0;";
  assert_int_equal(run_body(1, 1), LT_CUDA_SUCCESS);
  assert_int_equal(words[0], 0xa5a5a5a5);
}

TEST(an_atomic_on_the_stack_faults) {
  body = ".local .u32 own; cvta.local.u64 %d0, own; atom.add.u32 %r0, [%d0], 1;";
  assert_int_equal(run_body(1, 1), LT_CUDA_ERROR_ILLEGAL_ADDRESS);
}

/* Each block stores a word and takes a ticket, and the second to do so reads the other's word. */
#define HAND_OVER(release, acquire)                                                 \
  "mov.u32 %r0, %ctaid.x; mad.wide.u32 %d0, %r0, 4, %out; st.u32 [%d0], 7;" release \
  "atom.add.u32 %r1, [%out+8], 1; setp.eq.u32 %p0, %r1, 0; @%p0 ret;" acquire       \
  "xor.b32 %r0, %r0, 1; mad.wide.u32 %d0, %r0, 4, %out; ld.u32 %r2, [%d0]; st.u32 [%out+12], %r2;"

TEST(under_stress_blocks_need_fences) {
  setenv("CUDA_DOUBLE_STRESS", "1", 1);
  body = HAND_OVER("", "membar.gl;");
  assert_aborts(run_two_blocks, "the writer has no fence");
  body = HAND_OVER("membar.cta;", "membar.gl;");
  assert_aborts(run_two_blocks, "the writer has no fence");
  body = HAND_OVER("membar.gl;", "");
  assert_aborts(run_two_blocks, "the reader has no fence");
  body = HAND_OVER("fence.acq_rel.gpu;", "membar.sys;");
  assert_int_equal(run_body(2, 1), LT_CUDA_SUCCESS);
  assert_int_equal(words[3], 7);
}

/* How many different values word 0 has after each of several runs. */
static int count_outcomes(unsigned blocks, unsigned threads) {
  uint64_t seen = 0;
  for (int i = 0; i < 20; i++) {
    assert_int_equal(run_body(blocks, threads), LT_CUDA_SUCCESS);
    seen |= (uint64_t)1 << words[0] % 64;
  }
  return __builtin_popcountll(seen);
}

TEST(under_stress_blocks_warps_and_lanes_come_in_any_order) {
  setenv("CUDA_DOUBLE_STRESS", "1", 1);
  body = "mov.u32 %r0, %ctaid.x; st.u32 [%out], %r0;";
  assert_true(count_outcomes(8, 1) > 1);
  body = "shr.u32 %r0, %t, 5; st.u32 [%out], %r0;";
  assert_true(count_outcomes(1, 128) > 1);
  body = "setp.eq.u32 %p0, %t, 0; @%p0 bra JOIN; add.u32 %r1, %t, 1; JOIN: st.u32 [%out], %t;";
  assert_true(count_outcomes(1, 2) > 1);
}

static void print_and_poll(void) {
  start(0);
  cu_stream stream = new_stream();
  cu_function function =
      kernel_from(".extern .func vprintf(.param .b64 format, .param .b64 list);"
                  ".global .u8 format[] = {66, 0};",
                  "cvta.global.u64 %d0, format; { .param .b64 f; .param .b64 l;"
                  "st.param.b64 [f], %d0; st.param.b64 [l], 0; call vprintf, (f, l); }");
  assert_int_equal(launch(function, 1, 1, stream, 0), LT_CUDA_SUCCESS);
  while (cu.cuStreamQuery(stream) == LT_CUDA_ERROR_NOT_READY) {
  }
  putchar('A');
  OK(cuStreamSynchronize(stream));
}

TEST(output_appears_at_a_wait_but_not_at_a_poll) {
  char output[16];
  assert_int_equal(run_in_child(print_and_poll, output, sizeof output), 0);
  assert_string_equal(output, "AB");
}

static void print_a_size(void) {
  start(0);
  cu_function function =
      kernel_from(".extern .func vprintf(.param .b64 format, .param .b64 list);"
                  ".global .u8 format[] = {37, 122, 117, 0};", /* %zu */
                  "cvta.global.u64 %d0, format; { .param .b64 f; .param .b64 l;"
                  "st.param.b64 [f], %d0; st.param.b64 [l], 0; call vprintf, (f, l); }");
  assert_int_equal(launch(function, 1, 1, NULL, 0), LT_CUDA_SUCCESS);
  OK(cuStreamSynchronize(NULL));
}

TEST(a_conversion_that_a_gpu_lacks_aborts) { assert_aborts(print_a_size, "conversion %zu"); }

const struct CMUnitTest warp_tests[] = {
    cmocka_unit_test(undefined_meetings_abort),
    cmocka_unit_test(a_shuffle_from_an_absent_lane_gives_poison),
    cmocka_unit_test(an_atomic_on_the_stack_faults),
    cmocka_unit_test(under_stress_blocks_need_fences),
    cmocka_unit_test(under_stress_blocks_warps_and_lanes_come_in_any_order),
    cmocka_unit_test(output_appears_at_a_wait_but_not_at_a_poll),
    cmocka_unit_test(a_conversion_that_a_gpu_lacks_aborts),
    {0},
};
