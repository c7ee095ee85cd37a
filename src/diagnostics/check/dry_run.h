/* A dry run tells which unmapped pointers a kernel on the CPU device dereferences. */
#pragma once
#include "diagnostics/check/pointers.h"

/* Runs the kernel in a forked child, and sets the `use` of each pointer. If the child cannot be
 * made, or ends early, the pointers that it had not dereferenced are LT_POINTER_USE_UNKNOWN. This
 * blocks for up to five seconds of the kernel's time. It forks, so the caller must hold no lock. */
void lt_kernel_dry_run(const struct lt_construct *construct, struct lt_symbol *kernel,
                       bool arguments_by_address, const struct lt_launch *launch,
                       struct lt_unmapped_pointers *pointers);
