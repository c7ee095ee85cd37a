/* Tests compiling bitcode at run time with the real tools. Run it as `test_compile_jit CLANG`, in
 * the folder that holds the bitcode samples built from jit_kernel.c. */
#include <errno.h>
#include <signal.h>
#include <sys/stat.h>

#include "core/program/jit.h"
#include "support/scratch_folder.h"

static const char *clang;

/* Compiles the file for the device, and checks that the result has the kernel. On success, *name is
 * the name of the new image. */
static lt_status jit(const char *file, const char *device_name, struct lt_name *name) {
  char *bytes = NULL;
  size_t size = 0;
  struct lt_bundle bundle;
  struct lt_image image;
  struct lt_target device;
  assert_true(lt_target_parse(device_name, &device));
  assert_ok(lt_file_read(file, &bytes, &size));
  assert_ok(lt_bundle_parse(bytes, size, &bundle));
  assert_ok(lt_image_unpack(&bundle.images[0], &image));
  lt_bundle_free(&bundle);
  free(bytes);

  lt_status error = lt_jit_replace(&image, &device);
  if (!error) {
    struct lt_symbols symbols;
    assert_ok(lt_symbols_read(&image, &symbols));
    assert_non_null(lt_symbols_find(&symbols, "fill"));
    lt_symbols_free(&symbols);
    *name = lt_image_name(&image);
  }
  free((void *)image.bytes);
  return error;
}

static void assert_builds(const char *file, const char *device, const char *expected) {
  struct lt_name name = {""};
  assert_ok(jit(file, device, &name));
  assert_string_equal(name.text, expected);
}

static void assert_fails(const char *file, const char *device, enum lt_error_code code,
                         const char *words) {
  assert_error(jit(file, device, &(struct lt_name){""}), code, words);
  assert_int_equal(count_files(CACHE_ENTRIES, NULL) + count_files("lighter-*", NULL), 0);
}

/* Replaces clang with a script that runs the command `first`, creates a file to count the run, and
 * then runs the real clang. */
static void wrap_clang(const char *first) {
  struct lt_path script =
      lt_path("#!/bin/sh\n%s\n: >\"$0.run.$$\"\nexec '%s' \"$@\"\n", first, clang);
  assert_ok(lt_file_write(IN_FOLDER("a clang"), script.text, strlen(script.text)));
  assert_int_equal(chmod(IN_FOLDER("a clang"), 0700), 0);
  setenv("LIGHTER_CLANG", IN_FOLDER("a clang"), 1);
}

static size_t clang_runs(void) { return count_files("a clang.run.*", NULL); }

TEST(code_is_made_for_the_actual_device) {
  assert_builds("sm_80.bc", "sm_120", "sm_120 cubin");
  assert_builds("gfx90a.bc", "gfx90a:sramecc+:xnack-", "gfx90a:sramecc+:xnack- code object");
  assert_builds("gfx1030.bc", "gfx1100", "gfx1100 code object");
  assert_int_equal(count_files("lighter-*", NULL), 0);
}

/* This checks the instructions, because the ELF header would say gfx1100 even if the function had
 * been compiled for gfx1030. */
TEST(amd_functions_change_processor_too) {
  wrap_clang("case $* in *image.o\\ -o*) cp \"$2\" \"$0.o\" ;; esac");
  assert_builds("gfx1030.bc", "gfx1100", "gfx1100 code object");
  const struct process *listing =
      process_run(STRINGS(lt_path("%s/llvm-objdump", lt_path_above(clang, 1).text).text, "-d",
                          IN_FOLDER("a clang.o")),
                  NULL);
  assert_contains(listing->out, "global_store_b32");
  assert_contains(listing->out, "s_endpgm");
}

TEST(maths_gets_the_vendors_library) {
  assert_builds("sm_80-MATHS.bc", "sm_90", "sm_90 cubin");
  assert_builds("gfx90a-MATHS.bc", "gfx942", "gfx942 code object");
}

TEST(the_key_is_content_target_and_compiler) {
  wrap_clang("");
  assert_builds("sm_80.bc", "sm_90", "sm_90 cubin");
  assert_builds("sm_80.bc", "sm_90", "sm_90 cubin");
  assert_int_equal(clang_runs(), 1);
  assert_builds("sm_80.bc", "sm_86", "sm_86 cubin");
  assert_builds("sm_90a.bc", "sm_90", "sm_90a cubin");
  wrap_clang("# upgraded");
  assert_builds("sm_80.bc", "sm_90", "sm_90 cubin");
  assert_int_equal(clang_runs(), 4);
  assert_int_equal(count_files(CACHE_ENTRIES, NULL), 4);
}

TEST(a_damaged_entry_is_rebuilt) {
  struct lt_path entry;
  wrap_clang("");
  assert_builds("sm_80.bc", "sm_90", "sm_90 cubin");
  assert_int_equal(count_files(CACHE_ENTRIES, &entry), 1);
  assert_int_equal(truncate(entry.text, 1000), 0);
  for (int i = 0; i < 2; i++)
    assert_builds("sm_80.bc", "sm_90", "sm_90 cubin");
  assert_int_equal(clang_runs(), 2);
}

TEST(no_cache_is_needed) {
  setenv("XDG_CACHE_HOME", "/dev/null", 1);
  assert_builds("sm_80.bc", "sm_90", "sm_90 cubin");
}

TEST(only_one_of_many_processes_compiles) {
  enum { PROCESSES = 12 };
  wrap_clang("");
  for (int i = 0; i < PROCESSES; i++)
    if (fork() == 0)
      _exit(jit("sm_80.bc", "sm_90", &(struct lt_name){""}) != NULL);
  for (int i = 0, status = 1; i < PROCESSES; i++) {
    assert_true(wait(&status) > 0);
    assert_int_equal(status, 0);
  }
  assert_int_equal(clang_runs(), 1);
  assert_int_equal(count_files(CACHE_ENTRIES, NULL), 1);
}

TEST(failures_quote_the_tools_output) {
  assert_fails("gfx90a-REFUSED.bc", "gfx90a", LT_ERR_COMPILE_FAILURE, "invalid instruction");
  assert_fails("sm_80-UNDEFINED.bc", "sm_90", LT_ERR_ASSEMBLE_FAILURE, "extern function 'nowhere'");
  assert_fails("gfx90a-UNDEFINED.bc", "gfx90a", LT_ERR_LINK_FAILURE, "symbol: nowhere");
  wrap_clang("kill -KILL $$");
  assert_fails("sm_80.bc", "sm_90", LT_ERR_COMPILE_FAILURE, "failed: Killed");
}

TEST(a_missing_tool_names_its_package) {
  struct lt_path path = lt_path("%s", getenv("PATH"));
  struct lt_path here = lt_path_above(".", 0);
  struct lt_path sample = lt_path("%s/sm_80.bc", here.text);
  assert_int_equal(chdir(lt_path_above(clang, 1).text), 0);
  setenv("PATH", ".::/nowhere", 1);
  assert_fails(sample.text, "sm_90", LT_ERR_HOST_TOOL_NOT_FOUND, "package clang-22");
  setenv("PATH", path.text, 1);
  assert_int_equal(chdir(here.text), 0);

  struct lt_path ptxas = lt_path("%s", getenv("LIGHTER_PTXAS"));
  setenv("LIGHTER_PTXAS", "/nowhere", 1);
  assert_fails("sm_80.bc", "sm_90", LT_ERR_HOST_TOOL_NOT_FOUND, "cuda-toolkit");
  setenv("LIGHTER_PTXAS", ptxas.text, 1);
}

static void reap_all(int number) {
  (void)number;
  int before = errno;
  while (waitpid(-1, NULL, WNOHANG) > 0) {
  }
  errno = before;
}

TEST(the_program_may_reap_or_ignore_its_children) {
  void (*const handlers[])(int) = {SIG_IGN, reap_all};
  setenv("LIGHTER_CACHE_LIMIT", "off", 1);
  for (size_t i = 0; i < LT_COUNT(handlers); i++) {
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = handlers[i]}, NULL);
    assert_builds("gfx90a.bc", "gfx90a", "gfx90a code object");
    assert_fails("gfx90a-UNDEFINED.bc", "gfx90a", LT_ERR_LINK_FAILURE, "symbol: nowhere");
  }
  signal(SIGCHLD, SIG_DFL);
}

int main(int argc, char **argv) {
  clang = argv[argc - 1];
  const struct CMUnitTest tests[] = {
      IN_NEW_FOLDER(code_is_made_for_the_actual_device),
      IN_NEW_FOLDER(amd_functions_change_processor_too),
      IN_NEW_FOLDER(maths_gets_the_vendors_library),
      IN_NEW_FOLDER(the_key_is_content_target_and_compiler),
      IN_NEW_FOLDER(a_damaged_entry_is_rebuilt),
      IN_NEW_FOLDER(no_cache_is_needed),
      IN_NEW_FOLDER(only_one_of_many_processes_compiles),
      IN_NEW_FOLDER(failures_quote_the_tools_output),
      IN_NEW_FOLDER(a_missing_tool_names_its_package),
      IN_NEW_FOLDER(the_program_may_reap_or_ignore_its_children),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
