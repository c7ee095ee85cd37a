/* Checks for overruns of the memory that the program allocates itself, through either front end.
 * Any thread may call. These functions take the check's lock, may block for a copy, and do nothing
 * without LIGHTER_CHECK. If memory runs out, an allocation goes unchecked. */
#pragma once
#include "core/memory/memory.h"
#include "core/queue/queue.h"
#include "diagnostics/common/statistics.h"
#include "diagnostics/common/variables.h"

/* Writes the guards of a new allocation, for which the core has left room. */
void lt_allocation_track(const struct lt_allocation *about, struct lt_variable origin);

/* Checks the guards of an allocation that is being freed, and drops it from the table. */
void lt_allocation_untrack(const struct lt_allocation *about);

/* Checks the guards of each allocation that a word of `arguments` points into, once the kernel that
 * was just submitted has run. That blocks on a borrowed queue, and otherwise happens later on the
 * queue's thread. `arguments` is read during the call; `kernel` must be a counter's own key. */
void lt_allocations_check_guards(struct lt_queue *queue, const struct lt_counter_key *kernel,
                                 const void *arguments, size_t size);
