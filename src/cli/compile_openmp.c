/* Runs clang or flang for OpenMP. The options that never change are in the config files that
 * src/compiler/config holds. */
#include "cli/compile.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "device/protocol.h"
#include "image/image.h"

static void require_tools(const struct openmp_build *build) {
  const char *compiler = build->compiler;
  compile_check(lt_tool_require(compiler, "lib/clang/" LT_LLVM_VERSION "/include/omp.h",
                                "libomp-" LT_LLVM_VERSION "-dev"));
  if (build->request->language == LANGUAGE_FORTRAN)
    compile_check(lt_tool_require(compiler, "include/flang", "libflang-" LT_LLVM_VERSION "-dev"));
  compile_check(lt_tool_require(compiler, "bin/llvm-offload-binary", "llvm-" LT_LLVM_VERSION));
  compile_check(lt_tool_require(compiler, "bin/clang", "clang-" LT_LLVM_VERSION));
  compile_own_file("lighter-passes.so");
  if (build->request->stops_before_link)
    return;
  compile_check(
      lt_tool_require(compiler, "bin/clang-linker-wrapper", "clang-tools-" LT_LLVM_VERSION));
  if (build->targets.amd.count || build->targets.cpu)
    compile_check(lt_tool_require(compiler, "bin/ld.lld", "lld-" LT_LLVM_VERSION));
  if (build->targets.nvidia.count)
    compile_own_file("device/" COMPILE_NVIDIA_TRIPLE "/libompdevice.a");
  if (build->targets.amd.count)
    compile_own_file("device/" COMPILE_AMD_TRIPLE "/libompdevice.a");
  compile_own_file("libomptarget.so");
}

/* Ours comes before the user's, which may lead to LLVM's libomptarget. An LLVM that is not the
 * system's has its libomp where the loader does not look. */
static void add_run_paths(struct openmp_build *build) {
  struct lt_path root = lt_tool_llvm_root(build->compiler);
  WORDS_ADD(&build->command, "-rpath", word_format("%s/lib/lighter", cli_prefix()));
  if (root.text[0] && strcmp(root.text, "/usr") != 0 && !word_starts(root.text, "/usr/lib"))
    WORDS_ADD(&build->command, "-rpath", word_format("%s/lib", root.text));
}

void compile_add_triples(struct openmp_build *build) {
  struct words triples = {0};
  if (build->targets.nvidia.count)
    words_add(&triples, COMPILE_NVIDIA_TRIPLE);
  if (build->targets.amd.count)
    words_add(&triples, COMPILE_AMD_TRIPLE);
  if (build->targets.cpu)
    words_add(&triples, COMPILE_CPU_TRIPLE);
  if (triples.count)
    words_add(&build->command, word_format("-fopenmp-targets=%s", words_join(&triples, ",")));
}

static void add_clang_gpus(struct openmp_build *build, const char *triple,
                           const struct words *gpus) {
  if (gpus->count)
    WORDS_ADD(&build->command, word_format("-Xopenmp-target=%s", triple),
              word_format("--offload-arch=%s", words_join(gpus, ",")));
}

static void choose_ptx_version(struct openmp_build *build) {
  const char *option = NULL;
  for (size_t i = 0; i < build->targets.nvidia.count && !option; i++)
    option = lt_tool_ptx_option(build->targets.nvidia.items[i]);
  if (option)
    WORDS_ADD(&build->command, option, "-Xlinker",
              word_format("--device-compiler=" COMPILE_NVIDIA_TRIPLE "=%s", option));
}

static void add_clang_options(struct openmp_build *build) {
  struct words *command = &build->command;
  WORDS_ADD(command, word_format("--config=%s", compile_own_file("clang.cfg")),
            "--start-no-unused-arguments", "-fopenmp");
  compile_add_triples(build);
  add_clang_gpus(build, COMPILE_NVIDIA_TRIPLE, &build->targets.nvidia);
  add_clang_gpus(build, COMPILE_AMD_TRIPLE, &build->targets.amd);
  choose_ptx_version(build);
  if (build->cuda.root)
    words_add(command, word_format("--cuda-path=%s", build->cuda.root));
  if (build->request->jit)
    words_add(command, "-fopenmp-target-jit");
  words_add(command, "--end-no-unused-arguments");
}

/* The link inlines once, before it has fitted every region's call to the body's types, and NVIDIA's
 * back end not at all. A call that is left can triple a kernel's registers. Running the whole
 * pipeline again would show OpenMP's optimiser its own work, which breaks `lastprivate`. */
#define TIDY "sroa,early-cse<memssa>,instcombine<no-verify-fixpoint>,simplifycfg,gvn"
#define LATE_PASSES \
  "always-inline,function(" TIDY ",loop(loop-deletion)," TIDY ",dse,adce),globalopt,globaldce"

static void inline_again(struct openmp_build *build) {
  const char *level = "-O2"; /* the device linker's default */
  const struct words *passed = &build->request->passed;
  for (size_t i = 0; i < passed->count; i += 1 + compile_option_takes_value(passed->items[i]))
    if (word_starts(passed->items[i], "-O"))
      level = passed->items[i];
  if (!build->targets.nvidia.count || word_is_among(level, " -O -O0 -O1 -Og "))
    return;
  int number = word_is_among(level, " -O2 -Os -Oz ") ? 2 : 3;
  WORDS_ADD(&build->command, "-Xoffload-linker-" COMPILE_NVIDIA_TRIPLE,
            word_format("--lto-newpm-passes=lto<O%d>," LATE_PASSES, number));
}

/* clang links the host's sanitizer library into the CPU device's image too, so there must be only
 * one, shared. It also instruments AMD's code after saying that it will not. */
static void fit_sanitizers(struct openmp_build *build) {
  const char *root = word_format("%s", lt_tool_llvm_root(build->compiler).text);
  WORDS_ADD(&build->command, "--start-no-unused-arguments", "-Xarch_amdgcn", "-fno-sanitize=all",
            "-shared-libsan", "-frtlib-add-rpath");
  if (root[0])
    WORDS_ADD(&build->command, "-rpath",
              word_format("%s/lib/clang/" LT_LLVM_VERSION "/lib/linux", root));
  words_add(&build->command, "--end-no-unused-arguments");
}

void compile_set(struct openmp_build *build, const char *name, const char *value) {
  words_add(&build->settings, word_format("%s=%s", name, value));
}

/* At the link, where ptxas runs, clang 22 drops its options. lib/lighter/cuda puts them back, and
 * fits them to the code. */
static void pass_ptxas_options(struct openmp_build *build) {
  const struct request *request = build->request;
  if (!build->cuda.root || !(build->targets.nvidia.count || request->names_triples ||
                             request->has_object || request->ptxas_options.count))
    return;
  compile_set(build, "LIGHTER_CC_PTXAS", build->cuda.ptxas);
  if (request->ptxas_options.count)
    compile_set(build, "LIGHTER_CC_PTXAS_OPTIONS", words_join(&request->ptxas_options, " "));
  WORDS_ADD(&build->command, "-Xoffload-linker-" COMPILE_NVIDIA_TRIPLE,
            word_format("--cuda-path=%s", compile_own_file("cuda")));
}

/* The objects of a link may hold NVIDIA code that the command does not list. */
static struct cuda_toolkit choose_cuda(const struct openmp_build *build) {
  const struct request *request = build->request;
  if (build->targets.nvidia.count || request->cuda_path)
    return compile_find_cuda(request);
  struct lt_path ptxas;
  if ((request->stops_before_link && !request->names_triples) ||
      lt_tool_find(LT_TOOL_PTXAS, &ptxas))
    return (struct cuda_toolkit){0};
  return compile_cuda_around(word_format("%s", ptxas.text));
}

/* Such programs would build, and then hang or go wrong. */
static void refuse_unfit_targets(const struct openmp_build *build) {
  const struct targets *targets = &build->targets;
  struct lt_target target;
  for (size_t i = 0; i < targets->nvidia.count; i++)
    if (lt_target_parse(targets->nvidia.items[i], &target) && target.processor < LT_GPU_OLDEST_SM)
      exit(cli_fail(CLI_MISUSED, "%s is too old: OpenMP needs sm_%d or newer",
                    targets->nvidia.items[i], LT_GPU_OLDEST_SM));
  const struct words *passed = &build->request->passed;
  for (size_t i = 0; i < targets->amd.count; i++)
    for (size_t at = 0; at < passed->count; at++)
      if (word_starts(targets->amd.items[i], "gfx1") &&
          !strcmp(passed->items[at], "-mwavefrontsize64"))
        exit(cli_fail(CLI_MISUSED, "-mwavefrontsize64: OpenMP on %s needs its usual waves of 32",
                      targets->amd.items[i]));
}

static int run(const struct openmp_build *build) {
  if (build->request->show) {
    if (build->settings.count) {
      fputs("env ", stdout);
      words_print(&build->settings);
      putchar(' ');
    }
    words_print(&build->command);
    putchar('\n');
    return 0;
  }
  for (size_t i = 0; i < build->settings.count; i++)
    putenv((char *)build->settings.items[i]);
  execv(build->compiler, (char *const *)build->command.items);
  return cli_fail(CLI_CANNOT_RUN, "cannot run %s: %s", build->compiler, strerror(errno));
}

int compile_openmp(const struct request *request) {
  bool is_fortran = request->language == LANGUAGE_FORTRAN;
  struct openmp_build build = {.request = request,
                               .compiler =
                                   compile_find_tool(is_fortran ? LT_TOOL_FLANG : LT_TOOL_CLANG)};
  words_add(&build.command, build.compiler);
  if (request->language == LANGUAGE_CXX)
    words_add(&build.command, "--driver-mode=g++");
  if (request->names_triples && request->arch_lists.count)
    return cli_fail(CLI_MISUSED, "give either --offload-arch or -fopenmp-targets, not both: "
                                 "--offload-arch=sm_90,gfx90a,cpu chooses the triples too");
  /* Questions such as --version need no targets. */
  if (request->openmp_off || (!request->has_input && !request->show)) {
    words_add_all(&build.command, request->passed.items);
    return run(&build);
  }
  if (!request->names_triples)
    build.targets = compile_choose_targets(request);
  refuse_unfit_targets(&build);
  require_tools(&build);
  build.cuda = choose_cuda(&build);
  if (is_fortran)
    compile_add_flang_options(&build);
  else
    add_clang_options(&build);
  if (!request->stops_before_link) {
    add_run_paths(&build);
    /* clang asks for each GPU's code in static libraries, but not for the CPU device's. */
    if (build.targets.cpu)
      WORDS_ADD(&build.command, "-Xlinker", "--should-extract=generic");
    compile_prefer_rocm(request, &build.command);
    if (build.cuda.libdevice)
      compile_set(&build, "LIGHTER_CC_LIBDEVICE", build.cuda.libdevice);
    pass_ptxas_options(&build);
    if (!is_fortran)
      inline_again(&build);
  }
  const char *const *word = request->passed.items;
  while (word && *word && strcmp(*word, "--") != 0) /* after which there are only files */
    words_add(&build.command, *word++);
  if (request->sanitizes && !is_fortran)
    fit_sanitizers(&build);
  words_add_all(&build.command, word);
  return run(&build);
}
