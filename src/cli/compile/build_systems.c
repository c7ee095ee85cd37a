/* Recognises the build folders of CMake, Autoconf and Meson by their files, and keeps
 * LIGHTER_OFFLOAD_ARCH in a file for CMake. */
#include "cli/compile/build_systems.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/files.h"
#include "base/settings.h"
#include "cli/compile/response_file.h"

/* The file in the build folder that holds the setting's value. The number is the format's version.
 */
#define SAVED_TARGETS "CMakeFiles/lighter-offload-arch-1"

/* Returns the path of `name` in the working directory or the nearest folder above it, or null. */
static const char *find_above(const char *name) {
  struct lt_path folder = lt_path_above(".", 0);
  for (char *end = strchr(folder.text, '\0'); end; end = strrchr(folder.text, '/')) {
    *end = '\0';
    if (!access(lt_path("%s/%s", folder.text, name).text, F_OK))
      return string_format("%s/%s", folder.text, name);
  }
  return NULL;
}

/* CMake identifies a compiler once, in BUILD/CMakeFiles/VERSION/CompilerIdLANGUAGE. */
void build_system_save_targets(void) {
  struct lt_path here = lt_path_above(".", 0), build = lt_path_above(".", 3);
  if (!string_starts_with(basename(here.text), "CompilerId") ||
      !string_ends_with(lt_path_above(".", 2).text, "/CMakeFiles"))
    return;
  const char *list = lt_compile_settings().offload_arch;
  struct lt_path saved = lt_path("%s/" SAVED_TARGETS, build.text);
  if (!list) {
    if (access(lt_path("%s/CMakeCache.txt", build.text).text, F_OK)) /* configuring afresh */
      unlink(saved.text);
    return;
  }
  FILE *file = fopen(saved.text, "w");
  if (!file || fprintf(file, "%s\n", list) < 0 || fclose(file))
    exit(cli_fail(CLI_FAILED, "cannot write %s: %s", saved.text, strerror(errno)));
}

/* CMake keeps its objects under CMakeFiles, which tells its commands apart from those that a user
 * types in the build folder. */
const char *build_system_load_targets(const struct request *request) {
  bool is_from_cmake = request->output && strstr(request->output, "CMakeFiles/");
  for (size_t i = 0; i < request->files.count; i++)
    is_from_cmake |= strstr(request->files.items[i], "CMakeFiles/") != NULL;
  const char *saved = is_from_cmake ? find_above(SAVED_TARGETS) : NULL;
  struct strings names = {0};
  return saved && response_file_read(saved, &names) ? strings_join(&names, ",") : NULL;
}

void build_system_warn_if_no_gpu(const struct targets *targets) {
  if (!targets->origin && !targets_have_gpu(targets) &&
      (find_above("CMakeCache.txt") || find_above("config.status") || find_above("meson-private")))
    cli_fail(0, "note: this has kernels for the CPU device alone. For a GPU, build it again with "
                "LIGHTER_OFFLOAD_ARCH=sm_90 or the like; LIGHTER_OFFLOAD_ARCH=cpu ends this note");
}
