/* Classifies the compilers' options by name, and rewrites the one that clang's linker wrapper
 * mishandles. */
#include "cli/compile/compiler_options.h"

#include <string.h>

bool option_takes_value(const char *option) {
  return (string_starts_with(option, "-X") && option[2] &&
          !string_starts_with(option, "-Xclang=")) ||
         string_is_one_of(option, " -o -x -B -D -I -J -L -T -U -l -u -z -MF -MJ -MQ -MT -include "
                                  "-imacros -isystem -iquote -idirafter -isysroot -mllvm -mmlir "
                                  "-module-dir -rpath -target --config --param --sysroot ");
}

static bool starts_with_any(const char *arg, const char *const *prefixes) {
  while (*prefixes && !string_starts_with(arg, *prefixes))
    prefixes++;
  return *prefixes;
}

bool option_is_for_host(const char *option) {
  static const char *const prefixes[] = {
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
  return starts_with_any(option, prefixes);
}

/* clang's linker wrapper passes --whole-archive to the CPU device's link too, where the host's
 * objects then clash with the device's. So `-y --no-whole-archive` is added. The wrapper does not
 * know -y, and sees --whole-archive switched off again. The host's linker reads it as a request to
 * trace a symbol that does not exist. */
void option_forward(struct strings *command, const char *arg) {
  if (!string_starts_with(arg, "-Wl,") || !strstr(arg, "-whole-archive")) {
    strings_add(command, arg);
    if (string_is_one_of(arg, " --whole-archive -whole-archive "))
      strings_add(command, "-Wl,-y,--no-whole-archive");
    return;
  }
  for (char *rest = string_format("%s", arg + strlen("-Wl,")), *part;
       (part = strsep(&rest, ","));) {
    strings_add(command, "-Xlinker");
    option_forward(command, part);
  }
}
