/* A fixture that gives each test an empty folder, which also serves as its cache and its TMPDIR. */
#pragma once
#include <glob.h>

#include "base/files.h"
#include "image/checks.h"
#include "support/process.h"

static struct lt_path folder;

#define IN_FOLDER(name) lt_path("%s/%s", folder.text, name).text

static inline int make_folder(void **state) {
  (void)state;
  static const char *const settings[] = {"TMPDIR", "LIGHTER_CACHE_LIMIT", "LIGHTER_CLANG"};
  for (size_t i = 0; i < LT_COUNT(settings); i++)
    unsetenv(settings[i]);
  assert_ok(lt_scratch_make(&folder));
  return setenv("XDG_CACHE_HOME", folder.text, 1) || setenv("TMPDIR", folder.text, 1);
}

static inline int remove_folder(void **state) {
  (void)state;
  return process_run(STRINGS("rm", "-r", folder.text), NULL)->status;
}

#define IN_NEW_FOLDER(test) cmocka_unit_test_setup_teardown(test, make_folder, remove_folder)

/* Returns how many files in the folder match, and sets *first to the first unless it is null. */
static inline size_t count_files(const char *pattern, struct lt_path *first) {
  glob_t found;
  if (glob(IN_FOLDER(pattern), 0, NULL, &found))
    return 0;
  size_t count = found.gl_pathc;
  if (first)
    *first = lt_path("%s", found.gl_pathv[0]);
  globfree(&found);
  return count;
}

#define CACHE_ENTRIES "lighter/[0-9a-f]*"
