/* The toolchain for AMD's GPUs: clang writes an object, and ld.lld links it into a code object. The
 * maths library comes from ROCm. */
#include <stdlib.h>
#include <unistd.h>

#include "base/settings.h"
#include "base/trust.h"
#include "cli/compile/toolchains/toolchain.h"
#include "cli/compile/tools.h"

/* Returns the folder of bitcode libraries in the ROCm that the user chose, or null. */
static const char *find_rocm_libraries(const struct request *request) {
  const char *root = request->rocm_path ? request->rocm_path
                                        : lt_trust_folder("ROCM_PATH", lt_settings()->rocm_path);
  const char *folder = request->rocm_libraries;
  if (!folder && root)
    folder = string_format("%s/amdgcn/bitcode", root);
  /* Only the options are checked, since ROCM_PATH may name a ROCm that has the runtime alone. */
  if ((request->rocm_libraries || request->rocm_path) &&
      access(lt_path("%s/ocml.bc", folder).text, F_OK))
    exit(cli_fail(CLI_NOT_FOUND, "there is no %s/ocml.bc, which the package rocm-device-libs has",
                  folder));
  return folder;
}

static void check_openmp_target(const struct request *request, const struct target *target) {
  if (string_starts_with(target->name, "gfx1") &&
      strings_contain(&request->forwarded, "-mwavefrontsize64"))
    exit(cli_fail(CLI_USAGE_ERROR, "-mwavefrontsize64: OpenMP on %s needs its usual waves of 32",
                  target->name));
}

static void add_link_options(struct openmp_build *build, const struct lt_vendor *vendor) {
  const char *folder = find_rocm_libraries(build->request);
  /* A folder that is given this way is searched before those in link.cfg. */
  if (folder)
    STRINGS_ADD(&build->invocation.command, "-Xlinker",
                string_format("--device-compiler=%s=-L%s", vendor->triple, folder));
}

static void find_kernel_tools(const struct kernel_build *build) {
  exit_on_error(lt_tool_require(build->clang, "bin/ld.lld", "lld-" LT_LLVM_VERSION));
}

static void build_kernels(struct kernel_build *build, const struct target *target) {
  const struct lt_vendor *vendor = target->vendor;
  struct strings options = {0};
  STRINGS_ADD(&options, "-target", vendor->triple, string_format("-mcpu=%s", target->name),
              "-nogpulib", "-nostdlibinc", "-nostdlib");
  kernel_build_add_passes(&options, find_rocm_libraries(build->request));
  struct strings command = kernel_build_clang_command(build, vendor, &options);
  kernel_build_run(build, &command, kernel_build_add_part(build, vendor, target->name, "o"));
}

/* clang instruments AMD's code even after warning that it will not. */
static const char *const sanitizer_options[] = {"-Xarch_amdgcn", "-fno-sanitize=all",
                                                "-Wno-option-ignored", NULL};

const struct toolchain lld_toolchain = {
    .check_openmp_target = check_openmp_target,
    .openmp_links_with_lld = true,
    .flang_arch_variable = "LIGHTER_CC_AMD",
    .sanitizer_options = sanitizer_options,
    .add_link_options = add_link_options,
    .find_kernel_tools = find_kernel_tools,
    .build_kernels = build_kernels,
};
