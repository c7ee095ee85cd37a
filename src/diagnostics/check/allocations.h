/* Guards what the program allocates itself. These take the check's lock, and do nothing without
 * LIGHTER_CHECK. */
#pragma once
#include "diagnostics/check/buffers.h"

void lt_allocation_watch(const struct lt_allocation *about, struct lt_mention origin);
void lt_allocation_forget(const struct lt_allocation *about);

/* Once the kernel just submitted has run, inspects the allocations that `words` point into. */
void lt_allocations_inspect(struct lt_queue *queue, const struct lt_subject *kernel,
                            const void *words, size_t size);
