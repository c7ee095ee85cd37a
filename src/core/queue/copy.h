/* The part of copy.c that fill.c also uses, to upload the start of a fill. */
#pragma once
#include "core/queue/internal.h"

/* Puts an upload of pageable memory on a GPU's stream, and reads the bytes during the call. Returns
 * &lt_would_block, having queued nothing, if that cannot be done without waiting. */
lt_status lt_queue_upload_async(struct lt_queue *queue, void *to, const void *bytes, size_t size);
