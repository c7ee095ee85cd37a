/* Preprocesses for ccache, which takes two compilations for the same if that gives the same text.
 * clang's -E shows only the host's view, so a new target or an edit under `#ifdef __NVPTX__` would
 * get the old object. */
#include "cli/compile/openmp.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

bool compile_is_ccache_asking(const struct request *request) {
  return request->preprocesses && !request->show && request->language != LANGUAGE_FORTRAN &&
         word_ends(lt_path_above(lt_path("/proc/%d/exe", getppid()).text, 0).text, "/ccache");
}

int compile_preprocess_for_ccache(const struct openmp_build *build) {
  const char *output = build->request->output;
  if (output && strcmp(output, "-") != 0 && !freopen(output, "w", stdout))
    return cli_fail(CLI_FAILED, "cannot write %s: %s", output, strerror(errno));
  printf("#pragma lighter " LIGHTER_VERSION " %s\n", targets_list(&build->targets));

  /* ccache skips even the preprocessor unless a file that it names mentions the time. */
  if (!build->request->arch_lists.count || build->request->triples.count ||
      strstr(words_join(&build->request->arch_lists, ","), "native"))
    printf("# 1 \"%s\"\n", compile_own_file("ccache.h"));

  struct words host = {0}, devices = {0};
  WORDS_ADD(&devices, build->compiler, "--offload-device-only");
  words_add(&host, build->command.items[0]);
  for (const char *const *word = build->command.items + 1; *word; word++) {
    size_t length = compile_option_takes_value(*word) && word[1] ? 2 : 1;
    for (size_t i = 0; i < length && !word_starts(*word, "-o"); i++)
      words_add(&host, word[i]);
    word += length - 1;
  }
  words_add_all(&devices, host.items + 1);
  compile_export_settings(build);
  int status = compile_run_and_wait(&host);
  return status ? status : compile_run_and_wait(&devices);
}
