/* Tests how the interpreter stops a kernel that goes wrong, and what it reports. */
#include "harness.h"

#define POISON 0xfff5fdad

static struct gfx_outcome assert_ends(struct launch launch, enum gfx_status status,
                                      const char *message) {
  struct gfx_outcome outcome = dispatch(launch);
  assert_contains(outcome.text, message);
  assert_int_equal(outcome.status, status);
  return outcome;
}

static void assert_faults(const char *kernel, uint64_t argument, enum gfx_access access,
                          uint64_t address, const char *message) {
  struct gfx_outcome outcome = assert_ends((struct launch){.kernel = kernel, .argument = argument},
                                           GFX_MEMORY_FAULT, message);
  assert_int_equal(outcome.access, access);
  assert_int_equal(outcome.address, address);
}

static void an_unknown_instruction_is_quoted(void **state) {
  (void)state;
  struct gfx_outcome outcome =
      assert_ends((struct launch){.kernel = "unknown"}, GFX_UNMODELLED, "unknown instruction, at ");
  assert_contains(outcome.text, "): D3C20000 04020100");
}

static void an_unknown_processor_is_refused(void **state) {
  (void)state;
  uint32_t known = target;
  target = 110000;
  assert_false(gfx_knows_target(target));
  assert_ends((struct launch){.kernel = "trap"}, GFX_UNMODELLED, "unknown target 110000");
  target = known;
}

static void a_trap_names_its_wave(void **state) {
  (void)state;
  struct launch launch = {.kernel = "trap", .grid = {2000}, .group = {GROUP_SIZE}, .argument = 700};
  assert_int_equal(assert_ends(launch, GFX_TRAP, "s_trap 2 in wave 2 of group 2").trap, 2);
  launch.argument = 2000;
  finish(launch);
}

static void global_memory_is_checked_to_the_byte(void **state) {
  (void)state;
  uint64_t in = (uintptr_t)memory.in, out = (uintptr_t)memory.out;
  assert_faults("load", 16, GFX_READ, 16, "cannot read 0x10");
  assert_faults("store", in, GFX_WRITE, in, "cannot write");
  assert_faults("store", in - 7, GFX_WRITE, in, "cannot write");
  assert_faults("call", out, GFX_EXECUTE, out, "cannot execute");
  assert_faults("add", out + 2, GFX_WRITE, out + 2, "must be aligned");
}

static void an_access_may_straddle_two_spans(void **state) {
  (void)state;
  uint64_t address = (uintptr_t)memory.out + 4093;
  finish((struct launch){.kernel = "store", .argument = address});
  finish((struct launch){.kernel = "load", .argument = address});
  assert_int_equal(memory.out[511] >> 40, 0x667788);
  assert_int_equal(memory.out[0], 0x1122334455667788);
}

static void lds_and_the_stack_are_poisoned_and_bounded(void **state) {
  (void)state;
  finish((struct launch){.kernel = "read_lds", .argument = 3});
  assert_int_equal(memory.out[0], POISON);
  assert_faults("read_lds", 4, GFX_READ, GROUP_APERTURE + 16, "16 bytes of LDS");
  memory.out[0] = 0;
  finish((struct launch){.kernel = "read_stack", .argument = 3});
  assert_int_equal(memory.out[0], POISON);
  assert_faults("read_stack", 100, GFX_READ, PRIVATE_APERTURE + 400, "bytes of private memory");
}

static void a_deadlock_is_reported(void **state) {
  (void)state;
  memory.out[0] = 0;
  assert_ends((struct launch){.kernel = "wait_in_lds"}, GFX_UNMODELLED, "every wave waits");
  assert_ends((struct launch){.kernel = "wait_for_host", .deadlock_timeout_ms = 5}, GFX_UNMODELLED,
              "polled global memory for 5 ms");
}

static bool third_time(void *data) {
  (void)data;
  static int times;
  return ++times == 3;
}

static void a_running_dispatch_can_be_cancelled(void **state) {
  (void)state;
  memory.out[0] = 0;
  assert_ends((struct launch){.kernel = "wait_for_host", .is_cancelled = third_time}, GFX_CANCELLED,
              "cancelled");
}

int main(int count, char **arguments) {
  load_code_object(count, arguments);
  const struct CMUnitTest tests[] = {cmocka_unit_test(an_unknown_instruction_is_quoted),
                                     cmocka_unit_test(an_unknown_processor_is_refused),
                                     cmocka_unit_test(a_trap_names_its_wave),
                                     cmocka_unit_test(global_memory_is_checked_to_the_byte),
                                     cmocka_unit_test(an_access_may_straddle_two_spans),
                                     cmocka_unit_test(lds_and_the_stack_are_poisoned_and_bounded),
                                     cmocka_unit_test(a_deadlock_is_reported),
                                     cmocka_unit_test(a_running_dispatch_can_be_cancelled)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
