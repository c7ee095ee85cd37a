/* The toolchain for NVIDIA's GPUs: clang writes PTX, and ptxas from the CUDA toolkit
 * assembles it. */
#include <stdlib.h>
#include <unistd.h>

#include "cli/compile/toolchains/toolchain.h"
#include "cli/compile/tools.h"

struct cuda_toolkit {
  const char *root, *ptxas, *libdevice;
};

/* Set by find_openmp_tools or find_kernel_tools. It stays null if the build needs no toolkit. */
static struct cuda_toolkit cuda;

static bool has_file(const char *root, const char *part) {
  return !access(lt_path("%s/%s", root, part).text, F_OK);
}

static struct cuda_toolkit toolkit_at(const char *root, const char *ptxas) {
  return (struct cuda_toolkit){root, ptxas,
                               string_format("%s/nvvm/libdevice/libdevice.10.bc", root)};
}

static struct cuda_toolkit toolkit_of_ptxas(const char *ptxas) {
  const char *root = string_format("%s", lt_path_above(ptxas, 2).text);
  /* Debian's package keeps its programs apart from the rest. */
  if (!has_file(root, "nvvm") && has_file(root, "lib/cuda/nvvm"))
    root = string_format("%s/lib/cuda", root);
  return toolkit_at(root, ptxas);
}

/* Exits if the toolkit lacks ptxas or libdevice. */
static struct cuda_toolkit require_toolkit(const struct request *request) {
  const char *root = request->cuda_path;
  struct cuda_toolkit found = root ? toolkit_at(root, string_format("%s/bin/ptxas", root))
                                   : toolkit_of_ptxas(tools_find(LT_TOOL_PTXAS));
  const char *missing = access(found.ptxas, X_OK)       ? found.ptxas
                        : access(found.libdevice, R_OK) ? found.libdevice
                                                        : NULL;
  if (missing)
    exit(cli_fail(CLI_NOT_FOUND,
                  "there is no %s: code for NVIDIA needs the CUDA toolkit (NVIDIA's package "
                  "cuda-toolkit, or Debian's nvidia-cuda-toolkit)",
                  missing));
  return found;
}

/* If only the link's objects have code for the vendor, a toolkit is used but not required. */
static void find_openmp_tools(const struct openmp_build *build, const struct lt_vendor *vendor) {
  struct lt_path ptxas;
  if (targets_have_vendor(&build->targets, vendor) || build->request->cuda_path)
    cuda = require_toolkit(build->request);
  else if (targets_have_vendor(&build->inputs.all_targets, vendor) &&
           !lt_tool_find(LT_TOOL_PTXAS, &ptxas))
    cuda = toolkit_of_ptxas(string_format("%s", ptxas.text));
}

static void add_clang_options(struct openmp_build *build, const struct lt_vendor *vendor) {
  struct strings names = targets_names(&build->targets, vendor);
  struct strings *command = &build->invocation.command;
  const char *ptx_version = NULL;
  for (size_t i = 0; i < names.count && !ptx_version; i++)
    ptx_version = lt_tool_ptx_option(names.items[i]);
  if (ptx_version)
    STRINGS_ADD(command, ptx_version, "-Xlinker",
                string_format("--device-compiler=%s=%s", vendor->triple, ptx_version));
  if (cuda.root)
    strings_add(command, string_format("--cuda-path=%s", cuda.root));
}

static void add_flang_link_options(struct openmp_build *build) {
  if (cuda.root)
    STRINGS_ADD(&build->invocation.command, "-Xlinker", string_format("--cuda-path=%s", cuda.root));
}

/* ptxas runs at the link, where clang 22 drops its options. So the link is pointed at the ptxas in
 * lib/lighter/cuda, which restores the options, adapts them to the code and runs the real one. */
static void add_link_options(struct openmp_build *build, const struct lt_vendor *vendor) {
  const struct strings *options = &build->request->ptxas_options;
  struct invocation *invocation = &build->invocation;
  if (!cuda.root)
    return;
  invocation_setenv(invocation, "LIGHTER_CC_LIBDEVICE", cuda.libdevice);
  invocation_setenv(invocation, "LIGHTER_CC_PTXAS", cuda.ptxas);
  if (options->count)
    invocation_setenv(invocation, "LIGHTER_CC_PTXAS_OPTIONS", strings_join(options, " "));
  STRINGS_ADD(&invocation->command, string_format("-Xoffload-linker-%s", vendor->triple),
              string_format("--cuda-path=%s", tools_installed_file("cuda")));
}

static void find_kernel_tools(const struct kernel_build *build) {
  cuda = require_toolkit(build->request);
}

/* The image gets the PTX as well as the cubin, for GPUs that are newer than any target. */
static void build_kernels(struct kernel_build *build, const struct target *target) {
  const struct lt_vendor *vendor = target->vendor;
  const char *ptx = kernel_build_add_part(build, vendor, target->name, "s");
  struct strings options = {0};
  STRINGS_ADD(&options, "-target", vendor->triple, string_format("-march=%s", target->name),
              string_format("--cuda-path=%s", cuda.root), "-Wno-unknown-cuda-version", "-nogpulib",
              "-nostdlibinc", "-S", lt_tool_ptx_option(target->name));
  kernel_build_add_passes(&options, cuda.root);
  struct strings compile = kernel_build_clang_command(build, vendor, &options);
  kernel_build_run(build, &compile, ptx);

  struct strings assemble = {0};
  STRINGS_ADD(&assemble, cuda.ptxas, string_format("-arch=%s", target->name), ptx);
  strings_add_all(&assemble, build->request->ptxas_options.items);
  kernel_build_run(build, &assemble,
                   kernel_build_add_part(build, vendor, target->name, vendor->image_suffix));
}

const struct toolchain ptxas_toolchain = {
    .flang_arch_variable = "LIGHTER_CC_NVIDIA",
    .find_openmp_tools = find_openmp_tools,
    .add_clang_options = add_clang_options,
    .add_flang_link_options = add_flang_link_options,
    .add_link_options = add_link_options,
    .find_kernel_tools = find_kernel_tools,
    .build_kernels = build_kernels,
};
