/* Runs whole constructs, and decides what a failure means: it stops the program, unless the host
 * can safely do the work instead. These calls block until the device has finished. For `nowait`,
 * the compiler has already put them in a task. */
#pragma once
#include "omp/common/construct.h"
#include "omp/common/exports.h"
#include "omp/common/source.h"
#include "omp/libomp/exit.h"

/* Begins a construct on an open device. The caller then adds the items to `construct->map`, and
 * must call one of the two below, which end it. Their `error` is how adding the items went. */
static inline void lt_omp_construct_init(struct omp_construct *construct,
                                         enum lt_construct_kind kind, bool is_deferred,
                                         const struct tgt_ident *where, struct omp_device *device) {
  construct->where = where;
  construct->caller = lt_omp_caller;
  construct->region = NULL;
  construct->device = device;
  construct->has_launched = false;
  construct->ompt_id = construct->ompt_data = 0;
  lt_construct_init(&construct->map, kind, is_deferred, lt_omp_source(where), &device->map);
  if (is_deferred)
    lt_omp_exit_count_deferred(1);
}

/* Returns TGT_RAN or TGT_RUN_ON_HOST. */
int lt_omp_run_target(struct omp_construct *construct, lt_status error, const void *region,
                      const struct tgt_kernel_args *args);

/* `addresses` is as for lt_construct_move_data. */
void lt_omp_run_data(struct omp_construct *construct, lt_status error, void **addresses);
