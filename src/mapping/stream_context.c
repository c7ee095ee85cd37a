#include "mapping/stream_context.h"

#include <stdlib.h>

#include "base/copy.h"
#include "core/memory/memory.h"
#include "omp/libomp/exit.h"

#define LARGEST_KEPT_WORKSPACE (4 * LT_MIB)

/* Threads are dealt over a device's berths, so that each mostly finds the lane that it left. */
static _Atomic(struct omp_lane *) *own_berth(struct omp_device *device) {
  static atomic_uint threads;
  static LT_THREAD_LOCAL unsigned number;
  if (LT_UNLIKELY(!number)) {
    number = atomic_fetch_add(&threads, 1) + 1;
    lt_omp_ending_note_thread();
  }
  return &device->berths[number % OMP_BERTHS].lane;
}

/* Taking another thread's keeps the lanes as few as the constructs that run at once. */
static struct omp_lane *take_any_idle(struct omp_device *device) {
  lt_fork_lock_acquire(&device->lanes_lock);
  struct omp_lane *lane = device->spare_lanes;
  if (lane)
    device->spare_lanes = lane->next;
  lt_fork_lock_release(&device->lanes_lock);
  for (size_t i = 0; !lane && i < OMP_BERTHS; i++)
    if (atomic_load_explicit(&device->berths[i].lane, memory_order_relaxed))
      lane = atomic_exchange(&device->berths[i].lane, NULL);
  return lane;
}

lt_status lt_omp_lane_borrow(struct omp_device *device, struct omp_lane **out) {
  struct omp_lane *lane = atomic_exchange(own_berth(device), NULL);
  if (LT_UNLIKELY(!lane))
    lane = take_any_idle(device);
  if (!lane) {
    lane = calloc(1, sizeof *lane);
    if (!lane)
      return &lt_no_host_memory;
    lane->core = device->core;
    lt_status error = lt_queue_borrow(device->core, &lane->queue);
    if (error) {
      free(lane);
      return error;
    }
  }
  *out = lane;
  return NULL;
}

static void drop(struct omp_lane *lane, struct lt_block *block) {
  if (block->address)
    lt_block_free(lane->core, LT_MEMORY_DEVICE, block);
  *block = (struct lt_block){0};
}

void lt_omp_lane_return(struct omp_device *device, struct omp_lane *lane) {
  lane->used = lane->small_copies = 0;
  if (LT_UNLIKELY(lane->batch.pieces)) /* the construct failed */
    lt_omp_batch_free(&lane->batch);
  lane->unsent = lane->wanted = (struct lt_range){0};
  if (lane->workspace.size > LARGEST_KEPT_WORKSPACE)
    drop(lane, &lane->workspace);
  lane = atomic_exchange(own_berth(device), lane);
  if (LT_LIKELY(!lane))
    return;
  lt_fork_lock_acquire(&device->lanes_lock);
  lane->next = device->spare_lanes;
  device->spare_lanes = lane;
  lt_fork_lock_release(&device->lanes_lock);
}

void lt_omp_lane_prepare(struct omp_lane *lane) {
  if (lane->mirror.address || lt_device_is_cpu(lane->core))
    return;
  if (lt_block_alloc(lane->core, LT_MEMORY_DEVICE, OMP_SCRATCH_BYTES, &lane->scratch) ||
      lt_block_alloc(lane->core, LT_MEMORY_PINNED, OMP_SCRATCH_BYTES, &lane->mirror))
    drop(lane, &lane->scratch);
}

char *lt_omp_lane_take(struct omp_lane *lane, size_t size) {
  if (lt_omp_lane_cost(size) > lt_omp_lane_room(lane))
    return NULL;
  size_t alignment = 16;
  while (alignment < lt_min(size, LT_ALIGNMENT))
    alignment *= 2;
  size_t offset = lt_align_up(lane->used, alignment);
  lane->used = offset + size;
  return lane->scratch.address + offset;
}

lt_status lt_omp_lane_workspace(struct omp_lane *lane, size_t size, char **out) {
  if (size > lane->workspace.size) {
    drop(lane, &lane->workspace);
    LT_TRY(lt_block_alloc(lane->core, LT_MEMORY_DEVICE, size, &lane->workspace));
  }
  *out = lane->workspace.address;
  return NULL;
}

/* At least `used` for an address outside scratch memory. */
static size_t offset_of(const struct omp_lane *lane, const char *address) {
  return (uintptr_t)address - (uintptr_t)lane->scratch.address;
}

static void widen(struct lt_range *range, size_t offset, size_t size) {
  range->begin = range->end ? lt_min(range->begin, offset) : offset;
  range->end = lt_max(range->end, offset + size);
}

lt_status lt_omp_lane_upload(struct omp_lane *lane, char *to, const void *from, size_t size,
                             bool transient) {
  size_t offset = offset_of(lane, to);
  if (offset < lane->used) {
    lt_copy_bytes(lane->mirror.address + offset, from, size);
    widen(&lane->unsent, offset, size);
    return NULL;
  }
  if (transient)
    return lt_queue_write(lane->queue, to, from, size);
  return lt_queue_copy(lane->queue, &(struct lt_copy){to, lane->core, from, NULL, size});
}

lt_status lt_omp_lane_download(struct omp_lane *lane, void *to, const char *from, size_t size) {
  size_t offset = offset_of(lane, from);
  if (offset >= lane->used)
    return lt_queue_copy(lane->queue, &(struct lt_copy){to, NULL, from, lane->core, size});
  lt_copy_bytes(to, lane->mirror.address + offset, size);
  return NULL;
}

lt_status lt_omp_lane_send(struct omp_lane *lane) {
  size_t at = lane->unsent.begin, size = lane->unsent.end - at;
  if (!size)
    return NULL;
  return lt_queue_copy(lane->queue, &(struct lt_copy){lane->scratch.address + at, lane->core,
                                                      lane->mirror.address + at, NULL, size});
}

void lt_omp_lane_want(struct omp_lane *lane, const char *address, size_t size) {
  if (offset_of(lane, address) < lane->used)
    widen(&lane->wanted, offset_of(lane, address), size);
}

lt_status lt_omp_lane_fetch(struct omp_lane *lane) {
  size_t at = lane->wanted.begin, size = lane->wanted.end - at;
  if (!size)
    return NULL;
  return lt_queue_copy(lane->queue,
                       &(struct lt_copy){lane->mirror.address + at, NULL,
                                         lane->scratch.address + at, lane->core, size});
}
