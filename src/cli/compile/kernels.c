/* Has each target's toolchain compile the source, and packs the results into one image with
 * llvm-offload-binary. */
#include "cli/compile/kernels.h"

#include <stdio.h>

#include "cli/compile/target_choice.h"
#include "cli/compile/toolchains/toolchain.h"
#include "cli/compile/tools.h"

static const char *find_usage_error(const struct request *request) {
  if (request->language != LANGUAGE_C)
    return "--kernels builds C, so use `lighter cc`";
  if (!request->has_input || !request->output)
    return "--kernels needs a source and -o FILE, as in --kernels kernel.c -o kernel.image";
  if (request->jit || request->triples.count)
    return "--kernels takes no OpenMP options: choose targets with --offload-arch";
  for (size_t i = 0; i < request->forwarded.count; i++)
    if (string_is_one_of(request->forwarded.items[i], " -S -E -M -MM -fsyntax-only -emit-llvm "))
      return "--kernels always makes an image: leave it out to preprocess or check a source";
  return NULL;
}

static void require_tools(const struct kernel_build *build, const struct targets *targets) {
  const struct lt_vendor *vendor;
  for (size_t i = 0; (vendor = lt_vendor_at(i)); i++)
    if (targets_have_vendor(targets, vendor) && toolchain_of(vendor)->find_kernel_tools)
      toolchain_of(vendor)->find_kernel_tools(build);
  exit_on_error(lt_tool_require(build->clang, "bin/llvm-offload-binary", "llvm-" LT_LLVM_VERSION));
}

/* The host's code is built first, so its compiler writes any dependency file. */
static void build_parts(struct kernel_build *build, const struct targets *targets) {
  const struct target *end = targets->items + targets->count;
  for (const struct target *target = targets->items; target < end; target++)
    if (target->vendor->is_host)
      toolchain_of(target->vendor)->build_kernels(build, target);
  for (const struct target *target = targets->items; target < end; target++)
    if (!target->vendor->is_host)
      toolchain_of(target->vendor)->build_kernels(build, target);
}

int kernels_compile(const struct request *request) {
  if (find_usage_error(request))
    return cli_fail(CLI_USAGE_ERROR, "%s", find_usage_error(request));
  struct targets targets = targets_choose(request, &(struct targets){0});
  struct kernel_build build = {.request = request, .clang = tools_find(LT_TOOL_CLANG)};
  require_tools(&build, &targets);
  strings_add(&build.packager,
              string_format("%s/llvm-offload-binary", lt_path_above(build.clang, 1).text));

  struct lt_path folder = lt_path("%s.parts", request->output);
  if (request->show) {
    strings_print_quoted(&(struct strings){(const char *[]){"mkdir", "-p", folder.text}, 3});
    fputs(" &&\n", stdout);
  } else {
    exit_on_error(lt_scratch_make(&folder));
  }
  build.folder = folder.text;

  build_parts(&build, &targets);
  kernel_build_run(&build, &build.packager, request->output);

  if (request->show) {
    strings_print_quoted(&(struct strings){(const char *[]){"rm", "-r", folder.text}, 3});
    putchar('\n');
  } else {
    lt_scratch_remove(folder.text);
  }
  exit_on_error(build.error);
  return 0;
}
