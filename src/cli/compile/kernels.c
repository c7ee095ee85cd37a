/* --kernels: compiles a kernel.h source for each target, and puts the results in one image. */
#include "cli/compile/openmp.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct build {
  const struct request *request;
  const char *clang, *folder;
  struct words package; /* the command that makes the image */
  unsigned compiled;
  lt_status error; /* the first; later steps are left out */
};

static void step(struct build *build, struct words *command, const char *product) {
  WORDS_ADD(command, "-o", product);
  if (build->request->show) {
    words_print(command);
    fputs(" &&\n", stdout);
  } else if (!build->error) {
    build->error = lt_tool_run(command->items, product, NULL, LT_ERR_COMPILE_FAILURE);
  }
}

/* Whether an option of the user's means something to the compiler for `family`. */
static bool applies(const char *option, enum lt_family family) {
  if (word_starts(option, "-mcode-object-version=") ||
      word_is_among(option, " -mcumode -mno-cumode -mwavefrontsize64 -munsafe-fp-atomics "))
    return family == LT_FAMILY_AMD;
  if (word_starts(option, "-l") || word_starts(option, "-L") || word_starts(option, "-Wl,") ||
      word_starts(option, "-fsanitize") || word_is_among(option, " -Xlinker -shared -pthread ") ||
      compile_option_is_for_host(option) ||
      (word_starts(option, "-m") && strcmp(option, "-mllvm") != 0))
    return family == LT_FAMILY_CPU;
  return !word_starts(option, "-o") && strcmp(option, "-c") != 0;
}

static bool was_given(const struct request *request, const char *start) {
  for (size_t i = 0; i < request->passed.count; i++)
    if (word_starts(request->passed.items[i], start))
      return true;
  return false;
}

/* Only one of the compilers lists the headers, and it has to name the image as their target. */
static void name_dependencies(const struct request *request, struct words *command) {
  if (!was_given(request, "-MD") && !was_given(request, "-MMD"))
    return;
  if (!was_given(request, "-MT") && !was_given(request, "-MQ"))
    WORDS_ADD(command, "-MQ", request->output);
  const char *dot = strrchr(request->output, '.');
  size_t stem =
      dot && !strchr(dot, '/') ? (size_t)(dot - request->output) : strlen(request->output);
  if (!was_given(request, "-MF"))
    WORDS_ADD(command, "-MF", word_format("%.*s.d", (int)stem, request->output));
}

/* The user's options come after ours, so that they win. */
static void compile(struct build *build, enum lt_family family, const char *const *options,
                    const char *product) {
  struct words command = {0};
  WORDS_ADD(&command, build->clang, "-O2", "-isystem", word_format("%s/include", cli_prefix()));
  words_add_all(&command, options);
  bool is_first = build->compiled++ == 0;
  if (is_first)
    name_dependencies(build->request, &command);
  for (const char *const *word = build->request->passed.items; *word; word++) {
    bool wanted = applies(*word, family) && (is_first || !word_starts(*word, "-M"));
    if (wanted)
      words_add(&command, *word);
    if (!compile_option_takes_value(*word))
      continue;
    word++;
    if (wanted)
      words_add(&command, *word);
  }
  if (family == LT_FAMILY_CPU)
    words_add(&command, "-Wl,--as-needed,-lm");
  step(build, &command, product);
}

static const char *part(struct build *build, const char *triple, const char *arch,
                        const char *suffix) {
  const char *file = word_format("%s/%s.%s", build->folder, arch, suffix);
  words_add(&build->package, word_format("--image=file=%s,triple=%s,arch=%s", file, triple, arch));
  return file;
}

/* Lighter may have been built without its passes, which only some built-in functions need. */
static void add_passes(struct words *options, const char *vendor_folder) {
  const char *plugin = word_format("%s/lib/lighter/lighter-passes.so", cli_prefix());
  if (!access(plugin, R_OK))
    WORDS_ADD(options, word_format("-fpass-plugin=%s", plugin), "-mllvm",
              word_format("-lighter-standalone=%s", vendor_folder ? vendor_folder : ""));
}

/* The PTX goes in too, for GPUs that are newer than any listed. */
static void build_nvidia(struct build *build, const char *arch, const struct cuda_toolkit *cuda) {
  const char *ptx = part(build, COMPILE_NVIDIA_TRIPLE, arch, "s");
  struct words command = {0};
  WORDS_ADD(&command, "-target", COMPILE_NVIDIA_TRIPLE, word_format("-march=%s", arch),
            word_format("--cuda-path=%s", cuda->root), "-Wno-unknown-cuda-version", "-nogpulib",
            "-nostdlibinc", "-S", lt_tool_ptx_option(arch));
  add_passes(&command, cuda->root);
  compile(build, LT_FAMILY_NVIDIA, command.items, ptx);

  command.count = 0;
  WORDS_ADD(&command, cuda->ptxas, word_format("-arch=%s", arch), ptx);
  words_add_all(&command, build->request->ptxas_options.items);
  step(build, &command, part(build, COMPILE_NVIDIA_TRIPLE, arch, "cubin"));
}

static void build_amd(struct build *build, const char *arch) {
  struct words options = {0};
  WORDS_ADD(&options, "-target", COMPILE_AMD_TRIPLE, word_format("-mcpu=%s", arch), "-nogpulib",
            "-nostdlibinc", "-nostdlib");
  add_passes(&options, compile_rocm_libraries(build->request));
  compile(build, LT_FAMILY_AMD, options.items, part(build, COMPILE_AMD_TRIPLE, arch, "o"));
}

static void build_cpu(struct build *build) {
  compile(build, LT_FAMILY_CPU, (const char *const[]){"-shared", "-fPIC", NULL},
          part(build, COMPILE_CPU_TRIPLE, "generic", "o"));
}

static const char *find_mistake(const struct request *request) {
  if (request->language != LANGUAGE_C)
    return "--kernels builds C, so use `lighter cc`";
  if (!request->has_input || !request->output)
    return "--kernels needs a source and -o FILE, as in --kernels kernel.c -o kernel.image";
  if (request->jit || request->triples.count)
    return "--kernels takes no OpenMP options: choose targets with --offload-arch";
  for (size_t i = 0; i < request->passed.count; i++)
    if (word_is_among(request->passed.items[i], " -S -E -M -MM -fsyntax-only -emit-llvm "))
      return "--kernels always makes an image: leave it out to preprocess or check a source";
  return NULL;
}

int compile_kernels(const struct request *request) {
  if (find_mistake(request))
    return cli_fail(CLI_USAGE_ERROR, "%s", find_mistake(request));
  struct targets targets = compile_choose_targets(request, &(struct targets){0});
  struct build build = {.request = request, .clang = compile_find_tool(LT_TOOL_CLANG)};
  struct cuda_toolkit cuda = {0};
  if (targets.nvidia.count)
    cuda = compile_find_cuda(request);
  if (targets.amd.count)
    compile_check(lt_tool_require(build.clang, "bin/ld.lld", "lld-" LT_LLVM_VERSION));
  compile_check(lt_tool_require(build.clang, "bin/llvm-offload-binary", "llvm-" LT_LLVM_VERSION));
  words_add(&build.package,
            word_format("%s/llvm-offload-binary", lt_path_above(build.clang, 1).text));

  struct lt_path folder = lt_path("%s.parts", request->output);
  const char *folder_command[] = {"mkdir", "-p", folder.text};
  if (request->show) {
    words_print(&(struct words){folder_command, LT_COUNT(folder_command)});
    fputs(" &&\n", stdout);
  } else {
    compile_check(lt_scratch_make(&folder));
  }
  build.folder = folder.text;

  if (targets.cpu)
    build_cpu(&build);
  for (size_t i = 0; i < targets.nvidia.count; i++)
    build_nvidia(&build, targets.nvidia.items[i], &cuda);
  for (size_t i = 0; i < targets.amd.count; i++)
    build_amd(&build, targets.amd.items[i]);
  step(&build, &build.package, request->output);

  if (request->show) {
    words_print(&(struct words){(const char *[]){"rm", "-r", folder.text}, 3});
    putchar('\n');
  } else {
    lt_scratch_remove(folder.text);
  }
  compile_check(build.error);
  return 0;
}
