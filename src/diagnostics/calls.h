/* What the observers of the two front ends share: the call that a thread is in, and its work. */
#pragma once
#include "core/diagnostics.h"
#include "diagnostics/check/findings.h"

/* The place comes from `call`, or if that has no file from `caller`, which may be null. */
void lt_call_enter(const struct lt_call *call, const void *caller);

struct lt_readable_symbol {
  const char *name;             /* interned */
  const struct lt_place *place; /* a target region's function and line; or null */
};
struct lt_readable_symbol lt_read_symbol(const char *symbol);

struct lt_tally *lt_kernel_tally(const struct lt_symbol *kernel, const struct lt_place *place);

/* These go round a copy. `mention` is null for that of a routine, rather than of a mapping. */
struct lt_span *lt_copy_begin(struct lt_queue *queue, const struct lt_copy *copy,
                              const struct lt_mention *mention);
void lt_copy_end(struct lt_span *span, lt_status outcome);

/* As in struct lt_diagnostics. */
struct lt_span *lt_call_before_launch(struct lt_queue *queue, const struct lt_symbol *kernel,
                                      const struct lt_launch *launch);
void lt_call_launched(struct lt_span *span, struct lt_queue *queue, const struct lt_symbol *kernel,
                      const struct lt_launch *launch, lt_status outcome);
struct lt_span *lt_call_before_fill(struct lt_queue *queue, struct lt_device *device, size_t size);
void lt_call_allocated(const struct lt_allocation *allocation);

extern const struct omp_diagnostics lt_openmp_observer;
