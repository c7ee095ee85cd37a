/* The toolchain for the CPU device, whose image is a shared library that clang links. */
#include "cli/compile/toolchains/toolchain.h"

/* The architecture that clang's offloading tools give to code for the CPU. */
#define ARCH "generic"

/* clang asks for each GPU's code in static libraries, but not for the CPU device's. */
static void add_link_options(struct openmp_build *build, const struct lt_vendor *vendor) {
  if (targets_have_vendor(&build->targets, vendor))
    STRINGS_ADD(&build->invocation.command, "-Xlinker", "--should-extract=" ARCH);
}

static void build_kernels(struct kernel_build *build, const struct target *target) {
  struct strings options = {0};
  STRINGS_ADD(&options, "-shared", "-fPIC");
  struct strings command = kernel_build_clang_command(build, target->vendor, &options);
  strings_add(&command, "-Wl,--as-needed,-lm");
  kernel_build_run(build, &command, kernel_build_add_part(build, target->vendor, ARCH, "o"));
}

const struct toolchain host_toolchain = {
    .openmp_links_with_lld = true,
    .add_link_options = add_link_options,
    .build_kernels = build_kernels,
};
