/* The steps of a build that differ from one toolchain to another. Each value of enum lt_toolchain
 * has a file in this folder that fills in the table, and a case in toolchain.c. */
#pragma once
#include "cli/compile/kernel_build.h"
#include "cli/compile/openmp_build.h"

/* Any member may be null, except add_link_options and build_kernels. A function exits if a tool is
 * missing. */
struct toolchain {
  /* ---- OpenMP ---- */

  /* Is called for each of the vendor's targets, and exits if the options do not suit
   * that target. */
  void (*check_openmp_target)(const struct request *request, const struct target *target);
  bool openmp_links_with_lld;
  /* The environment variable from which src/compiler/flang/tools reads the architectures. */
  const char *flang_arch_variable;
  /* What clang needs besides a -fsanitize= that is meant for the host. Null-terminated. */
  const char *const *sanitizer_options;

  /* These are called in this order, for every vendor, even one that has no target in the build: the
   * objects of a link may hold code that the command does not name. */
  void (*find_openmp_tools)(const struct openmp_build *build, const struct lt_vendor *vendor);
  void (*add_clang_options)(struct openmp_build *build, const struct lt_vendor *vendor);
  void (*add_flang_link_options)(struct openmp_build *build);
  void (*add_link_options)(struct openmp_build *build,
                           const struct lt_vendor *vendor); /* for both compilers */

  /* ---- --kernels ---- */

  /* Is called first, if the vendor has a target in the build. */
  void (*find_kernel_tools)(const struct kernel_build *build);
  /* Compiles the source for one target, and adds the results to the image. */
  void (*build_kernels)(struct kernel_build *build, const struct target *target);
};

extern const struct toolchain host_toolchain, ptxas_toolchain, lld_toolchain;

/* Never returns null. */
const struct toolchain *toolchain_of(const struct lt_vendor *vendor);
