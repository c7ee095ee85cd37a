/* What fills borrow from copies. */
#pragma once
#include "core/queue/internal.h"

/* Puts an upload of pageable memory on a GPU's stream, and reads the bytes during the call. Gives
 * &lt_would_block if that cannot be done without waiting. */
lt_status lt_queue_upload_async(struct lt_queue *queue, void *to, const void *bytes, size_t size);
