/* Small downloads to pageable memory that do not block the caller; see queue_internal.h. */
#include "core/queue/internal.h"

#include <string.h>

#include "base/copy.h"
#include "core/memory/memory.h"
#include "core/memory/pinning.h"

static lt_status add_locked(struct lt_queue *queue, void *to, const void *from, size_t size) {
  struct lt_readbacks *landings = &queue->readbacks;
  struct lt_device *device = queue->device;
  if (landings->count == LT_MAX_READBACKS || size > LT_READBACK_BYTES - landings->used)
    return &lt_would_block;
  /* Straight from the pool: lt_block_alloc may wait for this very queue. */
  if (!landings->buffer.address &&
      lt_pool_alloc(&device->pools[LT_MEMORY_PINNED], LT_READBACK_BYTES, &landings->buffer))
    return &lt_would_block;

  char *slot = landings->buffer.address + landings->used;
  LT_TRY(lt_device_blame(device,
                         queue->ops->copy(device->context, queue->stream, slot, NULL,
                                          lt_pinned_alias(device, from), device->context, size)));
  /* Counted before its ticket exists, so whoever waits for that ticket sees a landing to clear. */
  size_t index = atomic_fetch_add(&landings->count, 1);
  landings->waiting[index] =
      (struct lt_readback){to, slot, size, atomic_fetch_add(&queue->issued, 1) + 1};
  landings->used = lt_align_up(landings->used + size, 64);
  return NULL;
}

lt_status lt_readback_add(struct lt_queue *queue, void *to, const void *from, size_t size) {
  lt_lock_acquire(&queue->readbacks.lock);
  lt_status outcome = add_locked(queue, to, from, size);
  lt_lock_release(&queue->readbacks.lock);
  return outcome;
}

bool lt_readback_overlaps(struct lt_queue *queue, const void *address, size_t size) {
  struct lt_readbacks *landings = &queue->readbacks;
  if (!atomic_load(&landings->count))
    return false;
  bool overlaps = false;
  lt_lock_acquire(&landings->lock);
  for (size_t i = 0, count = landings->count; i < count; i++) {
    uintptr_t to = (uintptr_t)landings->waiting[i].to;
    overlaps |=
        to < (uintptr_t)address + size && (uintptr_t)address < to + landings->waiting[i].size;
  }
  lt_lock_release(&landings->lock);
  return overlaps;
}

void lt_readbacks_complete(struct lt_queue *queue, uint64_t ticket, bool arrived) {
  struct lt_readbacks *landings = &queue->readbacks;
  lt_lock_acquire(&landings->lock);
  size_t count = landings->count, done = 0;
  for (; done < count && landings->waiting[done].ticket <= ticket; done++)
    if (arrived)
      lt_copy_bytes(landings->waiting[done].to, landings->waiting[done].from,
                    landings->waiting[done].size);
  memmove(landings->waiting, landings->waiting + done, (count - done) * sizeof *landings->waiting);
  if (done == count)
    landings->used = 0;
  atomic_store(&landings->count, count - done);
  lt_lock_release(&landings->lock);
}
