/* Passes events to an OMPT tool, through the callbacks that it gave libomp. For watch.c. */
#pragma once
#include "omp/tools/events.h"

enum omp_endpoint { OMP_BEGIN = 1, OMP_END, OMP_BEGIN_AND_END };

/* True if a tool is active. Any threads may call, any number of times. */
bool lt_omp_tool_connect(void);

/* These return once the tool has been told, by this thread or another, and set is_known_to_tool. */
void lt_omp_tool_announce_device(struct omp_device *device);
void lt_omp_tool_announce_module(struct omp_module *module);

void lt_omp_tool_retire_device(const struct omp_device *device);
void lt_omp_tool_retire_module(const struct omp_module *module);
void lt_omp_tool_construct(struct omp_construct *construct, enum omp_endpoint endpoint);
void lt_omp_tool_data(struct omp_data_event *event, enum omp_endpoint endpoint);
void lt_omp_tool_launch(struct omp_construct *construct, unsigned teams, uint64_t *operation,
                        enum omp_endpoint endpoint);
