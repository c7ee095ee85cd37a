#include "core/queue/staging.h"

#include <stdlib.h>
#include <string.h>

#include "base/copy.h"
#include "base/parallel.h"
#include "core/memory/pinned_pages.h"
#include "core/queue/queue.h"
#include "core/queue/wait.h"

#define CHUNK (2 * LT_MIB) /* or less, so that even a short copy has some to overlap */
#define SHORTEST_CHUNK (256 * LT_KIB)
enum { MOST_COPIERS = 8, SLOTS = 2 };

/* What one thread needs. While the link moves one slot, the thread fills or empties the other. */
struct lt_copier {
  struct lt_copier *next;
  void *stream;
  void *moved[SLOTS]; /* events */
  void *buffer;
};

struct job {
  struct lt_device *device;
  const struct lt_copy *copy;
  size_t chunk;
  atomic_size_t next_offset;
  _Atomic(lt_status) failure;
};

static void destroy_copier(struct lt_device *device, struct lt_copier *copier) {
  const struct lt_stream_ops *ops = device->backend->streams;
  for (int slot = 0; slot < SLOTS; slot++)
    if (copier->moved[slot])
      ops->event_destroy(device->context, copier->moved[slot]);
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
  if (device->backend->alloc(device->context, LT_MEMORY_PINNED, SLOTS * CHUNK, &copier->buffer) ||
      ops->create(device->context, &copier->stream) ||
      ops->event_create(device->context, false, &copier->moved[0]) ||
      ops->event_create(device->context, false, &copier->moved[1])) {
    destroy_copier(device, copier);
    return NULL;
  }
  return copier;
}

/* A null copier gives up its place among the device's copiers. */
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

static struct lt_copier *borrow_copier(struct lt_device *device) {
  struct lt_staging *staging = &device->staging;
  lt_fork_lock_acquire(&staging->lock);
  struct lt_copier *copier = staging->idle;
  bool may_create = !copier && staging->copiers < MOST_COPIERS;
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

struct piece {
  size_t offset, size; /* a size of 0 stands for none */
};

static struct piece next_piece(struct job *job) {
  size_t offset = atomic_fetch_add(&job->next_offset, job->chunk), total = job->copy->size;
  bool more = offset < total && !atomic_load(&job->failure);
  return (struct piece){offset, more ? lt_min(job->chunk, total - offset) : 0};
}

static char *buffer_of(const struct lt_copier *copier, int slot) {
  return (char *)copier->buffer + slot * CHUNK;
}

static lt_status begin_piece(struct job *job, struct lt_copier *copier, int slot,
                             struct piece piece) {
  const struct lt_stream_ops *ops = job->device->backend->streams;
  void *context = job->device->context;
  char *to = (char *)job->copy->to + piece.offset, *buffer = buffer_of(copier, slot);
  const char *from = (const char *)job->copy->from + piece.offset;
  if (job->copy->to_device) {
    memcpy(buffer, from, piece.size);
    LT_TRY(ops->copy(context, copier->stream, lt_pinned_alias(job->device, to), context, buffer,
                     NULL, piece.size));
  } else {
    LT_TRY(ops->copy(context, copier->stream, buffer, NULL, lt_pinned_alias(job->device, from),
                     context, piece.size));
  }
  return ops->event_record(context, copier->moved[slot], copier->stream);
}

static lt_status end_piece(struct job *job, struct lt_copier *copier, int slot,
                           struct piece piece) {
  LT_TRY(lt_wait_for_event(job->device, copier->moved[slot]));
  if (!job->copy->to_device)
    lt_copy_bytes((char *)job->copy->to + piece.offset, buffer_of(copier, slot), piece.size);
  return NULL;
}

static lt_status move_pieces(struct job *job, struct lt_copier *copier) {
  struct piece previous = {0};
  for (int slot = 0;; slot ^= 1) {
    struct piece piece = next_piece(job);
    if (piece.size)
      LT_TRY(begin_piece(job, copier, slot, piece));
    if (previous.size)
      LT_TRY(end_piece(job, copier, slot ^ 1, previous));
    if (!piece.size)
      return NULL;
    previous = piece;
  }
}

static void work(void *argument) {
  struct job *job = argument;
  if (atomic_load(&job->next_offset) >= job->copy->size)
    return;
  struct lt_copier *copier = borrow_copier(job->device);
  if (!copier)
    return;
  lt_status error = move_pieces(job, copier), none = NULL;
  if (error) {
    atomic_compare_exchange_strong(&job->failure, &none, error);
    lt_wait_for_stream(job->device, copier->stream); /* its buffers are about to be reused */
  }
  return_copier(&job->device->staging, copier);
}

lt_status lt_staging_copy(struct lt_device *device, const struct lt_copy *copy, bool *staged) {
  size_t chunk = lt_min(lt_align_up(copy->size / 4, SHORTEST_CHUNK), CHUNK);
  struct job job = {.device = device, .copy = copy, .chunk = lt_max(chunk, SHORTEST_CHUNK)};
  lt_parallel_run((unsigned)lt_min(copy->size / (SLOTS * CHUNK), MOST_COPIERS), work, &job);
  *staged = job.next_offset != 0;
  return lt_device_wrap_error(device, job.failure);
}
