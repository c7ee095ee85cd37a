/* Finds the faults that the runtime reports to no handler: a failed copy, and a memory fault that
 * is not the process's first. Threads that are waiting for a GPU run these checks now and then. */
#include "backends/hsa/stream.h"

/* The previous packet has finished, so the queue has room and the signal can be reused. */
static lt_status send_empty_packet(struct lt_hsa_gpu *gpu) {
  struct lt_hsa_queue *queue = &gpu->probe.queue;
  if (!queue->native)
    LT_TRY(lt_hsa_queue_create(gpu, queue));
  if (!gpu->probe.signal.handle)
    LT_TRY(
        LT_HSA(amd_signal_create, 0, 0, NULL, LT_HSA_AMD_SIGNAL_AMD_GPU_ONLY, &gpu->probe.signal));
  lt_hsa.signal_silent_store_relaxed(gpu->probe.signal, 1);
  union lt_hsa_packet packet = {
      .barrier = {.header = LT_HSA_PACKET_TYPE_BARRIER_AND | LT_HSA_IN_ORDER,
                  .completion = gpu->probe.signal}};
  lt_hsa_queue_publish(queue, lt_hsa.queue_add_write_index_relaxed(queue->native, 1), &packet);
  return NULL;
}

/* Sends empty barrier packets on a queue of its own. No kernel on another queue can hold those up,
 * however long it runs, but a memory fault stops all of the process's queues on the GPU. */
static void check_queues_advance(struct lt_hsa_gpu *gpu) {
  enum { INTERVAL_MS = 100, TIMEOUT_MS = 5000 };
  static const struct lt_error stopped = {
      .code = LT_ERR_BACKEND_FAILURE,
      .text = "the GPU has stopped, probably at a memory fault (AMD's runtime describes only a "
              "process's first)",
      .is_bad_access = true};
  uint64_t waited_ms = (lt_clock_now() - gpu->probe.sent) / 1000000;
  if (lt_hsa_is_pending(gpu->probe.signal.handle)) {
    if (waited_ms > TIMEOUT_MS)
      lt_hsa_record_fault(gpu, &stopped);
  } else if (waited_ms > INTERVAL_MS && !lt_hsa_failure(gpu) && !send_empty_packet(gpu)) {
    gpu->probe.sent = lt_clock_now();
  }
}

/* A copy that failed leaves its signal negative, and the steps behind it waiting for a zero. */
static void check_copies(struct lt_hsa_gpu *gpu) {
  for (const struct lt_hsa_marker *marker = gpu->markers; marker; marker = marker->next)
    if (lt_hsa.signal_load_scacquire(marker->signal) < 0)
      lt_hsa_record_fault(gpu, lt_fail(LT_ERR_BACKEND_FAILURE, "a copy failed"));
}

void lt_hsa_probe_for_faults(struct lt_hsa_gpu *gpu) {
  enum { INTERVAL_NS = 10 * 1000 * 1000 };
  uint64_t now = lt_clock_now();
  if (now < gpu->probe.due || lt_hsa_failure(gpu) || !lt_lock_try(&gpu->probe.lock))
    return;
  gpu->probe.due = now + INTERVAL_NS;
  check_copies(gpu);
  if (lt_hsa_system.hides_faults)
    check_queues_advance(gpu);
  lt_lock_release(&gpu->probe.lock);
}

lt_status lt_hsa_poll_signal(struct lt_hsa_gpu *gpu, uint64_t signal, bool *done) {
  LT_TRY(lt_hsa_failure(gpu));
  int64_t value = signal ? lt_hsa.signal_load_scacquire((hsa_signal){signal}) : 0;
  if (value)
    lt_hsa_probe_for_faults(gpu);
  LT_TRY(lt_hsa_failure(gpu)); /* a fault forces some signals to zero */
  *done = value == 0;
  return NULL;
}
