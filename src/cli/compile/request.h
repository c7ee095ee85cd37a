/* The parsed command line of `lighter cc`, `lighter c++` or `lighter fortran`. */
#pragma once
#include "cli/compile/strings.h"

enum language { LANGUAGE_C, LANGUAGE_CXX, LANGUAGE_FORTRAN };

struct request {
  enum language language;

  /* The arguments for the compiler, with response files expanded. */
  struct strings forwarded;

  /* These come from options that are taken out of `forwarded`. */
  bool help, show, kernels, jit;
  struct strings arch_lists;         /* of --offload-arch and its other spellings, not yet split */
  struct strings removed_arch_lists; /* of --no-offload-arch, not yet split */
  struct strings triples;            /* of -fopenmp-targets */
  bool has_triples;                  /* -fopenmp-targets appears, even with an empty list */
  struct strings triple_options;     /* pairs from -Xopenmp-target: a triple or "", and an option */
  struct strings ptxas_options;      /* of -Xcuda-ptxas */
  const char *cuda_path, *rocm_path, *rocm_libraries; /* null if not given */

  /* These describe the arguments that stay in `forwarded`. */
  struct strings files;                      /* every input file */
  struct strings preprocessed;               /* the input files that are output of -E */
  struct strings libraries, library_folders; /* of -l and -L */
  const char *output;                        /* of -o, or null */
  bool has_input;                            /* a file or a library */
  bool has_source;                           /* a file that is not an object or a library */
  bool prefers_archives;                     /* -static or -Bstatic */
  bool stops_before_link;                    /* -c, -S, -E and the like */
  bool preprocesses;                         /* -E */
  bool makes_assembly;                       /* -S */
  bool openmp_off;                           /* -fno-openmp */
  bool sanitizes;                            /* -fsanitize= */
  bool hides_symbols;                        /* -fvisibility=hidden or internal */
};

/* `argv` is null-terminated, and argv[0] is the command's name. The result points into
 * its strings. */
struct request request_parse(char **argv);
