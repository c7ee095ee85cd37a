/* Runs whole constructs. These calls return when the device has finished: for `nowait`, the
 * compiler has already put them in a task. A failure stops the program, unless the host can safely
 * do the work instead. */
#pragma once
#include "mapping/construct.h"

/* `number` is the device's, as the compiler passes it. Gives TGT_RAN or TGT_RUN_ON_HOST. */
int lt_omp_run_target(const struct tgt_ident *where, int64_t number, const void *region,
                      const struct tgt_kernel_args *args);

void lt_omp_run_data(enum omp_construct_kind kind, bool is_deferred, const struct tgt_ident *where,
                     int64_t number, const struct tgt_maps *maps);
