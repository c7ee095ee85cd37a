/* Preprocesses for ccache, which treats two compilations as the same if -E prints the same text.
 * clang's -E shows only the host's view, so a new target or an edit under `#ifdef __NVPTX__` would
 * get the old object. */
#pragma once
#include "cli/compile/openmp_build.h"

/* Returns whether the command is a -E whose parent process is ccache. */
bool ccache_is_preprocessing(const struct request *request);

/* Takes the place of invocation_run for such a command, and returns the exit status. */
int ccache_preprocess(const struct openmp_build *build);
