/* Implements sweep.h. The runs happen in child processes, which report their progress through
 * shared memory. */
#include "trust/sweep.h"

#include <execinfo.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>

#include "support/process.h"

enum {
  SECONDS_BEFORE_GIVING_UP = 60,
  /* A cache stops growing sooner than this, and a leak never does. */
  REPEATS = 24,
  /* A sanitized process is slow to start and end, so it fails only some of the calls. */
  STEP = IS_SANITIZED ? 11 : 1,
  STOPPED = 1,
  FAILED = 2,
};

/* Shared between the sweep and its children. */
static struct progress {
  struct fault fault;
  bool is_past_the_end;
  uint64_t errors;
  char printed[1 << 14];
} *progress;
static int printed_file;

void sweep_fail(const char *format, ...) {
  const char *call = intercept_failed_call();
  va_list values;
  va_start(values, format);
  vfprintf(stderr, format, values);
  va_end(values);
  fprintf(stderr, "\nthe call that was failed: %s\n", call ? call : "none");
  _exit(FAILED);
}

static const char *printed(void) {
  process_collect(dup(printed_file), progress->printed, sizeof progress->printed);
  return progress->printed;
}

static bool names_the_cause(const char *text) {
  static const char *const causes[][3] = {
      [FAULT_HOST] = {"out of host memory", "Cannot allocate memory", "cannot start a thread"},
      [FAULT_DRIVER] = {"CUDA_ERROR_UNKNOWN", "HSA_STATUS_ERROR:", "the driver refused"},
      [FAULT_DRIVER_FULL] = {"CUDA_ERROR_OUT_OF_MEMORY", "HSA_STATUS_ERROR_OUT_OF_RESOURCES"},
  };
  const char *const *cause = causes[progress->fault.kind];
  return strstr(text, cause[0]) || strstr(text, cause[1]) || (cause[2] && strstr(text, cause[2]));
}

void sweep_accept(const char *text) {
  text = text ? text : printed();
  if (!intercept_failed_call() || !names_the_cause(text))
    sweep_fail("this does not name the cause: \"%s\"", text);
  progress->errors++;
}

/* Returns the name of the call that was failed, or null if the run made fewer than `nth`. */
static const char *run_once(const struct workload *workload, uint64_t nth) {
  struct fault fault = progress->fault;
  fault.nth = nth;
  SWEEP_CHECK(ftruncate(printed_file, 0) == 0);
  alarm(SECONDS_BEFORE_GIVING_UP);
  intercept_arm(fault);
  workload->run();
  const char *call = intercept_failed_call();
  intercept_arm((struct fault){0});
  return call;
}

/* Returns a bit for each kind of resource that has grown. Without its context, a CUDA object cannot
 * be released. */
static unsigned grown(const struct resource_counts *before, const struct resource_counts *after,
                      const char *call) {
  unsigned kinds = 0;
  for (int kind = 0; kind < HELD_ERRORS; kind++) {
    bool is_excused = kind == HELD_DRIVER && call && strstr(call, "Current");
    kinds |= (unsigned)(after->of[kind] > before->of[kind] + is_excused) << kind;
  }
  return kinds;
}

/* Repeats the run for as long as it adds to what Lighter holds. */
static bool run_and_look_for_leaks(const struct workload *workload, struct resource_counts *held) {
  unsigned growing = ~0u;
  for (int repeat = 1;; repeat++) {
    const char *call = run_once(workload, progress->fault.nth);
    struct resource_counts before = *held;
    *held = intercept_count_resources(0);
    growing &= grown(&before, held, call);
    if (!growing)
      return call || repeat > 1;
    int kind = __builtin_ctz(growing);
    if (repeat == REPEATS)
      sweep_fail("each run leaks %" PRId64 " %s when %s fails", held->of[kind] - before.of[kind],
                 resource_names[kind], call ? call : "nothing");
  }
}

static void run_warm(const struct workload *workload) {
  run_once(workload, 0);
  struct resource_counts held = intercept_count_resources(0);
  while (run_and_look_for_leaks(workload, &held))
    progress->fault.nth++;
  run_once(workload, 0);
  progress->is_past_the_end = true;
}

static void run_cold(const struct workload *workload) {
  progress->is_past_the_end = !run_once(workload, progress->fault.nth);
}

static void print_stack(int signal) {
  void *frames[32];
  backtrace_symbols_fd(frames, backtrace(frames, 32), STDERR_FILENO);
  raise(signal);
}

/* cmocka's handlers would turn a crash on any thread but the first into a silent exit. */
static void report_crashes(void) {
  static const int signals[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE};
  const struct sigaction action = {.sa_handler = print_stack, .sa_flags = (int)SA_RESETHAND};
  for (size_t i = 0; i < sizeof signals / sizeof *signals; i++)
    sigaction(signals[i], &action, NULL);
}

/* Returns the child's status as a shell would report it. */
static int run_child(const struct workload *workload, void (*run)(const struct workload *)) {
  fflush(NULL);
  pid_t child = fork();
  assert_true(child >= 0);
  if (!child) {
    dup2(printed_file, STDERR_FILENO);
    report_crashes();
    intercept_start();
    run(workload);
    exit(0);
  }
  return process_wait(child);
}

static void sweep(const struct workload *workload, struct fault fault, bool is_cold) {
  static const char *const kinds[] = {[FAULT_HOST] = "no host memory",
                                      [FAULT_DRIVER] = "a driver's error",
                                      [FAULT_DRIVER_FULL] = "a full driver"};
  char title[256];
  snprintf(title, sizeof title, "%s, %s, %s %s", workload->name, is_cold ? "cold" : "warm",
           kinds[fault.kind], fault.persists ? "from then on" : "once");
  progress =
      mmap(NULL, sizeof *progress, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  printed_file = memfd_create("printed", MFD_CLOEXEC);
  if (progress == MAP_FAILED || printed_file < 0 || fcntl(printed_file, F_SETFL, O_APPEND) != 0)
    abort();
  progress->fault = fault;
  alarm(0); /* each run has its own */
  for (progress->fault.nth = 1;; progress->fault.nth += STEP) {
    int status = run_child(workload, is_cold ? run_cold : run_warm);
    bool has_stopped = status == STOPPED && workload->may_stop &&
                       strstr(printed(), "lighter: error: ") && names_the_cause(printed());
    if (status && !has_stopped) {
      fprintf(stderr, "%s", printed());
      fail_msg("%s: status %d at call %" PRIu64, title, status, progress->fault.nth);
    }
    progress->errors += has_stopped;
    if (progress->is_past_the_end)
      break;
  }
  printf("%s: %" PRIu64 " calls, %" PRIu64 " errors\n", title, progress->fault.nth - 1,
         progress->errors);
  assert_true(progress->errors > 0);
  close(printed_file);
  munmap(progress, sizeof *progress);
}

void sweep_cold(const struct workload *workload, struct fault fault) {
  sweep(workload, fault, true);
}

void sweep_warm(const struct workload *workload, struct fault fault) {
  sweep(workload, fault, false);
}
