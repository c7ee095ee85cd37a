/* A stream context: the queue that one construct works with, and memory that is kept from one
 * construct to the next. It belongs to one thread between acquiring and releasing.
 *
 * On a GPU each copy costs microseconds, however small it is. So whatever lasts only as long as one
 * kernel goes into the context's scratch memory, which has a pinned mirror on the host. Uploads and
 * downloads touch the mirror, and one transfer each way moves them all. Anything else that is
 * queued to write scratch memory before the kernel would be overwritten from the mirror. */
#pragma once
#include "mapping/batch.h"
#include "mapping/device.h"

enum { LT_SCRATCH_BYTES = 64 << 10 };

struct lt_stream_context {
  struct lt_stream_context *next;
  struct lt_device *device;
  struct lt_queue *queue; /* a borrowed one, so its calls may block */

  struct lt_block scratch, mirror;
  size_t used;
  struct lt_range unsent, requested; /* offsets into both; empty if `end` is 0 */

  struct lt_block workspace;

  size_t small_copies; /* how many this construct has asked for */
  struct lt_copy_batch batch;
};

/* Takes an idle context of the device, or makes one. It never waits for another thread to release
 * one, so a thread may hold several. After a failure nothing is held. */
lt_status lt_stream_context_acquire(struct lt_map_device *device, struct lt_stream_context **out);

/* Keeps the context for the next construct, and with that frees all its scratch memory. The caller
 * has synchronised its queue, unless the device has been abandoned. */
void lt_stream_context_release(struct lt_map_device *device, struct lt_stream_context *context);

/* Allocates the scratch memory, if the device is a GPU and has room. Otherwise there is none. */
void lt_stream_context_prepare_scratch(struct lt_stream_context *context);

static inline size_t lt_stream_context_scratch_room(const struct lt_stream_context *context) {
  return context->mirror.address ? LT_SCRATCH_BYTES - context->used : 0;
}

/* The most room that an allocation of this size takes. */
static inline size_t lt_stream_context_scratch_cost(size_t size) { return size + LT_ALIGNMENT; }

/* Returns scratch memory, aligned as a pool's block of that size is, or null if there is
 * no room. */
char *lt_stream_context_alloc_scratch(struct lt_stream_context *context, size_t size);

/* Returns uninitialised device memory for the next kernel alone. Each call, even one that fails,
 * takes back what the last one returned. */
lt_status lt_stream_context_workspace(struct lt_stream_context *context, size_t size, char **out);

/* Queues a copy, or for scratch memory writes the mirror. With `transient`, the host's bytes need
 * to last only for the call; otherwise until the queue has been synchronised. */
lt_status lt_stream_context_upload(struct lt_stream_context *context, char *to, const void *from,
                                   size_t size, bool transient);

/* Queues one transfer of all that was uploaded to scratch memory. */
lt_status lt_stream_context_send_scratch(struct lt_stream_context *context);

/* To download from scratch memory, request each range, fetch them all with one transfer, and
 * synchronise the queue. A request for other memory is ignored. */
void lt_stream_context_request(struct lt_stream_context *context, const char *address, size_t size);
lt_status lt_stream_context_fetch_scratch(struct lt_stream_context *context);

/* Queues a copy, or for scratch memory reads what was fetched into the mirror. */
lt_status lt_stream_context_download(struct lt_stream_context *context, void *to, const char *from,
                                     size_t size);
