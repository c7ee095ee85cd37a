/* Delays the reuse of blocks whose addresses the application has had.
 *
 * It may have given such a block to cuBLAS or to its own kernels, on streams that Lighter does not
 * know, and may free it while that work is pending: cuMemFree and hipFree would wait. So the block
 * returns to its pool only when all work that the GPU had at that time has finished. Asking the
 * driver about that costs more than all the rest of an allocation, so blocks go through in batches.
 *
 * Any thread may call, with no lock held. */
#pragma once
#include "core/memory/pool.h"

/* Takes the block, which Lighter's own queues have finished with. Waits for the GPU only if the
 * block is too large for the pool to keep, if a quarter of the device's memory is in quarantine, or
 * if the backend's `record_all_work` waits. */
void lt_quarantine_add(struct lt_pool *pool, const struct lt_block *block);

/* Returns the blocks whose work has finished to the pool. Does not wait. */
void lt_quarantine_poll(struct lt_pool *pool);

/* Waits for the GPU, which must be open, and returns all blocks to the pool. Returns false if there
 * were none. */
bool lt_quarantine_flush(struct lt_pool *pool);

/* Whether the address is in one of the blocks. */
bool lt_quarantine_holds(struct lt_pool *pool, const void *address);
