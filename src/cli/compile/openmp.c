/* Runs clang or flang for OpenMP. The options that never change are in the config files that
 * src/compiler/config holds. */
#include "cli/compile/openmp.h"

#include <stdlib.h>
#include <string.h>

#include "device/protocol.h"
#include "image/image.h"

static void require_tools(const struct openmp_build *build) {
  const char *compiler = build->compiler;
  compile_require_version(compiler);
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

/* Each goes to the triple that it names, or else to those of -fopenmp-targets. */
static void add_triple_options(struct openmp_build *build, enum lt_family family,
                               const char *triple) {
  const struct request *request = build->request;
  bool is_named = !request->triples.count;
  for (size_t i = 0; i < request->triples.count; i++)
    is_named |= compile_triple_family(request->triples.items[i]) == family;
  if (!targets_have(&build->targets, family))
    return;
  const char *prefix = word_format("-Xopenmp-target=%s", triple);
  for (const char *const *pair = request->triple_options.items; pair && *pair; pair += 2)
    if (pair[0][0] ? compile_triple_family(pair[0]) == family : is_named)
      WORDS_ADD(&build->command, prefix, pair[1]);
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

void compile_set(struct openmp_build *build, const char *name, const char *value) {
  words_add(&build->settings, word_format("%s=%s", name, value));
}

/* At the link, where ptxas runs, clang 22 drops its options. lib/lighter/cuda puts them back, and
 * fits them to the code. */
static void pass_ptxas_options(struct openmp_build *build) {
  const struct request *request = build->request;
  if (!build->cuda.root)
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
  if (!build->inputs.has_nvidia_code || lt_tool_find(LT_TOOL_PTXAS, &ptxas))
    return (struct cuda_toolkit){0};
  return compile_cuda_around(word_format("%s", ptxas.text));
}

/* Such programs would build, and then hang or go wrong. */
static void refuse_unfit_targets(const struct openmp_build *build) {
  const struct targets *targets = &build->targets;
  struct lt_target target;
  for (size_t i = 0; i < targets->nvidia.count; i++)
    if (lt_target_parse(targets->nvidia.items[i], &target) && target.processor < LT_GPU_OLDEST_SM)
      exit(cli_fail(CLI_USAGE_ERROR, "%s is too old: OpenMP needs sm_%d or newer",
                    targets->nvidia.items[i], LT_GPU_OLDEST_SM));
  const struct words *passed = &build->request->passed;
  for (size_t i = 0; i < targets->amd.count; i++)
    for (size_t at = 0; at < passed->count; at++)
      if (word_starts(targets->amd.items[i], "gfx1") &&
          !strcmp(passed->items[at], "-mwavefrontsize64"))
        exit(cli_fail(CLI_USAGE_ERROR,
                      "-mwavefrontsize64: OpenMP on %s needs its usual waves of 32",
                      targets->amd.items[i]));
}

/* lib/lighter/assembly keeps the output of -S fit to be linked. */
static void assemble_device_code(struct openmp_build *build) {
  struct lt_path root = lt_tool_llvm_root(build->compiler);
  if (!root.text[0])
    return;
  words_add(&build->command, word_format("-B%s", compile_own_file("assembly")));
  compile_set(build, "LIGHTER_CC_LLVM_BIN", word_format("%s/bin", root.text));
}

static void refuse_flang_temporaries(const struct request *request) {
  for (size_t i = 0; request->language == LANGUAGE_FORTRAN && i < request->passed.count; i++)
    if (word_starts(request->passed.items[i], "-save-temps") ||
        word_starts(request->passed.items[i], "--save-temps"))
      exit(cli_fail(CLI_USAGE_ERROR, "flang " LT_LLVM_VERSION " cannot build device code with "
                                     "-save-temps: use -E or -S to see those stages"));
}

static void add_link_options(struct openmp_build *build) {
  add_run_paths(build);
  /* clang asks for each GPU's code in static libraries, but not for the CPU device's. */
  if (build->targets.cpu)
    WORDS_ADD(&build->command, "-Xlinker", "--should-extract=generic");
  compile_prefer_rocm(build->request, &build->command);
  if (build->cuda.libdevice)
    compile_set(build, "LIGHTER_CC_LIBDEVICE", build->cuda.libdevice);
  pass_ptxas_options(build);
}

static void add_options(struct openmp_build *build) {
  const struct request *request = build->request;
  if (request->language == LANGUAGE_FORTRAN)
    compile_add_flang_options(build);
  else
    add_clang_options(build);
  add_triple_options(build, LT_FAMILY_NVIDIA, COMPILE_NVIDIA_TRIPLE);
  add_triple_options(build, LT_FAMILY_AMD, COMPILE_AMD_TRIPLE);
  add_triple_options(build, LT_FAMILY_CPU, COMPILE_CPU_TRIPLE);
  if (request->makes_assembly)
    assemble_device_code(build);
  if (!request->stops_before_link)
    add_link_options(build);
  const char *const *word = request->passed.items;
  while (word && *word && strcmp(*word, "--") != 0) /* after which there are only files */
    compile_pass_on(&build->command, *word++);
  if (request->language != LANGUAGE_FORTRAN) {
    compile_keep_variables_visible(build);
    compile_fit_sanitizers(build);
  }
  words_add_all(&build->command, word);
}

int compile_openmp(const struct request *request) {
  bool is_fortran = request->language == LANGUAGE_FORTRAN;
  struct openmp_build build = {.request = request,
                               .compiler =
                                   compile_find_tool(is_fortran ? LT_TOOL_FLANG : LT_TOOL_CLANG)};
  words_add(&build.command, build.compiler);
  if (request->language == LANGUAGE_CXX)
    words_add(&build.command, "--driver-mode=g++");
  /* Questions such as --version need no targets. */
  if (request->openmp_off || (!request->has_input && !request->show)) {
    words_add_all(&build.command, request->passed.items);
    return compile_run(&build, false);
  }
  compile_record_for_cmake();
  compile_refuse_preprocessed(request);
  refuse_flang_temporaries(request);
  build.inputs = compile_read_inputs(request);
  build.targets = compile_choose_targets(request, &build.inputs.targets);
  bool must_check_output = !request->show && compile_check_objects(&build.inputs, &build.targets);
  if (build.inputs.objects)
    compile_warn_if_gpus_forgotten(&build.targets);
  refuse_unfit_targets(&build);
  require_tools(&build);
  build.cuda = choose_cuda(&build);
  add_options(&build);
  if (compile_is_ccache_asking(request))
    return compile_preprocess_for_ccache(&build);
  int status = compile_run(&build, must_check_output);
  if (status || !must_check_output)
    return status;
  return compile_check_members(&build.inputs, &build.targets,
                               request->output ? request->output : "a.out");
}
