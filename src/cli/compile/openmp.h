/* What the parts of `lighter cc`, `lighter c++` and `lighter fortran` share. The tool ends as soon
 * as the compiler does, so nothing here is freed, and a mistake ends the tool with a message. */
#pragma once
#include "base/tools.h"
#include "cli/common/util.h"
#include "image/image.h"

#define COMPILE_NVIDIA_TRIPLE "nvptx64-nvidia-cuda"
#define COMPILE_AMD_TRIPLE "amdgcn-amd-amdhsa"
#ifdef __aarch64__
#define COMPILE_CPU_TRIPLE "aarch64-unknown-linux-gnu"
#else
#define COMPILE_CPU_TRIPLE "x86_64-pc-linux-gnu"
#endif

/* Holds on to what malloc or a relative returned until the tool ends, which it does at once if that
 * is null. */
__attribute__((returns_nonnull)) void *compile_keep(void *memory);

/* Starts as {0}. Once it has an item, a null follows the last. */
struct words {
  const char **items;
  size_t count;
};

void words_add(struct words *words, const char *word);
void words_add_all(struct words *words, const char *const *list);
#define WORDS_ADD(words, ...) words_add_all(words, (const char *const[]){__VA_ARGS__, NULL})
/* Adds the items of a list that has commas, semicolons or white space between them. */
void words_add_list(struct words *words, const char *list);
bool words_have(const struct words *words, const char *word);
const char *words_join(const struct words *words, const char *between);

LT_PRINTF(1, 2) char *word_format(const char *format, ...);
bool word_starts(const char *word, const char *start);
bool word_ends(const char *word, const char *end);
/* `list` has a space before and after each of its words. */
bool word_is_among(const char *word, const char *list);

/* Writes to standard output what a shell reads as these words. */
void words_print(const struct words *words);
/* The words of a response file. False if it cannot be read. */
bool words_read(const char *path, struct words *out);

enum language { LANGUAGE_C, LANGUAGE_CXX, LANGUAGE_FORTRAN };

struct request {
  enum language language;
  struct words passed; /* for the compiler, with the contents of response files */
  struct words arch_lists, removed_arch_lists, triples, ptxas_options;
  struct words triple_options; /* pairs from -Xopenmp-target: a triple or "", and an option */
  struct words files, preprocessed, libraries, library_folders;
  const char *output, *cuda_path, *rocm_path, *rocm_libraries; /* null if not given */
  bool help, show, kernels, jit;
  bool has_input, has_source, has_triples, prefers_archives;
  bool stops_before_link, preprocesses, makes_assembly;
  bool openmp_off, sanitizes, hides_symbols;
};

/* `argv[0]` is the command's name, and a null ends `argv`. */
struct request compile_read_request(char **argv);
bool compile_option_takes_value(const char *option);
bool compile_option_is_for_host(const char *option);

/* Names as the compiler takes them, without repeats. */
struct targets {
  struct words nvidia, amd;
  bool cpu;
  const char *origin; /* the option or setting that named them; null if nothing did */
};

void targets_add(struct targets *targets, const struct lt_target *target);
bool targets_have(const struct targets *targets, enum lt_family family);
/* As --offload-arch takes them: one by one, or as "sm_90,cpu". */
struct words targets_names(const struct targets *targets);
const char *targets_list(const struct targets *targets);

enum lt_family compile_triple_family(const char *triple);

/* If nothing names the targets, they are `linked`, or this machine's devices if that is empty. */
struct targets compile_choose_targets(const struct request *request, const struct targets *linked);

/* While CMake identifies the compiler, the first saves LIGHTER_OFFLOAD_ARCH in the build folder.
 * The second gives it back for that build's commands, or null. */
void compile_record_for_cmake(void);
const char *compile_recall_for_cmake(const struct request *request);
/* Says so if a configured build links kernels for no GPU, and nobody asked for that. */
void compile_warn_if_gpus_forgotten(const struct targets *targets);

/* The device code in a link's objects and static libraries. */
struct link_inputs {
  struct linked_object *objects;     /* those with kernels */
  const struct linked_object *model; /* the first of them, and outside an archive if possible */
  struct targets targets;            /* the model's, or else those of the first object */
  bool has_nvidia_code;
};

/* Empty unless the command links. */
struct link_inputs compile_read_inputs(const struct request *request);
/* Ends the tool if an object lacks a target's kernels. True if an archive's member does: then
 * compile_check_members has to see whether the link took it, and gives the exit status. */
bool compile_check_objects(const struct link_inputs *inputs, const struct targets *targets);
int compile_check_members(const struct link_inputs *inputs, const struct targets *targets,
                          const char *output);
/* Ends the tool if it is given the output of -E with a target region in it. */
void compile_refuse_preprocessed(const struct request *request);

/* Ends the tool if there is an error. */
void compile_check(lt_status error);
const char *compile_find_tool(enum lt_tool tool);
/* Ends the tool if the compiler says that it is of another LLVM. */
void compile_require_version(const char *compiler);
/* The path of a file that is installed under lib/lighter. */
const char *compile_own_file(const char *name);

struct cuda_toolkit {
  const char *root, *ptxas, *libdevice;
};
/* The first ends the tool if a part is missing; the second checks nothing. */
struct cuda_toolkit compile_find_cuda(const struct request *request);
struct cuda_toolkit compile_cuda_around(const char *ptxas);

/* The folder of bitcode in the ROCm that the user chose, or null. */
const char *compile_rocm_libraries(const struct request *request);
/* Adds what makes clang or flang link with that, if there is one. */
void compile_prefer_rocm(const struct request *request, struct words *command);

/* An OpenMP compiler's command, while it is put together. */
struct openmp_build {
  const struct request *request;
  const char *compiler;
  struct targets targets;
  struct link_inputs inputs;
  struct cuda_toolkit cuda;       /* null if none is needed */
  struct words settings, command; /* a setting is NAME=value */
};

/* Sets an environment variable for the compiler. */
void compile_set(struct openmp_build *build, const char *name, const char *value);
/* Adds the -fopenmp-targets that the build's targets need. */
void compile_add_triples(struct openmp_build *build);
void compile_add_flang_options(struct openmp_build *build);
/* Adds one of the user's words to an OpenMP compiler's command. */
void compile_pass_on(struct words *command, const char *word);
/* These two override the user's options, so they come after them. */
void compile_keep_variables_visible(struct openmp_build *build);
void compile_fit_sanitizers(struct openmp_build *build);

/* Shows the command, or runs it, and gives the exit status. Unless it `must_return`, the compiler
 * may take the tool's place. */
int compile_run(const struct openmp_build *build, bool must_return);
/* The parts of that. */
void compile_export_settings(const struct openmp_build *build);
int compile_run_and_wait(const struct words *command);

bool compile_is_ccache_asking(const struct request *request);
/* Takes the place of compile_run then. */
int compile_preprocess_for_ccache(const struct openmp_build *build);

/* Each returns the exit status. */
int compile_openmp(const struct request *request);
int compile_kernels(const struct request *request);
