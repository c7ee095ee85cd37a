/* The check's hooks for the kernel of a `target` region. The construct's thread calls them before
 * and after it submits the kernel, with no lock held, and only with LIGHTER_CHECK. Each waits for
 * the construct's queue. */
#pragma once
#include "diagnostics/common/statistics.h"
#include "mapping/construct.h"

/* Sets `construct->kernel_check`. `key` names the kernel, and must be a counter's own key. With
 * `arguments_by_address`, a kernel on the CPU device takes one array of its arguments' addresses.
 */
void lt_check_launch_begin(struct lt_construct *construct, const struct lt_counter_key *key,
                           struct lt_symbol *kernel, bool arguments_by_address,
                           const struct lt_launch *launch);

/* Frees `construct->kernel_check`, so it must be called even if the launch failed. */
void lt_check_launch_end(struct lt_construct *construct);
