/* Sorts a batch's copies by device address, and moves each run of neighbours with one copy through
 * a buffer on the host. */
#include "mapping/batch.h"

#include <stdlib.h>
#include <string.h>

/* A download reads across a gap of up to this many bytes, rather than start another copy. */
enum { WIDEST_GAP = 256 };

lt_status lt_copy_batch_add(struct lt_copy_batch *batch, struct lt_batched_copy piece) {
  if (batch->count == batch->capacity) {
    size_t capacity = lt_max(256, 2 * batch->capacity);
    struct lt_batched_copy *pieces = realloc(batch->pieces, capacity * sizeof *pieces);
    if (!pieces)
      return &lt_no_host_memory;
    batch->pieces = pieces;
    batch->capacity = capacity;
  }
  piece.order = batch->count;
  batch->pieces[batch->count++] = piece;
  return NULL;
}

void lt_copy_batch_free(struct lt_copy_batch *batch) {
  free(batch->pieces);
  *batch = (struct lt_copy_batch){0};
}

static int by_address(const void *left, const void *right) {
  uintptr_t a = (uintptr_t)((const struct lt_batched_copy *)left)->device;
  uintptr_t b = (uintptr_t)((const struct lt_batched_copy *)right)->device;
  return (a > b) - (a < b);
}

/* Sorted pieces that one copy covers. */
struct run {
  const struct lt_batched_copy *first, *end;
  size_t size;
};

static struct run run_from(const struct lt_copy_batch *batch, const struct lt_batched_copy *first) {
  struct run run = {first, first, 0};
  size_t reach = 0;
  for (; run.end < batch->pieces + batch->count; run.end++) {
    size_t offset = (uintptr_t)run.end->device - (uintptr_t)first->device;
    if (run.end->allocation != first->allocation || offset > reach)
      break;
    run.size = lt_max(run.size, offset + run.end->size);
    reach = lt_max(reach, run.size + (batch->is_upload ? 0 : WIDEST_GAP));
    reach = lt_max(reach, offset + run.end->size + run.end->slack);
  }
  return run;
}

#define EACH_RUN(name, batch)                                           \
  for (struct run name = run_from(batch, (batch)->pieces); (name).size; \
       (name) = run_from(batch, (name).end))

/* Where a piece lies in the buffer that holds all runs, one after another. */
struct place {
  size_t piece, offset;
};

/* Fills `places` in the order in which the pieces were added. Returns the buffer's size. */
static size_t lay_out(const struct lt_copy_batch *batch, struct place *places) {
  size_t total = 0;
  EACH_RUN (run, batch) {
    for (const struct lt_batched_copy *piece = run.first; piece < run.end; piece++)
      places[piece->order] = (struct place){(size_t)(piece - batch->pieces),
                                            total + (size_t)(piece->device - run.first->device)};
    total += run.size;
  }
  return total;
}

static lt_status copy_runs(const struct lt_copy_batch *batch, struct lt_queue *queue,
                           char *buffer) {
  struct lt_device *gpu = lt_queue_device(queue);
  lt_status error = NULL;
  EACH_RUN (run, batch) {
    struct lt_copy up = {run.first->device, gpu, buffer, NULL, run.size};
    struct lt_copy down = {buffer, NULL, run.first->device, gpu, run.size};
    if (!error)
      error = lt_queue_copy(queue, batch->is_upload ? &up : &down);
    buffer += run.size;
  }
  lt_status outcome = lt_queue_sync(queue); /* the buffer is about to be freed */
  return error ? error : outcome;
}

static lt_status move_through(const struct lt_copy_batch *batch, struct lt_queue *queue,
                              const struct place *places, char *buffer) {
  for (size_t i = 0; batch->is_upload && i < batch->count; i++) {
    const struct lt_batched_copy *piece = &batch->pieces[places[i].piece];
    memcpy(buffer + places[i].offset, piece->host ? piece->host : (char *)&piece->value,
           piece->size);
  }
  LT_TRY(copy_runs(batch, queue, buffer));
  for (size_t i = 0; !batch->is_upload && i < batch->count; i++) {
    const struct lt_batched_copy *piece = &batch->pieces[places[i].piece];
    memcpy(piece->host, buffer + places[i].offset, piece->size);
  }
  return NULL;
}

lt_status lt_copy_batch_flush(struct lt_copy_batch *batch, struct lt_queue *queue) {
  if (!batch->count)
    return NULL;
  qsort(batch->pieces, batch->count, sizeof *batch->pieces, by_address);
  struct place *places = calloc(batch->count, sizeof *places);
  char *buffer = places ? calloc(lay_out(batch, places) + 1, 1) : NULL;
  lt_status error = buffer ? move_through(batch, queue, places, buffer) : &lt_no_host_memory;
  free(buffer);
  free(places);
  lt_copy_batch_free(batch);
  return error;
}
