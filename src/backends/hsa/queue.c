/* Creates hardware queues, and hands packets to the GPU through them. */
#include "backends/hsa/internal.h"

#include <string.h>

enum { QUEUE_PACKETS = 4096 };

/* Profiling is enabled at once, since the GPU reads that setting only when it maps a queue. */
lt_status lt_hsa_queue_create(struct lt_hsa_gpu *gpu, struct lt_hsa_queue *queue) {
  hsa_queue native;
  LT_TRY(LT_HSA(queue_create, gpu->agent, QUEUE_PACKETS, LT_HSA_QUEUE_TYPE_MULTI,
                lt_hsa_queue_failed, gpu, UINT32_MAX, UINT32_MAX, &native));
  queue->native = native;
  return LT_HSA(amd_profiling_set_profiler_enabled, native, 1);
}

void lt_hsa_queue_publish(struct lt_hsa_queue *queue, uint64_t index,
                          const union lt_hsa_packet *packet) {
  const struct lt_hsa_queue_layout *layout = (const struct lt_hsa_queue_layout *)queue->native;
  /* The header is written last, because the GPU may start the packet as soon as that is valid. */
  char *slot = (char *)layout->packets + (index & (layout->size - 1)) * sizeof *packet;
  uint32_t first;
  memcpy(&first, packet, sizeof first);
  memcpy(slot + sizeof first, (const char *)packet + sizeof first, sizeof *packet - sizeof first);
  atomic_store_explicit((_Atomic uint32_t *)slot, first, memory_order_release);
  lt_hsa.signal_store_screlease(layout->doorbell, (int64_t)index);
}
