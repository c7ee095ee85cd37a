/* What the parts of `lighter cc`, `lighter c++` and `lighter fortran` share. The tool ends as soon
 * as the compiler does, so nothing here is freed, and a mistake ends the tool with a message. */
#pragma once
#include "base/tools.h"
#include "cli/cli.h"
#include "image/image.h"

#define COMPILE_NVIDIA_TRIPLE "nvptx64-nvidia-cuda"
#define COMPILE_AMD_TRIPLE "amdgcn-amd-amdhsa"
#ifdef __aarch64__
#define COMPILE_CPU_TRIPLE "aarch64-unknown-linux-gnu"
#else
#define COMPILE_CPU_TRIPLE "x86_64-pc-linux-gnu"
#endif

/* Starts as {0}. Once it has an item, a null follows the last. */
struct words {
  const char **items;
  size_t count;
};

void words_add(struct words *words, const char *word);
void words_add_all(struct words *words, const char *const *list);
#define WORDS_ADD(words, ...) words_add_all(words, (const char *const[]){__VA_ARGS__, NULL})
const char *words_join(const struct words *words, const char *between);

LT_PRINTF(1, 2) char *word_format(const char *format, ...);
bool word_starts(const char *word, const char *start);
/* `list` has a space before and after each of its words. */
bool word_is_among(const char *word, const char *list);

/* Writes to standard output what a shell reads as these words. */
void words_print(const struct words *words);
/* The words of a response file. False if it cannot be read. */
bool words_read(const char *path, struct words *out);

enum language { LANGUAGE_C, LANGUAGE_CXX, LANGUAGE_FORTRAN };

struct request {
  enum language language;
  struct words passed; /* for the compiler */
  struct words arch_lists, removed_arch_lists, ptxas_options;
  const char *output, *cuda_path, *rocm_path, *rocm_libraries; /* null if not given */
  bool help, show, kernels, jit;
  bool has_input, has_object, stops_before_link, names_triples, openmp_off, sanitizes;
};

/* `argv[0]` is the command's name. */
struct request compile_read_request(int argc, char **argv);
bool compile_option_takes_value(const char *option);
/* clang would give these to the devices' compilers too, which fail on them. */
bool compile_option_is_for_host(const char *option);

/* Names as the compiler takes them, without repeats. */
struct targets {
  struct words nvidia, amd;
  bool cpu;
};

/* Lists the machine's devices if `native` is among them. */
struct targets compile_choose_targets(const struct request *request);

/* Ends the tool if there is an error. */
void compile_check(lt_status error);
const char *compile_find_tool(enum lt_tool tool);
/* The path of a file that is installed under lib/lighter. */
const char *compile_own_file(const char *name);

struct cuda_toolkit {
  const char *root, *ptxas, *libdevice;
};
/* The first ends the tool if a part is missing; the second checks nothing. */
struct cuda_toolkit compile_find_cuda(const struct request *request);
struct cuda_toolkit compile_cuda_around(const char *ptxas);

/* Adds what makes clang or flang link with the ROCm that the user chose, if there is one. */
void compile_prefer_rocm(const struct request *request, struct words *command);

/* An OpenMP compiler's command, while it is put together. */
struct openmp_build {
  const struct request *request;
  const char *compiler;
  struct targets targets;
  struct cuda_toolkit cuda;       /* null if none is needed */
  struct words settings, command; /* a setting is NAME=value */
};

/* Sets an environment variable for the compiler. */
void compile_set(struct openmp_build *build, const char *name, const char *value);
/* Adds the -fopenmp-targets that the build's targets need. */
void compile_add_triples(struct openmp_build *build);
void compile_add_flang_options(struct openmp_build *build);

/* Each returns the exit status. */
int compile_openmp(const struct request *request);
int compile_kernels(const struct request *request);
