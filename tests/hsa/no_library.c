/* Tests where the HSA runtime is looked for when the loader's search path has none that works. */
#include <fcntl.h>
#include <sys/sendfile.h>
#include <sys/stat.h>

#include "hsa/support.h"

static char root[] = "/tmp/lighter-rocm-XXXXXX", folder[64], library[128];

static void remove_rocm(void) {
  unlink(library);
  rmdir(folder);
  rmdir(root);
}

/* Copies the runtime to a private folder, since the build's own may be writable by other users. */
static void install_rocm(const char *lib, mode_t mode) {
  assert_non_null(mkdtemp(root));
  assert_int_equal(atexit(remove_rocm), 0);
  snprintf(folder, sizeof folder, "%s/%s", root, lib);
  snprintf(library, sizeof library, "%s/" HSA_LIBRARY, folder);
  assert_int_equal(mkdir(folder, 0700), 0);
  int from = open(REAL_RUNTIME, O_RDONLY), to = open(library, O_WRONLY | O_CREAT, 0700);
  assert_true(from >= 0 && to >= 0);
  while (sendfile(to, from, NULL, 64 * MIB) > 0) {
  }
  close(from);
  close(to);
  assert_int_equal(chmod(folder, mode), 0);
  setenv("ROCM_PATH", root, 1);
}

COLD_TEST(the_runtime_is_found_under_rocm_path) {
  install_rocm("lib", 0755);
  begin();
  check_device_works();
}

COLD_TEST(the_runtime_is_found_in_lib64) {
  install_rocm("lib64", 0755);
  OK(olInit());
  OK(olxCheckPlatform(find_platform("AMDGPU")));
}

COLD_TEST(a_runtime_that_any_user_could_replace_is_passed_over) {
  install_rocm("lib", 0777);
  check_only_cpu_is_left(OL_ERRC_NOT_FOUND, "any user can replace it");
  assert_false(is_loaded(library));
}

COLD_TEST(a_relative_rocm_path_is_passed_over) {
  setenv("ROCM_PATH", "rocm", 1);
  check_only_cpu_is_left(OL_ERRC_NOT_FOUND, "because it is not absolute");
}

COLD_TEST(the_reason_has_the_loaders_words_and_the_place_that_was_tried) {
  setenv("ROCM_PATH", HSA_IMAGE_DIR, 1);
  check_only_cpu_is_left(OL_ERRC_NOT_FOUND, HSA_LIBRARY ": file too short; it is not under /");
}
