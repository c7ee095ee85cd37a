/* The lines that LIBOMPTARGET_INFO asks for. They go to standard error. Any thread may call. */
#pragma once
#include "mapping/events.h"
#include "omp/common/construct.h"

/* The variable's bits, as LLVM numbers them. */
enum {
  OMP_INFO_ARGUMENTS = 0x1,
  OMP_INFO_FOUND = 0x2,
  OMP_INFO_TABLE = 0x4,
  OMP_INFO_CHANGED = 0x8,
  OMP_INFO_LAUNCHES = 0x10,
  OMP_INFO_COPIES = 0x20,
  OMP_INFO_ABSENT = 0x40,
};

void lt_omp_info_items(const struct lt_construct *construct);
void lt_omp_info_copy(const struct lt_data_event *event);
void lt_omp_info_launch(const struct lt_construct *construct, const struct lt_symbol *kernel,
                        const struct lt_launch *launch);

/* Prints the mappings that were found, changed or absent, as `bits` ask. The table's lock
 * is held. */
void lt_omp_info_counts(uint32_t bits, const struct lt_construct *construct);

/* Prints every mapping. It takes the table's lock. */
void lt_omp_info_table(struct omp_device *device);
