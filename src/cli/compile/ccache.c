/* Gives ccache all that an object depends on: the targets, and the preprocessed source for the host
 * and then for each device. */
#include "cli/compile/ccache.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/compile/compiler_options.h"
#include "cli/compile/tools.h"

/* Without /proc, the only sign is the variable that ccache sets for the programs that it runs. */
static bool parent_is_ccache(void) {
  struct lt_path parent = lt_path_above(lt_path("/proc/%d/exe", getppid()).text, 0);
  return parent.text[0] ? string_ends_with(parent.text, "/ccache")
                        : getenv("CCACHE_DISABLE") != NULL;
}

bool ccache_is_preprocessing(const struct request *request) {
  return request->preprocesses && !request->show && request->language != LANGUAGE_FORTRAN &&
         parent_is_ccache();
}

int ccache_preprocess(const struct openmp_build *build) {
  const char *output = build->request->output;
  if (output && strcmp(output, "-") != 0 && !freopen(output, "w", stdout))
    return cli_fail(CLI_FAILED, "cannot write %s: %s", output, strerror(errno));
  printf("#pragma lighter " LIGHTER_VERSION " %s\n", targets_join(&build->targets, NULL));

  /* Here the command line alone does not decide the targets. ccache would skip even the
   * preprocessor next time, unless the output names a header that mentions the time, as this one
   * does. */
  if (!build->request->arch_lists.count || build->request->triples.count ||
      strstr(strings_join(&build->request->arch_lists, ","), "native"))
    printf("# 1 \"%s\"\n", tools_installed_file("ccache.h"));

  struct strings host = {0}, devices = {0};
  STRINGS_ADD(&devices, build->compiler, "--offload-device-only");
  strings_add(&host, build->invocation.command.items[0]);
  for (const char *const *arg = build->invocation.command.items + 1; *arg; arg++) {
    size_t length = option_takes_value(*arg) && arg[1] ? 2 : 1;
    for (size_t i = 0; i < length && !string_starts_with(*arg, "-o"); i++)
      strings_add(&host, arg[i]);
    arg += length - 1;
  }
  strings_add_all(&devices, host.items + 1);
  invocation_export_environment(&build->invocation);
  int status = command_run(&host);
  return status ? status : command_run(&devices);
}
