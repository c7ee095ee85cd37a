/* test_thread_locals IMAGE: tests an image's thread-local storage, in a process where looking it up
 * overwrites every AVX-512 register, as some allocators make it do. */
#include "harness.h"

#include <dlfcn.h>
#include <pthread.h>

#include "images/thread_locals.h"

static bool has_avx512(void) {
  return __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
         __builtin_cpu_supports("avx512vl");
}

static _Atomic unsigned lookups;

__attribute__((visibility("default"))) void *look_up(void *index) __asm__("__tls_get_addr");

void *look_up(void *index) {
  void *(*loaders)(void *) = (void *(*)(void *))dlsym(RTLD_NEXT, "__tls_get_addr");
  lookups++;
  if (has_avx512())
    __asm__ volatile(".irp n, 16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31\n"
                     "vpxorq %zmm\\n, %zmm\\n, %zmm\\n\n"
                     ".endr\n"
                     ".irp n, 0,1,2,3,4,5,6,7\n"
                     "kxorq %k\\n, %k\\n, %k\\n\n"
                     ".endr");
  return loaders(index);
}

#define NEED_AVX512() SKIP_UNLESS(has_avx512(), "this processor has no AVX-512")

static void a_parameter_survives_the_first_lookup(void **state) {
  (void)state;
  NEED_AVX512();
  enum { GROUPS = 400, ITEMS = 256, N = GROUPS * ITEMS };
  struct {
    float a, *x, *y;
    size_t n;
  } arguments = {2, allocate(N * sizeof(float)), allocate(N * sizeof(float)), N};
  for (int i = 0; i < N; i++)
    arguments.x[i] = (float)i;
  unsigned before = lookups;
  LAUNCH("saxpy", line(GROUPS, ITEMS), arguments);
  assert_true(lookups > before);
  for (int i = 0; i < N; i++)
    assert_int_equal(arguments.y[i], 2 * i);
}

static void every_register_survives(void **state) {
  (void)state;
  NEED_AVX512();
  struct {
    struct registers *given, *kept;
    uint32_t *total;
  } arguments = {allocate(sizeof(struct registers)), allocate(sizeof(struct registers)),
                 allocate(sizeof(uint32_t))};
  for (uint32_t round = 1; round <= 2; round++) {
    for (size_t i = 0; i < sizeof(struct registers); i++)
      ((uint8_t *)arguments.given)[i] = (uint8_t)(i % 251 + round);
    LAUNCH("count_while_holding", line(1, 1), arguments);
    assert_int_equal(*arguments.total, 11 * round);
    assert_memory_equal(arguments.kept, arguments.given, sizeof(struct registers));
  }
}

/* How many times this thread has counted in that program, or 0 if it could not. */
static uint32_t count_in(ol_program_handle_t loaded) {
  uint32_t total = 0, *address = &total;
  ol_symbol_handle_t code;
  if (olGetSymbol(loaded, "count", OL_SYMBOL_KIND_KERNEL, &code) ||
      try_launch(code, line(1, 1), (const void *)&address, sizeof address))
    return 0;
  return total % 11 ? 0 : total / 11;
}

static void *count_on_a_thread(void *count) {
  *(uint32_t *)count = count_in(program);
  return NULL;
}

static void each_thread_has_its_own(void **state) {
  (void)state;
  NEED_AVX512();
  for (uint32_t round = 1; round <= 3; round++) {
    assert_int_equal(count_in(program), round);
    pthread_t thread;
    uint32_t count = 0;
    assert_int_equal(pthread_create(&thread, NULL, count_on_a_thread, &count), 0);
    assert_int_equal(pthread_join(thread, NULL), 0);
    assert_int_equal(count, 1);
  }
}

static void each_load_has_its_own(void **state) {
  (void)state;
  NEED_AVX512();
  ol_program_handle_t other = load_program();
  for (uint32_t round = 1; round <= 3; round++) {
    assert_int_equal(count_in(program), round);
    assert_int_equal(count_in(other), round);
  }
  for (int round = 0; round < 3; round++) { /* each load reuses the last one's module number */
    OK(olDestroyProgram(other));
    other = load_program();
    assert_int_equal(count_in(other), 1);
    assert_int_equal(count_in(other), 2);
  }
  OK(olDestroyProgram(other));
}

int main(int argc, char **argv) {
  if (argc != 2 || !choose_device(argv[1]))
    return 1;
  const struct CMUnitTest tests[] = {
      TEST(a_parameter_survives_the_first_lookup),
      TEST(every_register_survives),
      TEST(each_thread_has_its_own),
      TEST(each_load_has_its_own),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
