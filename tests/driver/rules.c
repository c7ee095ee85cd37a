/* Runs the tests of what only the CUDA simulator does, and implements rules.h. */
#include "rules.h"

#include <signal.h>
#include <stdlib.h>

cuda_double control;

cu_context start_with(const char *devices) {
  setenv("CUDA_DOUBLE_DEVICES", devices, 1);
  assert_true(cuda_double_open(&control));
  return start(0);
}

void assert_aborts(void (*action)(void), const char *message) {
  char output[1024];
  int status = run_in_child(action, output, sizeof output);
  assert_contains(output, message);
  assert_true(WIFSIGNALED(status) && WTERMSIG(status) == SIGABRT);
}

int main(void) {
  const struct CMUnitTest *const lists[] = {strictness_tests, control_tests, warp_tests};
  return run_isolated(lists, COUNT_OF(lists));
}
