/* Runs the programs in subjects/ on Lighter, and captures their output and the CUDA simulator's
 * log. Use it from one thread. A run blocks until its program exits, and its results last until the
 * next run. */
#pragma once
#include <stdbool.h>

#include "support/process.h"

/* The kinds of device that a test is for. With a GPU toolchain, the device is the CUDA
 * simulator. */
enum { CPU = 1, GPU = 2 };

struct test {
  const char *name;
  void (*function)(void **state);
  unsigned devices;
};

/* NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a function's name. */
#define TEST(function, devices) {#function, function, devices}

/* Each list ends with an empty test. */
extern const struct test laziness_tests[], selection_tests[], no_device_tests[],
    damaged_image_tests[], library_tests[], mixed_tests[], exit_tests[], fork_tests[],
    error_tests[], settings_tests[], ompt_tests[], teams_tests[], warmup_tests[];

/* The toolchain under test, such as "22-cpu". Each program's name ends in its toolchain. */
extern const char *toolchain;
bool on_gpu(void);

/* Both return text in a static buffer, which is reused after 16 calls of either. */
__attribute__((format(printf, 1, 2), returns_nonnull)) const char *format(const char *pattern, ...);
const char *built(const char *name); /* the path of this toolchain's program or library */

/* `words` holds the scenario and its arguments, separated by spaces. `settings` is a
 * null-terminated list of NAME=VALUE. The CUDA simulator is on the library path, with one sm_90
 * GPU, unless the settings say otherwise. */
const struct process *run_program(const char *path, const char *words, const char *const *settings);

/* RUN(words, setting...) runs this toolchain's main subject, and RUN_AS another program. */
#define RUN_AS(name, ...) RUN_WITH(built(name), __VA_ARGS__, NULL)
#define RUN(...) RUN_AS("subject", __VA_ARGS__)
#define RUN_WITH(path, words, ...) run_program(path, words, (const char *const[]){__VA_ARGS__})

/* Returns the CUDA simulator's log of the latest run, which is empty if no driver was loaded. */
const char *driver_log(void);

int occurrences(const char *text, const char *part);

#define assert_status(process, expected)                                                  \
  do {                                                                                    \
    if ((process)->status != (expected))                                                  \
      fail_msg("status %d, not %d:\n%s%s", (process)->status, (expected), (process)->out, \
               (process)->err);                                                           \
  } while (0)

/* Checks that the program succeeded, printed exactly `expected`, and wrote nothing to stderr. */
#define assert_prints(call, expected)             \
  do {                                            \
    const struct process *process_ = (call);      \
    assert_status(process_, 0);                   \
    assert_string_equal(process_->err, "");       \
    assert_string_equal(process_->out, expected); \
  } while (0)

#define assert_occurs(text, part, times)                               \
  do {                                                                 \
    if (occurrences(text, part) != (times))                            \
      fail_msg("\"%s\" is not %d times in:\n%s", part, (times), text); \
  } while (0)

#define assert_lacks(text, part) assert_occurs(text, part, 0)

/* Like assert_prints, but expects exactly one warning on stderr. Returns stderr. */
const char *warning_of(const struct process *process, const char *expected);

/* Checks that the program exited with status 1 and exactly one error. Returns stderr. */
const char *error_of(const struct process *process);
