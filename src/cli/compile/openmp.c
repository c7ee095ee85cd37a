/* Builds the command that runs clang or flang for OpenMP: it chooses the targets, checks the inputs
 * and the tools, and adds the options that both compilers take. */
#include "cli/compile/openmp.h"

#include <stdlib.h>
#include <string.h>

#include "cli/compile/build_systems.h"
#include "cli/compile/ccache.h"
#include "cli/compile/clang.h"
#include "cli/compile/compiler_options.h"
#include "cli/compile/flang.h"
#include "cli/compile/target_choice.h"
#include "cli/compile/toolchains/toolchain.h"
#include "cli/compile/tools.h"

/* Programs for such targets would build, and then hang or compute wrong results. */
static void refuse_unsupported_targets(const struct openmp_build *build) {
  for (size_t i = 0; i < build->targets.count; i++) {
    const struct target *target = &build->targets.items[i];
    const struct lt_vendor *vendor = target->vendor;
    struct lt_target oldest = {.family = vendor->family, .processor = vendor->oldest_processor};
    if (target->architecture.processor < oldest.processor)
      exit(cli_fail(CLI_USAGE_ERROR, "%s is too old: OpenMP needs %s or newer", target->name,
                    lt_target_name(&oldest).text));
    if (toolchain_of(vendor)->check_openmp_target)
      toolchain_of(vendor)->check_openmp_target(build->request, target);
  }
}

static void require_link_tools(const struct openmp_build *build) {
  exit_on_error(
      lt_tool_require(build->compiler, "bin/clang-linker-wrapper", "clang-tools-" LT_LLVM_VERSION));
  for (size_t i = 0; i < build->targets.count; i++) {
    const struct lt_vendor *vendor = build->targets.items[i].vendor;
    if (toolchain_of(vendor)->openmp_links_with_lld)
      exit_on_error(lt_tool_require(build->compiler, "bin/ld.lld", "lld-" LT_LLVM_VERSION));
    if (!vendor->is_host)
      tools_installed_file(string_format("device/%s/libompdevice.a", vendor->triple));
  }
  tools_installed_file("libomptarget.so");
}

static void require_tools(const struct openmp_build *build) {
  const char *compiler = build->compiler;
  tools_require_version(compiler);
  exit_on_error(lt_tool_require(compiler, "lib/clang/" LT_LLVM_VERSION "/include/omp.h",
                                "libomp-" LT_LLVM_VERSION "-dev"));
  if (build->request->language == LANGUAGE_FORTRAN)
    exit_on_error(lt_tool_require(compiler, "include/flang", "libflang-" LT_LLVM_VERSION "-dev"));
  exit_on_error(lt_tool_require(compiler, "bin/llvm-offload-binary", "llvm-" LT_LLVM_VERSION));
  exit_on_error(lt_tool_require(compiler, "bin/clang", "clang-" LT_LLVM_VERSION));
  tools_installed_file("lighter-passes.so");
  if (!build->request->stops_before_link)
    require_link_tools(build);
  const struct lt_vendor *vendor;
  for (size_t i = 0; (vendor = lt_vendor_at(i)); i++)
    if (toolchain_of(vendor)->find_openmp_tools)
      toolchain_of(vendor)->find_openmp_tools(build, vendor);
}

/* Lighter's run path comes before the user's, which may lead to LLVM's libomptarget. An LLVM
 * outside /usr needs a run path too, since the loader would not find its libomp. */
static void add_run_paths(struct openmp_build *build) {
  struct lt_path root = lt_tool_llvm_root(build->compiler);
  STRINGS_ADD(&build->invocation.command, "-rpath", string_format("%s/lib/lighter", cli_prefix()));
  if (root.text[0] && strcmp(root.text, "/usr") != 0 && !string_starts_with(root.text, "/usr/lib"))
    STRINGS_ADD(&build->invocation.command, "-rpath", string_format("%s/lib", root.text));
}

/* Adds the user's -Xopenmp-target options for one vendor. An option that names no triple is for
 * those of -fopenmp-targets, or for all if there is no such list. */
static void add_triple_options(struct openmp_build *build, const struct lt_vendor *vendor) {
  const struct request *request = build->request;
  if (!targets_have_vendor(&build->targets, vendor))
    return;
  bool is_listed = !request->triples.count;
  for (size_t i = 0; i < request->triples.count; i++)
    is_listed |= vendor_of_triple(request->triples.items[i]) == vendor;
  const char *prefix = string_format("-Xopenmp-target=%s", vendor->triple);
  for (const char *const *pair = request->triple_options.items; pair && *pair; pair += 2)
    if (pair[0][0] ? vendor_of_triple(pair[0]) == vendor : is_listed)
      STRINGS_ADD(&build->invocation.command, prefix, pair[1]);
}

/* The tools in lib/lighter/assembly keep the device code in the output of -S linkable. */
static void add_assembly_options(struct openmp_build *build) {
  struct lt_path root = lt_tool_llvm_root(build->compiler);
  if (!root.text[0])
    return;
  strings_add(&build->invocation.command, string_format("-B%s", tools_installed_file("assembly")));
  invocation_setenv(&build->invocation, "LIGHTER_CC_LLVM_BIN", string_format("%s/bin", root.text));
}

static void refuse_flang_save_temps(const struct request *request) {
  for (size_t i = 0; request->language == LANGUAGE_FORTRAN && i < request->forwarded.count; i++)
    if (string_starts_with(request->forwarded.items[i], "-save-temps") ||
        string_starts_with(request->forwarded.items[i], "--save-temps"))
      exit(cli_fail(CLI_USAGE_ERROR, "flang " LT_LLVM_VERSION " cannot build device code with "
                                     "-save-temps: use -E or -S to see those stages"));
}

static void add_link_options(struct openmp_build *build) {
  add_run_paths(build);
  for (size_t i = vendor_count(); i-- > 0;)
    toolchain_of(lt_vendor_at(i))->add_link_options(build, lt_vendor_at(i));
}

static void add_options(struct openmp_build *build) {
  const struct request *request = build->request;
  if (request->language == LANGUAGE_FORTRAN)
    flang_add_options(build);
  else
    clang_add_options(build);
  for (size_t i = 0; lt_vendor_at(i); i++)
    add_triple_options(build, lt_vendor_at(i));
  if (request->makes_assembly)
    add_assembly_options(build);
  if (!request->stops_before_link)
    add_link_options(build);
  const char *const *arg = request->forwarded.items;
  while (arg && *arg && strcmp(*arg, "--") != 0) /* only files follow "--" */
    option_forward(&build->invocation.command, *arg++);
  if (request->language != LANGUAGE_FORTRAN)
    clang_add_overrides(build);
  strings_add_all(&build->invocation.command, arg);
}

int openmp_compile(const struct request *request) {
  bool is_fortran = request->language == LANGUAGE_FORTRAN;
  struct openmp_build build = {.request = request,
                               .compiler = tools_find(is_fortran ? LT_TOOL_FLANG : LT_TOOL_CLANG)};
  strings_add(&build.invocation.command, build.compiler);
  if (request->language == LANGUAGE_CXX)
    strings_add(&build.invocation.command, "--driver-mode=g++");
  /* Questions such as --version need no targets. */
  if (request->openmp_off || (!request->has_input && !request->show)) {
    strings_add_all(&build.invocation.command, request->forwarded.items);
    return invocation_run(&build.invocation, request, false);
  }
  build_system_save_targets();
  inputs_refuse_preprocessed(request);
  refuse_flang_save_temps(request);
  build.inputs = inputs_read(request);
  build.targets = targets_choose(request, &build.inputs.targets);
  bool must_check_output = !request->show && inputs_check_objects(&build.inputs, &build.targets);
  if (build.inputs.objects)
    build_system_warn_if_no_gpu(&build.targets);
  refuse_unsupported_targets(&build);
  require_tools(&build);
  add_options(&build);
  if (ccache_is_preprocessing(request))
    return ccache_preprocess(&build);
  int status = invocation_run(&build.invocation, request, must_check_output);
  if (status || !must_check_output)
    return status;
  return inputs_check_members(&build.inputs, &build.targets,
                              request->output ? request->output : "a.out");
}
