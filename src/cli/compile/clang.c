/* Builds clang's options for OpenMP offloading. Those that never change are in
 * src/compiler/config/clang.cfg. */
#include "cli/compile/clang.h"

#include "cli/compile/toolchains/toolchain.h"
#include "cli/compile/tools.h"

void clang_add_options(struct openmp_build *build) {
  const struct targets *targets = &build->targets;
  struct strings *command = &build->invocation.command;
  const struct lt_vendor *vendor;
  STRINGS_ADD(command, string_format("--config=%s", tools_installed_file("clang.cfg")),
              "--start-no-unused-arguments", "-fopenmp", targets_triples_option(targets));
  for (size_t i = 0; (vendor = lt_vendor_at(i)); i++)
    if (!vendor->is_host && targets_have_vendor(targets, vendor))
      STRINGS_ADD(command, string_format("-Xopenmp-target=%s", vendor->triple),
                  string_format("--offload-arch=%s", targets_join(targets, vendor)));
  for (size_t i = 0; (vendor = lt_vendor_at(i)); i++)
    if (toolchain_of(vendor)->add_clang_options)
      toolchain_of(vendor)->add_clang_options(build, vendor);
  if (build->request->jit)
    strings_add(command, "-fopenmp-target-jit");
  strings_add(command, "--end-no-unused-arguments");
}

/* clang does not register a hidden `declare target` variable, so maps miss the device's copy, and
 * it refuses a `target update` of such a variable. So clang is told "protected", and a pass hides
 * the symbols. */
static void keep_variables_visible(struct openmp_build *build) {
  if (!build->request->hides_symbols)
    return;
  STRINGS_ADD(&build->invocation.command, "--start-no-unused-arguments", "-fvisibility=protected",
              "--end-no-unused-arguments");
  invocation_setenv(&build->invocation, "LIGHTER_CC_HIDE", "1");
}

/* clang links the host's sanitizer library into the CPU device's image too, so that library must be
 * shared, or the process would have two copies. */
static void adapt_sanitizers(struct openmp_build *build) {
  if (!build->request->sanitizes)
    return;
  const char *root = string_format("%s", lt_tool_llvm_root(build->compiler).text);
  struct strings *command = &build->invocation.command;
  strings_add(command, "--start-no-unused-arguments");
  for (size_t i = 0; lt_vendor_at(i); i++)
    strings_add_all(command, toolchain_of(lt_vendor_at(i))->sanitizer_options);
  STRINGS_ADD(command, "-shared-libsan", "-frtlib-add-rpath");
  if (root[0])
    STRINGS_ADD(command, "-rpath",
                string_format("%s/lib/clang/" LT_LLVM_VERSION "/lib/linux", root));
  strings_add(command, "--end-no-unused-arguments");
}

void clang_add_overrides(struct openmp_build *build) {
  keep_variables_visible(build);
  adapt_sanitizers(build);
}
