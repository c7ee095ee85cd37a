/* test_runtime IMAGE: tests how the CPU device runs kernels: threads, stacks, fork and unloading.
 */
#include <dirent.h>
#include <dlfcn.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <lighter/kernel/cpu_abi.h>

#include "harness.h"

static const char *image_path;

static bool has_sanitizer(void) { return has_tsan() || dlsym(RTLD_DEFAULT, "__asan_init"); }

static int count_cores(void) {
  cpu_set_t cores;
  assert_int_equal(sched_getaffinity(0, sizeof cores, &cores), 0);
  return CPU_COUNT(&cores);
}

static int count_threads(void) {
  DIR *folder = opendir("/proc/self/task");
  int count = 0;
  for (struct dirent *entry; folder && (entry = readdir(folder));)
    count += entry->d_name[0] != '.';
  assert_true(folder && closedir(folder) == 0);
  return count;
}

/* In bytes. */
struct footprint {
  size_t mapped, resident;
};

static struct footprint measure_footprint(void) {
  char text[128] = "", *rest = text;
  FILE *file = fopen("/proc/self/statm", "r");
  assert_true(file && fgets(text, sizeof text, file));
  assert_true(file && fclose(file) == 0);
  size_t page = (size_t)sysconf(_SC_PAGESIZE), mapped = strtoul(text, &rest, 10) * page;
  return (struct footprint){mapped, strtoul(rest, NULL, 10) * page};
}

/* Returns the child's wait status. */
static int run_in_child(bool (*function)(void)) {
  pid_t child = fork();
  if (child == 0) {
    signal(SIGSEGV, SIG_DFL);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    _exit(function() ? 0 : 1);
  }
  int status = -1;
  assert_int_equal(waitpid(child, &status, 0), child);
  return status;
}

/* Asserts nothing, so any thread or child may call. */
static bool reverses(ol_symbol_handle_t code, uint32_t groups, uint32_t items) {
  uint32_t *out = calloc((size_t)groups * items, sizeof *out);
  bool is_right = out && !try_launch(code, line(groups, items), (void *)&out, sizeof out);
  for (uint32_t i = 0; is_right && i < groups * items; i++)
    is_right = out[i] == i - i % items + (items - 1 - i % items);
  free(out);
  return is_right;
}

/* This must be the first test, since later ones start threads. */
static void one_group_starts_no_thread(void **state) {
  (void)state;
  int before = count_threads();
  pthread_t *threads = allocate(sizeof *threads);
  LAUNCH("note_thread", line(1, 1024), threads);
  assert_true(pthread_equal(*threads, pthread_self()));
  assert_true(reverses(kernel("reverse"), 1, 2));
  assert_int_equal(count_threads(), before);
}

static bool runs_out_of_stacks(void) {
  struct rlimit limit, lowered;
  getrlimit(RLIMIT_AS, &limit);
  lowered = (struct rlimit){measure_footprint().mapped + (32 << 20), limit.rlim_max};
  setrlimit(RLIMIT_AS, &lowered);
  uint32_t *out = allocate(1024 * sizeof *out);
  ol_result_t error = try_launch(kernel("reverse"), line(1, 1024), (void *)&out, sizeof out);
  setrlimit(RLIMIT_AS, &limit);
  return error && error->Code == OL_ERRC_OUT_OF_RESOURCES && strstr(error->Details, "stacks") &&
         out[0] == 0 && reverses(kernel("reverse"), 1, 1024);
}

/* Comes before any test that leaves a large group's stacks for reuse. */
static void a_lack_of_stacks_is_an_error(void **state) {
  (void)state;
  SKIP_UNLESS(!has_sanitizer(), "sanitizers need unlimited address space");
  assert_int_equal(run_in_child(runs_out_of_stacks), 0);
}

static void stacks_are_touched_lazily_and_reused(void **state) {
  (void)state;
  SKIP_UNLESS(!has_sanitizer(), "sanitizers have a footprint of their own");
  struct footprint before = measure_footprint();
  assert_true(reverses(kernel("reverse"), 1, 1024));
  struct footprint once = measure_footprint();
  assert_in_range(once.resident - before.resident, 0, 3 * 1024 * sysconf(_SC_PAGESIZE));
  for (uint32_t items = 1024; items > 900; items--)
    assert_true(reverses(kernel("reverse"), 1, items));
  assert_true(measure_footprint().mapped < once.mapped + (1 << 20));
}

static bool uses_stack(size_t kibibytes) {
  size_t depth = 0;
  struct {
    size_t *out, kibibytes;
  } arguments = {&depth, kibibytes};
  return !try_launch(kernel("use_stack"), line(1, 8), &arguments, sizeof arguments) &&
         depth == kibibytes;
}

/* Far enough to be in the next stack down, if nothing were between them. */
static bool overflows(void) { return uses_stack(500); }

static void an_item_has_a_deep_stack_with_a_guard(void **state) {
  (void)state;
  assert_true(uses_stack(150));
  SKIP_UNLESS(!has_tsan(), "ThreadSanitizer takes fibres for racing threads in a forked child");
  int status = run_in_child(overflows);
  assert_true(WIFSIGNALED(status));
  assert_int_equal(WTERMSIG(status), SIGSEGV);
}

/* The launch ends only if two groups run at the same time. */
static bool groups_meet(struct shape shape, uint32_t first) {
  uint32_t arrivals = 0;
  struct {
    uint32_t *arrivals, first;
  } arguments = {&arrivals, first};
  return !try_launch(kernel("meet"), shape, &arguments, sizeof arguments) &&
         arrivals == shape.groups.x - first;
}

static void large_launches_use_several_threads(void **state) {
  (void)state;
  SKIP_UNLESS(count_cores() > 1, "the process has one core");
  assert_true(groups_meet(line(64, 1024), 0));
}

static void small_launches_use_several_threads_once_they_prove_slow(void **state) {
  (void)state;
  SKIP_UNLESS(count_cores() > 1, "the process has one core");
  assert_true(groups_meet(line(3, 1), 1));
}

/* Billions of items would take too long, so this asks the kernel's entry for a few of them. */
static void ids_may_be_large(void **state) {
  (void)state;
  void *image = dlopen(image_path, RTLD_NOW);
  lk_cpu_entry *entry = image ? (lk_cpu_entry *)dlsym(image, "note_far_ids") : NULL;
  const uint32_t firsts[] = {(1 << 20) - 1, (1 << 22) - 1, INT32_MAX - 2};
  for (size_t i = 0; entry && i < 3; i++) {
    uint64_t ids[2048] = {0}, arguments[] = {(uintptr_t)ids, (uint64_t)firsts[i] * 1024};
    entry(&(struct lk_cpu_work){.arguments = arguments,
                                .groups = {INT32_MAX, 1, 1},
                                .items = {1024, 1, 1},
                                .group = {firsts[i]},
                                .group_count = {2, 1},
                                .to = {1024, 1, 1}});
    for (size_t item = 0; item < 2048; item++)
      assert_int_equal(ids[item], arguments[1] + item);
  }
  assert_true(entry && dlclose(image) == 0);
}

enum { THREADS = 6 };

static void *launch_repeatedly(void *code) {
  for (uint32_t i = 0; i < 20; i++)
    if (!reverses(code, 1 + i * 7, 1 + i * 37 % 200))
      return NULL;
  return code;
}

static void start_launching(pthread_t threads[THREADS]) {
  for (int i = 0; i < THREADS; i++)
    assert_int_equal(pthread_create(&threads[i], NULL, launch_repeatedly, kernel("reverse")), 0);
}

static void finish_launching(const pthread_t threads[THREADS]) {
  for (int i = 0; i < THREADS; i++) {
    void *outcome = NULL;
    assert_int_equal(pthread_join(threads[i], &outcome), 0);
    assert_non_null(outcome);
  }
}

static void threads_launch_at_once(void **state) {
  (void)state;
  pthread_t threads[THREADS];
  start_launching(threads);
  finish_launching(threads);
}

static bool works_as_before(void) {
  return reverses(kernel("reverse"), 100, 200) &&
         (count_cores() < 2 || groups_meet(line(64, 1024), 0));
}

static void a_child_forked_during_launches_can_launch(void **state) {
  (void)state;
  SKIP_UNLESS(!has_sanitizer(), "sanitizers cannot start threads after such a fork");
  pthread_t threads[THREADS];
  start_launching(threads);
  for (int i = 0; i < 10; i++)
    assert_int_equal(run_in_child(works_as_before), 0);
  finish_launching(threads);
}

static void cycle(int times) {
  for (int i = 0; i < times; i++) {
    OK(olDestroyProgram(program));
    program = load_program();
    assert_true(reverses(kernel("reverse"), 2, 16));
    pthread_t threads[64], *out = threads;
    LAUNCH("note_thread", line(64, 256), out);
  }
}

/* Each thread that runs this image gets 32 KiB of group memory for it. */
static void unloading_leaves_nothing_behind(void **state) {
  (void)state;
  cycle(100);
  SKIP_UNLESS(!has_sanitizer(), "sanitizers hold freed memory back");
  size_t before = measure_footprint().resident;
  cycle(3000);
  assert_in_range(measure_footprint().resident, 0,
                  before + (1 << 20) + ((size_t)count_cores() << 18));
}

int main(int argc, char **argv) {
  image_path = argv[argc - 1];
  if (argc != 2 || !choose_device(image_path))
    return 1;
  const struct CMUnitTest tests[] = {
      TEST(one_group_starts_no_thread),
      TEST(a_lack_of_stacks_is_an_error),
      TEST(stacks_are_touched_lazily_and_reused),
      TEST(an_item_has_a_deep_stack_with_a_guard),
      TEST(large_launches_use_several_threads),
      TEST(small_launches_use_several_threads_once_they_prove_slow),
      TEST(ids_may_be_large),
      TEST(threads_launch_at_once),
      TEST(a_child_forked_during_launches_can_launch),
      TEST(unloading_leaves_nothing_behind),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
