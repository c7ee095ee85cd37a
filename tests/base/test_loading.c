/* Tests that no library or compiler is taken from the working directory, or from a place that every
 * user can write to, and that one in a project's shared folder is taken. */
#include <sys/stat.h>

#include "base/library.h"
#include "base/tools.h"
#include "support/scratch_folder.h"

#include <dlfcn.h>
#include <link.h>

#define SONAME "libsample.so"
#define GOOD "caf\xc3\xa9 libs"

static struct lt_path self;

/* The loader reads LD_LIBRARY_PATH only when a process starts, so each attempt runs this program
 * again, and ends up here. */
static int report_library(const char *soname) {
  void *library = NULL;
  struct link_map *map = NULL;
  lt_status error = lt_library_open(soname, &library);
  puts(error ? error->text : dlinfo(library, RTLD_DI_LINKMAP, (void *)&map) ? "" : map->l_name);
  return 0;
}

static const char *open_with(const char *path, const char *preload) {
  static struct lt_path settings[2];
  settings[0] = lt_path("LD_LIBRARY_PATH=%s", path);
  settings[1] = lt_path("LD_PRELOAD=%s", preload);
  const struct process *process =
      process_run(STRINGS(self.text, SONAME), STRINGS(settings[0].text, settings[1].text));
  assert_int_equal(process->status, 0);
  return process->out;
}

/* Copies the sample library into `place` as `name`. It can stand in for a compiler too, since the
 * tests never run one. */
static void install_copy(const char *place, mode_t folder_mode, const char *name,
                         mode_t file_mode) {
  struct lt_path path = lt_path("%s/%s", place, name);
  assert_int_equal(chdir(folder.text), 0);
  mkdir(place, 0700);
  assert_int_equal(process_run(STRINGS("cp", SAMPLE_LIBRARY, path.text), NULL)->status, 0);
  assert_int_equal(chmod(place, folder_mode) || chmod(path.text, file_mode), 0);
}

TEST(a_library_is_found_in_a_folder_with_a_space_and_an_accent) {
  install_copy(GOOD, 0755, SONAME, 0755);
  assert_contains(open_with(IN_FOLDER(GOOD), ""), IN_FOLDER(GOOD "/" SONAME "\n"));
  assert_string_equal(open_with(GOOD, ""), GOOD "/" SONAME "\n");
  assert_contains(open_with("/nowhere", ""), "cannot open shared object file");
}

TEST(a_library_in_the_working_directory_is_skipped) {
  install_copy(".", 0700, SONAME, 0755);
  install_copy(GOOD, 0755, SONAME, 0755);
  for (const char *const *path = STRINGS("/nowhere:", ":/nowhere", "/a::/b", ".", "./", "./.");
       *path; path++)
    assert_contains(open_with(*path, ""), "because it is in the working directory");
  assert_string_equal(open_with(":" GOOD, ""), GOOD "/" SONAME "\n");
  assert_string_equal(open_with(":" GOOD, "./" SONAME), "./" SONAME "\n"); /* not a second copy */
}

TEST(a_library_that_anyone_can_change_is_skipped) {
  install_copy("open", 0777, SONAME, 0755);
  install_copy("writable", 0755, SONAME, 0757);
  install_copy(GOOD, 0755, SONAME, 0755);
  assert_int_equal(mkdir("linked", 0755) || symlink("../open/" SONAME, "linked/" SONAME), 0);
  for (const char *const *path = STRINGS("open", "writable", "linked"); *path; path++)
    assert_contains(open_with(*path, ""), "because any user can replace it");
  assert_string_equal(open_with("open:writable:linked:" GOOD, ""), GOOD "/" SONAME "\n");
}

TEST(a_library_that_a_shared_group_can_change_needs_a_full_path) {
  install_copy("shared", 0775, SONAME, 0755);
  SKIP_UNLESS(chown("shared", 1234, 1234) == 0, "only root can give a file away");
  assert_string_equal(open_with("shared", ""), "shared/" SONAME "\n");
  assert_int_equal(chown("shared", 1234, 100), 0);
  assert_contains(open_with("shared", ""), "its path is relative and other users can change it");
  assert_string_equal(open_with(IN_FOLDER("shared"), ""), IN_FOLDER("shared/" SONAME "\n"));
  assert_int_equal(chmod("shared", 0755), 0);
  assert_string_equal(open_with("shared", ""), "shared/" SONAME "\n");
}

TEST(in_a_sticky_folder_only_ones_own_library_is_taken) {
  install_copy("sticky", 01777, SONAME, 0755);
  assert_string_equal(open_with("sticky", ""), "sticky/" SONAME "\n");
  SKIP_UNLESS(chown("sticky/" SONAME, geteuid() + 1, (gid_t)-1) == 0,
              "only root can give a file away");
  assert_contains(open_with("sticky", ""), "because any user can replace it");
}

static struct lt_path find_ptxas(const char *variable, const char *value) {
  struct lt_path found = {0}, before = lt_path("%s", getenv("PATH"));
  setenv("PATH", "/nowhere", 1);
  setenv(variable, value, 1);
  lt_status error = lt_tool_find(LT_TOOL_PTXAS, &found);
  unsetenv(variable);
  setenv("PATH", before.text, 1);
  return error || strstr(found.text, "/usr/local/cuda") ? lt_path("none") : found;
}

TEST(a_compiler_is_found_only_in_full_paths_that_are_not_open_to_all) {
  install_copy(".", 0700, "ptxas", 0755);
  install_copy("bin", 0755, "ptxas", 0755);
  install_copy("open", 0777, "ptxas", 0755);
  install_copy(GOOD, 0755, "ptxas", 0755);
  struct lt_path bad = lt_path(":.:bin::%s", IN_FOLDER("open"));
  assert_string_equal(find_ptxas("PATH", bad.text).text, "none");
  assert_string_equal(find_ptxas("PATH", lt_path("%s:%s", bad.text, IN_FOLDER(GOOD)).text).text,
                      IN_FOLDER(GOOD "/ptxas"));
  assert_string_equal(find_ptxas("CUDA_HOME", ".").text, "none");
  assert_string_equal(find_ptxas("CUDA_HOME", folder.text).text, IN_FOLDER("bin/ptxas"));
  assert_string_equal(find_ptxas("LIGHTER_PTXAS", "ptxas").text, "none");
  assert_string_equal(find_ptxas("LIGHTER_PTXAS", "open/ptxas").text, "open/ptxas");
}

static bool holds_scratch(const char *parent) {
  struct lt_path scratch;
  setenv("TMPDIR", parent, 1);
  assert_ok(lt_scratch_make(&scratch));
  lt_scratch_remove(scratch.text);
  return strncmp(scratch.text, parent, strlen(parent)) == 0;
}

TEST(code_is_not_built_where_anyone_could_swap_it) {
  install_copy(GOOD, 01777, "file", 0600);
  install_copy("open", 0777, "file", 0600);
  assert_true(holds_scratch(IN_FOLDER(GOOD)));
  assert_false(holds_scratch(IN_FOLDER("open")));
  assert_false(holds_scratch("."));
}

int main(int argc, char **argv) {
  if (argc == 2)
    return report_library(argv[1]);
  self = lt_path_above("/proc/self/exe", 0);
  unsetenv("LIGHTER_PTXAS");
  unsetenv("CUDA_HOME");
  unsetenv("CUDA_PATH");
  const struct CMUnitTest tests[] = {
      IN_NEW_FOLDER(a_library_is_found_in_a_folder_with_a_space_and_an_accent),
      IN_NEW_FOLDER(a_library_in_the_working_directory_is_skipped),
      IN_NEW_FOLDER(a_library_that_anyone_can_change_is_skipped),
      IN_NEW_FOLDER(a_library_that_a_shared_group_can_change_needs_a_full_path),
      IN_NEW_FOLDER(in_a_sticky_folder_only_ones_own_library_is_taken),
      IN_NEW_FOLDER(a_compiler_is_found_only_in_full_paths_that_are_not_open_to_all),
      IN_NEW_FOLDER(code_is_not_built_where_anyone_could_swap_it),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
