/* Implements staged copies. Each thread of a parallel job borrows a copier, and takes chunks of the
 * copy from a shared counter until none is left. */
#include "core/queue/staging.h"

#include <stdlib.h>
#include <string.h>

#include "base/copy.h"
#include "base/parallel.h"
#include "base/thread.h"
#include "core/memory/pinned_pages.h"
#include "core/queue/queue.h"
#include "core/queue/spare_cores.h"
#include "core/queue/wait.h"

/* A short copy uses smaller chunks, so that it still has several to overlap. */
#define MAX_CHUNK (2 * LT_MIB)
#define MIN_CHUNK (256 * LT_KIB)
#define MIN_SHARE LT_MIB /* of a copy, for which it pays to wake a thread */
enum { MAX_COPIERS = 8, SLOTS = 2 };

/* One thread's stream and pinned buffer. While the GPU transfers one slot of the buffer, the thread
 * fills or empties the other. */
struct lt_copier {
  struct lt_copier *next;
  void *stream;
  void *transferred[SLOTS]; /* an event for each slot */
  void *buffer;
};

struct job {
  struct lt_device *device;
  const struct lt_copy *copy;
  size_t chunk_size;
  atomic_size_t next_offset;
  _Atomic(lt_status) failure;
};

static void destroy_copier(struct lt_device *device, struct lt_copier *copier) {
  const struct lt_stream_ops *ops = device->backend->streams;
  for (int slot = 0; slot < SLOTS; slot++)
    if (copier->transferred[slot])
      ops->event_destroy(device->context, copier->transferred[slot]);
  if (copier->stream)
    ops->destroy(device->context, copier->stream);
  if (copier->buffer)
    device->backend->free(device->context, LT_MEMORY_PINNED, copier->buffer);
  free(copier);
}

static struct lt_copier *create_copier(struct lt_device *device) {
  const struct lt_stream_ops *ops = device->backend->streams;
  struct lt_copier *copier = calloc(1, sizeof *copier);
  if (!copier)
    return NULL;
  if (device->backend->alloc(device->context, LT_MEMORY_PINNED, SLOTS * MAX_CHUNK,
                             &copier->buffer) ||
      ops->create(device->context, &copier->stream) ||
      ops->event_create(device->context, false, &copier->transferred[0]) ||
      ops->event_create(device->context, false, &copier->transferred[1])) {
    destroy_copier(device, copier);
    return NULL;
  }
  return copier;
}

/* A null copier means that creating one failed, so it no longer counts towards the limit. */
static void return_copier(struct lt_staging *staging, struct lt_copier *copier) {
  lt_fork_lock_acquire(&staging->lock);
  if (copier) {
    copier->next = staging->idle;
    staging->idle = copier;
  } else {
    staging->copiers--;
  }
  lt_fork_lock_release(&staging->lock);
}

/* Returns null, without waiting, if all copiers are in use or a new one cannot be created. */
static struct lt_copier *borrow_copier(struct lt_device *device) {
  struct lt_staging *staging = &device->staging;
  lt_fork_lock_acquire(&staging->lock);
  struct lt_copier *copier = staging->idle;
  bool may_create = !copier && staging->copiers < MAX_COPIERS;
  if (copier)
    staging->idle = copier->next;
  staging->copiers += may_create;
  lt_fork_lock_release(&staging->lock);
  if (may_create) {
    copier = create_copier(device);
    if (!copier)
      return_copier(staging, NULL);
  }
  return copier;
}

struct chunk {
  size_t offset, size; /* a size of 0 stands for none */
};

static struct chunk next_chunk(struct job *job) {
  size_t offset = atomic_fetch_add(&job->next_offset, job->chunk_size), total = job->copy->size;
  bool more = offset < total && !atomic_load(&job->failure);
  return (struct chunk){offset, more ? lt_min(job->chunk_size, total - offset) : 0};
}

static char *buffer_of(const struct lt_copier *copier, int slot) {
  return (char *)copier->buffer + slot * MAX_CHUNK;
}

static lt_status begin_chunk(struct job *job, struct lt_copier *copier, int slot,
                             struct chunk chunk) {
  const struct lt_stream_ops *ops = job->device->backend->streams;
  void *context = job->device->context;
  char *to = (char *)job->copy->to + chunk.offset, *buffer = buffer_of(copier, slot);
  const char *from = (const char *)job->copy->from + chunk.offset;
  if (job->copy->to_device) {
    memcpy(buffer, from, chunk.size);
    LT_TRY(ops->copy(context, copier->stream, lt_pinned_alias(job->device, to), context, buffer,
                     NULL, chunk.size));
  } else {
    LT_TRY(ops->copy(context, copier->stream, buffer, NULL, lt_pinned_alias(job->device, from),
                     context, chunk.size));
  }
  return ops->event_record(context, copier->transferred[slot], copier->stream);
}

static lt_status end_chunk(struct job *job, struct lt_copier *copier, int slot,
                           struct chunk chunk) {
  LT_TRY(lt_wait_for_event(job->device, copier->transferred[slot]));
  if (!job->copy->to_device)
    lt_copy_bytes((char *)job->copy->to + chunk.offset, buffer_of(copier, slot), chunk.size);
  return NULL;
}

static lt_status copy_chunks(struct job *job, struct lt_copier *copier) {
  struct chunk previous = {0};
  for (int slot = 0;; slot ^= 1) {
    struct chunk chunk = next_chunk(job);
    if (chunk.size)
      LT_TRY(begin_chunk(job, copier, slot, chunk));
    if (previous.size)
      LT_TRY(end_chunk(job, copier, slot ^ 1, previous));
    if (!chunk.size)
      return NULL;
    previous = chunk;
  }
}

static void worker(void *argument) {
  struct job *job = argument;
  if (atomic_load(&job->next_offset) >= job->copy->size)
    return;
  struct lt_copier *copier = borrow_copier(job->device);
  if (!copier)
    return;
  lt_status error = copy_chunks(job, copier), none = NULL;
  if (error) {
    atomic_compare_exchange_strong(&job->failure, &none, error);
    lt_wait_for_stream(job->device, copier->stream); /* the copier's buffer is about to be reused */
  }
  return_copier(&job->device->staging, copier);
}

bool lt_staging_pays(struct lt_device *device, size_t size) {
  if (size >= LT_STAGING_THRESHOLD)
    return true;
  /* One thread is no faster than the driver, and starting others for the copy would not pay. */
  return size >= 2 * MIN_SHARE && lt_thread_cores() > 1 &&
         atomic_fetch_add(&device->staging.medium_bytes, size) >= LT_STAGING_PAYBACK;
}

lt_status lt_staging_copy(struct lt_device *device, const struct lt_copy *copy, bool *staged) {
  /* More threads pin more buffers, which only a long copy or many copies repay. */
  size_t share = device->staging.medium_bytes >= LT_STAGING_PAYBACK ? MIN_SHARE : SLOTS * MAX_CHUNK;
  size_t width = lt_min(copy->size / share, MAX_COPIERS);
  size_t chunk_size = lt_align_up(copy->size / lt_max(4, SLOTS * width), MIN_CHUNK);
  struct job job = {.device = device,
                    .copy = copy,
                    .chunk_size = lt_max(lt_min(chunk_size, MAX_CHUNK), MIN_CHUNK)};
  if (copy->size < LT_STAGING_THRESHOLD || !lt_spare_cores_run((unsigned)width, worker, &job))
    lt_parallel_run((unsigned)width, worker, &job);
  *staged = job.next_offset != 0;
  return lt_device_wrap_error(device, job.failure);
}
