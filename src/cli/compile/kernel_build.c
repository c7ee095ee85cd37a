/* Implements the steps of a --kernels build, and decides which of the user's options each target's
 * compiler gets. */
#include "cli/compile/kernel_build.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/tools.h"
#include "cli/compile/compiler_options.h"

void kernel_build_run(struct kernel_build *build, struct strings *command, const char *output) {
  STRINGS_ADD(command, "-o", output);
  if (build->request->show) {
    strings_print_quoted(command);
    fputs(" &&\n", stdout);
  } else if (!build->error) {
    build->error = lt_tool_run(command->items, output, NULL, LT_ERR_COMPILE_FAILURE);
  }
}

const char *kernel_build_add_part(struct kernel_build *build, const struct lt_vendor *vendor,
                                  const char *arch, const char *suffix) {
  const char *file = string_format("%s/%s.%s", build->folder, arch, suffix);
  strings_add(&build->packager,
              string_format("--image=file=%s,triple=%s,arch=%s", file, vendor->triple, arch));
  return file;
}

/* Returns whether one of the user's arguments means something to the vendor's compiler. */
static bool applies(const char *arg, const struct lt_vendor *vendor) {
  if (string_starts_with(arg, "-o") || !strcmp(arg, "-c"))
    return false;
  bool is_for_amdgpu =
      string_starts_with(arg, "-mcode-object-version=") ||
      string_is_one_of(arg, " -mcumode -mno-cumode -mwavefrontsize64 -munsafe-fp-atomics ");
  bool is_for_host = string_starts_with(arg, "-l") || string_starts_with(arg, "-L") ||
                     string_starts_with(arg, "-Wl,") || string_starts_with(arg, "-fsanitize") ||
                     string_is_one_of(arg, " -Xlinker -shared -pthread ") ||
                     option_is_for_host(arg) ||
                     (string_starts_with(arg, "-m") && strcmp(arg, "-mllvm") != 0);
  switch (vendor->toolchain) {
  case LT_TOOLCHAIN_HOST:
    return !is_for_amdgpu;
  case LT_TOOLCHAIN_PTXAS:
    return !is_for_amdgpu && !is_for_host;
  case LT_TOOLCHAIN_LLD:
    return is_for_amdgpu || !is_for_host;
  }
  __builtin_unreachable();
}

static bool was_given(const struct request *request, const char *prefix) {
  for (size_t i = 0; i < request->forwarded.count; i++)
    if (string_starts_with(request->forwarded.items[i], prefix))
      return true;
  return false;
}

/* Makes the dependency file of -MD or -MMD name the image, and not an intermediate file. */
static void add_dependency_options(const struct request *request, struct strings *command) {
  if (!was_given(request, "-MD") && !was_given(request, "-MMD"))
    return;
  if (!was_given(request, "-MT") && !was_given(request, "-MQ"))
    STRINGS_ADD(command, "-MQ", request->output);
  const char *dot = strrchr(request->output, '.');
  size_t stem =
      dot && !strchr(dot, '/') ? (size_t)(dot - request->output) : strlen(request->output);
  if (!was_given(request, "-MF"))
    STRINGS_ADD(command, "-MF", string_format("%.*s.d", (int)stem, request->output));
}

struct strings kernel_build_clang_command(struct kernel_build *build,
                                          const struct lt_vendor *vendor,
                                          const struct strings *options) {
  struct strings command = {0};
  STRINGS_ADD(&command, build->clang, "-O2", "-isystem", string_format("%s/include", cli_prefix()));
  strings_add_all(&command, options->items);
  /* Only the first compilation writes the dependency file. */
  bool is_first = build->compilations++ == 0;
  if (is_first)
    add_dependency_options(build->request, &command);
  for (const char *const *arg = build->request->forwarded.items; *arg; arg++) {
    bool wanted = applies(*arg, vendor) && (is_first || !string_starts_with(*arg, "-M"));
    if (wanted)
      strings_add(&command, *arg);
    if (!option_takes_value(*arg))
      continue;
    arg++;
    if (wanted)
      strings_add(&command, *arg);
  }
  return command;
}

/* Lighter may have been built without its passes, which only some built-in functions need. */
void kernel_build_add_passes(struct strings *options, const char *library_folder) {
  const char *plugin = string_format("%s/lib/lighter/lighter-passes.so", cli_prefix());
  if (!access(plugin, R_OK))
    STRINGS_ADD(options, string_format("-fpass-plugin=%s", plugin), "-mllvm",
                string_format("-lighter-standalone=%s", library_folder ? library_folder : ""));
}
