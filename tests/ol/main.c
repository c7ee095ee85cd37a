/* Runs each registered test, or the one that is named, in a process of its own.
 * Usage: PROGRAM cpu|cuda-double|cuda-any|hsa-simulator|hsa-any [TEST] */
#include "ol/harness.h"

#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

enum { SECONDS_BEFORE_GIVING_UP = 200 };

static struct test *first, **last = &first;
static const struct test *running;

void add_test(struct test *test) {
  *last = test;
  last = &test->next;
}

void skip_because(const char *reason) {
  printf("skipped: %s\n", reason);
  exit(TEST_SKIPPED);
}

static void run_body(void **state) {
  (void)state;
  if (running->is_begun)
    begin();
  running->body();
  if (running->is_begun)
    OK(olShutDown());
}

static int run_alone(const struct test *test) {
  running = test;
  fflush(stdout);
  pid_t process = fork();
  if (!process) {
    alarm(SECONDS_BEFORE_GIVING_UP); /* so that a deadlock has a name */
    const struct CMUnitTest tests[] = {{.name = test->name, .test_func = run_body}};
    exit(cmocka_run_group_tests(tests, NULL, NULL));
  }
  int status = 0;
  if (waitpid(process, &status, 0) != process)
    return EXIT_FAILURE;
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

int main(int argc, char **argv) {
  const char *name = argc > 1 ? argv[1] : "cpu";
  family = strstr(name, "cuda-") ? &cuda_family : strstr(name, "hsa-") ? &hsa_family : &cpu_family;
  backend = strstr(name, "-double")      ? ON_CUDA_SIMULATOR
            : strstr(name, "-simulator") ? ON_AMD_SIMULATOR
            : strstr(name, "-any")       ? ON_ANY_GPU
                                         : ON_CPU;
  setenv("CMOCKA_TEST_ABORT", "1", 1);
  setvbuf(stdout, NULL, _IOLBF, 0);

  int passed = 0, skipped = 0, failed = 0;
  for (const struct test *test = first; test; test = test->next) {
    if (argc > 2 && strcmp(argv[2], test->name) != 0)
      continue;
    int status = run_alone(test);
    ++*(status == 0 ? &passed : status == TEST_SKIPPED ? &skipped : &failed);
    if (status && status != TEST_SKIPPED)
      printf("\nFAILED %s, with status %d\n", test->name, status);
  }
  printf("%s: %d passed, %d skipped, %d failed\n", name, passed, skipped, failed);
  return failed || !passed;
}
