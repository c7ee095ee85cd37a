/* Includes cmocka after the headers that it needs, and adds the assertions that all C tests
 * share. */
#pragma once
#include <dlfcn.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

/* The exit status with which a test program tells ctest that it was skipped. */
enum { TEST_SKIPPED = 77 };

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define IS_SANITIZED 1
#else
#define IS_SANITIZED 0
#endif

static inline bool has_tsan(void) { return dlsym(RTLD_DEFAULT, "__tsan_init") != NULL; }

/* Returns the folder of a test's images: TEST_IMAGE_DIR, which the kit sets, or else `built_in`. */
static inline const char *image_folder(const char *built_in) {
  const char *moved = getenv("TEST_IMAGE_DIR");
  return moved ? moved : built_in;
}

#define assert_contains(text, part)                                       \
  do {                                                                    \
    const char *text_ = (text), *part_ = (part);                          \
    if (!text_ || !strstr(text_, part_))                                  \
      fail_msg("\"%s\" is not in:\n%s", part_, text_ ? text_ : "(null)"); \
  } while (0)

/* Fails with the error's text unless the call returns a null lt_status. */
#define assert_ok(call)                        \
  do {                                         \
    lt_status error_ = (call);                 \
    if (error_)                                \
      fail_msg("%s: %s", #call, error_->text); \
  } while (0)

/* Skips the running case unless the condition holds. run_test.sh and `lighter selftest` read the
 * reason; tests/expected_skips.txt lists those that CI accepts. */
#define SKIP_UNLESS(condition, reason)        \
  do {                                        \
    if (!(condition)) {                       \
      print_message("skipped: %s\n", reason); \
      skip();                                 \
    }                                         \
  } while (0)
