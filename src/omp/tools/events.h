/* Passes what happens on to whoever listens: an OMPT tool, the lines that LIBOMPTARGET_INFO asks
 * for, and the diagnostics library. The mapping engine's events come through mapping/events.h, and
 * the rest through the calls here. Any thread may call. A call may run the tool's code, so the
 * caller holds no lock. */
#pragma once
#include "mapping/events.h"
#include "omp/common/construct.h"

/* What an OMPT tool is told of an image on a device. */
struct omp_image_report {
  const struct omp_device *device;
  const struct lt_image *image;
  uint64_t id;
  atomic_bool is_reported;
};

/* Finds out who listens. It is called before a device is first used. */
void lt_omp_events_start(void);

bool lt_omp_has_ompt_tool(void);

/* These are cheap enough to call whether or not anyone listens. Repeating one does nothing. */
void lt_omp_report_device(struct omp_device *device);
void lt_omp_report_device_finalized(struct omp_device *device);
void lt_omp_report_image_loaded(struct omp_image_report *image);
void lt_omp_report_image_unloaded(struct omp_image_report *image);

/* The program is about to be stopped for a failure on the device. */
void lt_omp_report_failure(struct omp_device *device);

/* The rest are called only if lt_map_is_observed(). */

void lt_omp_report_construct_begin(struct omp_construct *construct);
void lt_omp_report_construct_end(struct omp_construct *construct);

/* The first returns an id to pass to the second. The kernel is queued in between. */
uint64_t lt_omp_report_launch_begin(struct omp_construct *construct, struct lt_symbol *kernel,
                                    const struct tgt_kernel_args *args,
                                    const struct lt_launch *launch);
void lt_omp_report_launch_end(struct omp_construct *construct, const struct tgt_kernel_args *args,
                              uint64_t operation);

/* What the diagnostics library provides for OpenMP. */
struct omp_diagnostics {
  void (*construct_begin)(struct omp_construct *construct);
  void (*construct_end)(struct omp_construct *construct);

  /* With `arguments_by_address`, a kernel on the CPU device takes one array of their addresses. */
  void (*launch_begin)(struct lt_construct *construct, struct lt_symbol *kernel,
                       bool arguments_by_address, const struct lt_launch *launch);
  void (*launch_end)(struct lt_construct *construct);

  struct lt_map_events map;
};
