/* Passes the launches, copies, fills and allocations of both front ends to the profile, the trace
 * and the check. Each is attributed to the API call that its thread last entered. Any thread may
 * call, with no lock of the diagnostics held. Functions that have no comment implement the hook of
 * the same name in core/diagnostics.h. */
#pragma once
#include "core/diagnostics.h"
#include "diagnostics/common/statistics.h"
#include "diagnostics/common/variables.h"

/* Notes that this thread has entered an API routine. If `call` has no file, its place is taken from
 * the return address `caller`, which may be null. The strings of `call` are not copied, and must
 * last until the routine returns. */
void lt_call_enter(const struct lt_call *call, const void *caller);

/* Returns the counter for launches of the kernel from that place. */
struct lt_counter *lt_kernel_counter(const struct lt_symbol *kernel, const struct lt_place *place);

struct lt_span *lt_call_before_launch(struct lt_queue *queue, const struct lt_symbol *kernel,
                                      const struct lt_launch *launch);
void lt_call_launched(struct lt_span *span, struct lt_queue *queue, const struct lt_symbol *kernel,
                      const struct lt_launch *launch, lt_status outcome);

/* `variable` is the mapped data that a construct copies, or null if an API routine copies. */
struct lt_span *lt_call_before_copy(struct lt_queue *queue, const struct lt_copy *copy,
                                    const struct lt_variable *variable);
struct lt_span *lt_call_before_fill(struct lt_queue *queue, struct lt_device *device, size_t size);

/* The same thread must call this after it has submitted the copy or fill, even if `span`
 * is null. */
void lt_call_after_transfer(struct lt_span *span, lt_status outcome);

void lt_call_allocated(const struct lt_allocation *allocation);
