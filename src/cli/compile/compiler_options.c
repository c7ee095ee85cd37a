/* Options that are meant for the host's code: hardening, instrumentation and the layout of its
 * objects. clang would give them to the devices' compilers too, which fail on them. */
#include "cli/compile/openmp.h"

#include <string.h>

static bool starts_with_any(const char *word, const char *const *starts) {
  while (*starts && !word_starts(word, *starts))
    starts++;
  return *starts;
}

bool compile_option_is_for_host(const char *option) {
  static const char *const starts[] = {
      /* Hardening */
      "-fcf-protection", "-fzero-call-used-regs", "-fsplit-stack", "-fsanitize=safe-stack",
      "-fsanitize=shadow-call-stack", "-fsanitize=cfi", "-fsanitize=kcfi", "-fsanitize-cfi-",
      /* Instrumentation, and the profiles that it makes */
      "--coverage", "-coverage", "-ftest-coverage", "-fprofile-", "-fcs-profile-generate",
      "-fcoverage-", "-fmemory-profile", "-fsanitize-coverage", "-fsanitize=fuzzer", "-fxray-",
      "-fpatchable-function-entry",
      /* Layout and debug information */
      "-fbasic-block-", "-fsplit-machine-functions", "-fpartition-static-data-sections",
      "-fwhole-program-vtables", "-fvirtual-function-elimination", "-gsplit-dwarf", "-gz",
      /* Libraries */
      "-fveclib=", NULL};
  return starts_with_any(option, starts);
}

/* clang's linker wrapper gives --whole-archive to the CPU device's link too, where the host's
 * objects then clash with the device's. It does not know -y, so it sees the option undone at once,
 * while the host's linker only traces a symbol that does not exist. */
void compile_pass_on(struct words *command, const char *word) {
  if (!word_starts(word, "-Wl,") || !strstr(word, "-whole-archive")) {
    words_add(command, word);
    if (word_is_among(word, " --whole-archive -whole-archive "))
      words_add(command, "-Wl,-y,--no-whole-archive");
    return;
  }
  for (char *rest = word_format("%s", word + strlen("-Wl,")), *part; (part = strsep(&rest, ","));) {
    words_add(command, "-Xlinker");
    compile_pass_on(command, part);
  }
}

/* clang does not register a hidden `declare target` variable, so that maps miss the device's copy,
 * and it refuses to update one. So clang is told "protected", and a pass hides the symbols. */
void compile_keep_variables_visible(struct openmp_build *build) {
  if (!build->request->hides_symbols)
    return;
  WORDS_ADD(&build->command, "--start-no-unused-arguments", "-fvisibility=protected",
            "--end-no-unused-arguments");
  compile_set(build, "LIGHTER_CC_HIDE", "1");
}

/* clang links the host's sanitizer library into the CPU device's image too, so there must be only
 * one, shared. It also instruments AMD's code after saying that it will not. */
void compile_fit_sanitizers(struct openmp_build *build) {
  if (!build->request->sanitizes)
    return;
  const char *root = word_format("%s", lt_tool_llvm_root(build->compiler).text);
  WORDS_ADD(&build->command, "--start-no-unused-arguments", "-Xarch_amdgcn", "-fno-sanitize=all",
            "-Wno-option-ignored", "-shared-libsan", "-frtlib-add-rpath");
  if (root[0])
    WORDS_ADD(&build->command, "-rpath",
              word_format("%s/lib/clang/" LT_LLVM_VERSION "/lib/linux", root));
  words_add(&build->command, "--end-no-unused-arguments");
}
