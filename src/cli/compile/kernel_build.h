/* The steps from which each toolchain builds its part of a --kernels image. Under --show a step
 * prints its command. Otherwise it runs the command and waits, unless an earlier step
 * has failed. */
#pragma once
#include "base/error.h"
#include "cli/compile/request.h"
#include "cli/compile/targets.h"

struct kernel_build {
  const struct request *request;
  const char *clang;
  const char *folder;      /* for the intermediate files */
  struct strings packager; /* the command that puts the parts into one image */
  unsigned compilations;   /* how many times the source has been compiled */
  lt_status error;         /* of the first step that failed */
};

/* Appends `-o output` to the command, and runs it as a step. */
void kernel_build_run(struct kernel_build *build, struct strings *command, const char *output);

/* Adds a part to the image, and returns the path of the file that a step must write for it. */
const char *kernel_build_add_part(struct kernel_build *build, const struct lt_vendor *vendor,
                                  const char *arch, const char *suffix);

/* Returns a clang command that compiles the source. It has `options`, and then the user's
 * arguments, so that the user's take precedence. Those that suit only another kind of target are
 * left out. */
struct strings kernel_build_clang_command(struct kernel_build *build,
                                          const struct lt_vendor *vendor,
                                          const struct strings *options);

/* Adds the options that load Lighter's passes. `library_folder` is where the passes find the
 * vendor's maths library, or null. */
void kernel_build_add_passes(struct strings *options, const char *library_folder);
