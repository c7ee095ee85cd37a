/* OMPT: passes events to a tool, through the callbacks that it registered with libomp. Each
 * function is named after its callback. Only events.c calls them, from any thread and with no lock
 * held. */
#pragma once
#include "omp/tools/events.h"

enum omp_endpoint { OMP_BEGIN = 1, OMP_END, OMP_BEGIN_AND_END };

/* Returns whether a tool is active. Calling it again is harmless. */
bool lt_ompt_connect(void);

/* These return once the tool has been told, by this thread or another, and then set `is_reported`.
 */
void lt_ompt_device_initialize(struct omp_device *device);
void lt_ompt_device_load(struct omp_image_report *image);

void lt_ompt_device_finalize(const struct omp_device *device);
void lt_ompt_device_unload(const struct omp_image_report *image);
void lt_ompt_target(struct omp_construct *construct, enum omp_endpoint endpoint);
void lt_ompt_data_op(struct lt_data_event *event, enum omp_endpoint endpoint);
void lt_ompt_submit(struct omp_construct *construct, unsigned teams, uint64_t *operation,
                    enum omp_endpoint endpoint);
