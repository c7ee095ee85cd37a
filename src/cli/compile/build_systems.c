/* Build systems that configure first and build later, when LIGHTER_OFFLOAD_ARCH may be gone. */
#include "cli/compile/openmp.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/settings.h"

/* In the build folder. It holds the setting's value; the number is the format's version. */
#define RECORD "CMakeFiles/lighter-offload-arch-1"

/* The path of `name` in the working directory or the nearest folder above it, or null. */
static const char *find_above(const char *name) {
  struct lt_path folder = lt_path_above(".", 0);
  for (char *end = strchr(folder.text, '\0'); end; end = strrchr(folder.text, '/')) {
    *end = '\0';
    if (!access(lt_path("%s/%s", folder.text, name).text, F_OK))
      return word_format("%s/%s", folder.text, name);
  }
  return NULL;
}

/* CMake identifies a compiler once, in BUILD/CMakeFiles/VERSION/CompilerIdLANGUAGE. */
void compile_record_for_cmake(void) {
  struct lt_path here = lt_path_above(".", 0), build = lt_path_above(".", 3);
  if (!word_starts(basename(here.text), "CompilerId") ||
      !word_ends(lt_path_above(".", 2).text, "/CMakeFiles"))
    return;
  const char *list = lt_compile_settings().offload_arch;
  struct lt_path record = lt_path("%s/" RECORD, build.text);
  if (!list) {
    if (access(lt_path("%s/CMakeCache.txt", build.text).text, F_OK)) /* configuring afresh */
      unlink(record.text);
    return;
  }
  FILE *file = fopen(record.text, "w");
  if (!file || fprintf(file, "%s\n", list) < 0 || fclose(file))
    exit(cli_fail(CLI_FAILED, "cannot write %s: %s", record.text, strerror(errno)));
}

/* CMake keeps its objects under CMakeFiles, which tells its commands from those typed there. */
const char *compile_recall_for_cmake(const struct request *request) {
  bool is_cmakes = request->output && strstr(request->output, "CMakeFiles/");
  for (size_t i = 0; i < request->files.count; i++)
    is_cmakes |= strstr(request->files.items[i], "CMakeFiles/") != NULL;
  const char *record = is_cmakes ? find_above(RECORD) : NULL;
  struct words names = {0};
  return record && words_read(record, &names) ? words_join(&names, ",") : NULL;
}

void compile_warn_if_gpus_forgotten(const struct targets *targets) {
  if (!targets->origin && !targets->nvidia.count && !targets->amd.count &&
      (find_above("CMakeCache.txt") || find_above("config.status") || find_above("meson-private")))
    cli_fail(0, "note: this has kernels for the CPU device alone. For a GPU, build it again with "
                "LIGHTER_OFFLOAD_ARCH=sm_90 or the like; LIGHTER_OFFLOAD_ARCH=cpu ends this note");
}
