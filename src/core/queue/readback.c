/* Implements pending readbacks: small downloads to pageable memory that pass through a pinned
 * buffer, so that the caller does not block. internal.h describes them. */
#include "core/queue/internal.h"

#include <string.h>

#include "base/copy.h"
#include "core/memory/pinned_pages.h"

/* An upload keeps its part of the buffer through a pending readback of no bytes. */
static lt_status add_locked(struct lt_queue *queue, void *to, const void *from, size_t size,
                            bool is_upload) {
  struct lt_readbacks *readbacks = &queue->readbacks;
  struct lt_device *device = queue->device;
  if (readbacks->count == LT_MAX_READBACKS || size > LT_READBACK_BYTES - readbacks->used)
    return &lt_would_block;
  /* This uses the pool directly, because lt_block_alloc may wait for this very queue. */
  if (!readbacks->buffer.address &&
      lt_pool_alloc(&device->pools[LT_MEMORY_PINNED], LT_READBACK_BYTES, &readbacks->buffer))
    return &lt_would_block;

  char *slot = readbacks->buffer.address + readbacks->used;
  void *context = device->context;
  LT_TRY(lt_device_wrap_error(
      device, is_upload ? queue->ops->copy(context, queue->stream, lt_pinned_alias(device, to),
                                           context, memcpy(slot, from, size), NULL, size)
                        : queue->ops->copy(context, queue->stream, slot, NULL,
                                           lt_pinned_alias(device, from), context, size)));
  /* The count rises before the sequence number exists, so a thread that waits for that number is
   * sure to see a readback to complete. */
  size_t index = atomic_fetch_add(&readbacks->count, 1);
  readbacks->pending[index] = (struct lt_readback){
      is_upload ? slot : to, slot, is_upload ? 0 : size, atomic_fetch_add(&queue->issued, 1) + 1};
  readbacks->used = lt_align_up(readbacks->used + size, 64);
  return NULL;
}

static lt_status add(struct lt_queue *queue, void *to, const void *from, size_t size,
                     bool is_upload) {
  lt_lock_acquire(&queue->readbacks.lock);
  lt_status outcome = add_locked(queue, to, from, size, is_upload);
  lt_lock_release(&queue->readbacks.lock);
  return outcome;
}

lt_status lt_readback_add(struct lt_queue *queue, void *to, const void *from, size_t size) {
  return add(queue, to, from, size, false);
}

lt_status lt_readback_buffer_upload(struct lt_queue *queue, void *to, const void *bytes,
                                    size_t size) {
  return add(queue, to, bytes, size, true);
}

bool lt_readback_overlaps(struct lt_queue *queue, const void *address, size_t size) {
  struct lt_readbacks *readbacks = &queue->readbacks;
  if (!atomic_load(&readbacks->count))
    return false;
  bool overlaps = false;
  lt_lock_acquire(&readbacks->lock);
  for (size_t i = 0, count = readbacks->count; i < count; i++) {
    uintptr_t to = (uintptr_t)readbacks->pending[i].to;
    overlaps |=
        to < (uintptr_t)address + size && (uintptr_t)address < to + readbacks->pending[i].size;
  }
  lt_lock_release(&readbacks->lock);
  return overlaps;
}

void lt_readbacks_complete(struct lt_queue *queue, uint64_t sequence, bool succeeded) {
  struct lt_readbacks *readbacks = &queue->readbacks;
  lt_lock_acquire(&readbacks->lock);
  size_t count = readbacks->count, done = 0;
  for (; done < count && readbacks->pending[done].sequence <= sequence; done++)
    if (succeeded)
      lt_copy_bytes(readbacks->pending[done].to, readbacks->pending[done].from,
                    readbacks->pending[done].size);
  memmove(readbacks->pending, readbacks->pending + done,
          (count - done) * sizeof *readbacks->pending);
  if (done == count)
    readbacks->used = 0;
  atomic_store(&readbacks->count, count - done);
  lt_lock_release(&readbacks->lock);
}
