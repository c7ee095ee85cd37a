/* Creates markers (see stream.h) and recycles them when their last reference is released. */
#include "backends/hsa/stream.h"

#include <stdlib.h>

static lt_status create_marker(struct lt_hsa_gpu *gpu, struct lt_hsa_marker **out) {
  struct lt_hsa_marker *marker = calloc(1, sizeof *marker);
  if (!marker)
    return &lt_no_host_memory;
  lt_status error = LT_HSA(amd_signal_create, 0, 0, NULL, 0, &marker->signal);
  if (error) {
    free(marker);
    return error;
  }
  marker->gpu = gpu;
  marker->next = gpu->markers;
  while (!atomic_compare_exchange_weak(&gpu->markers, &marker->next, marker)) {
  }
  *out = marker;
  return NULL;
}

lt_status lt_hsa_marker_take(struct lt_hsa_gpu *gpu, struct lt_hsa_marker **out) {
  lt_lock_acquire(&gpu->spares_lock);
  struct lt_hsa_marker *marker = gpu->spare_markers;
  if (marker)
    gpu->spare_markers = marker->next_spare;
  lt_lock_release(&gpu->spares_lock);
  if (!marker)
    LT_TRY(create_marker(gpu, &marker));
  atomic_store_explicit(&marker->references, 1, memory_order_relaxed);
  atomic_store_explicit(&marker->is_awaited_by_peer, false, memory_order_relaxed);
  lt_hsa.signal_silent_store_relaxed(marker->signal, 1);
  *out = marker;
  return NULL;
}

void lt_hsa_marker_release(struct lt_hsa_marker *marker) {
  if (!marker || --marker->references)
    return;
  struct lt_hsa_gpu *gpu = marker->gpu;
  lt_lock_acquire(&gpu->spares_lock);
  marker->next_spare = gpu->spare_markers;
  gpu->spare_markers = marker;
  lt_lock_release(&gpu->spares_lock);
}

void lt_hsa_markers_force_complete(struct lt_hsa_gpu *gpu) {
  for (struct lt_hsa_marker *marker = gpu->markers; marker; marker = marker->next)
    if (marker->is_awaited_by_peer)
      lt_hsa.signal_store_screlease(marker->signal, 0);
}
