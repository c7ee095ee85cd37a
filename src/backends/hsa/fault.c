/* What ends a GPU's work: a fault, or the process's exit. Left to itself, the runtime would abort
 * at the first, and go on without its static objects after the second. */
#include "backends/hsa/stream.h"

#include <inttypes.h>
#include <stdlib.h>

/* The stream's oldest unfinished step, if that is a kernel. The stream's lock may be held by a
 * thread that is waiting to hear of this very fault. */
static const struct lt_amd_kernel *running_kernel(struct lt_hsa_stream *stream) {
  for (size_t i = stream->retired, issued = stream->issued; i < issued; i++) {
    struct lt_hsa_step *step = lt_hsa_step_at(stream, i);
    const struct lt_amd_kernel *kernel = step->kernel;
    uint64_t completion = step->completion;
    if (lt_hsa_is_pending(completion))
      return completion == step->plain.handle ? kernel : NULL;
  }
  return NULL;
}

/* An unfinished kernel's module stays loaded until the fault has been recorded. */
static lt_status add_suspects(struct lt_hsa_gpu *gpu, lt_status cause) {
  enum { MOST_NAMED = 4 };
  struct lt_text names = {0};
  unsigned count = 0;
  for (struct lt_hsa_stream *stream = gpu->streams; stream; stream = stream->next) {
    const struct lt_amd_kernel *kernel = running_kernel(stream);
    if (kernel && ++count <= MOST_NAMED)
      lt_text_add(&names, "%s\"%.*s\"", count > 1 ? " or " : ", in the kernel ",
                  (int)kernel->name_length, kernel->name);
  }
  lt_status error = lt_fail(LT_ERR_BACKEND_FAILURE, "%s%s%s", cause->text, lt_text_get(&names),
                            count > MOST_NAMED ? " or another" : "");
  lt_text_free(&names);
  return lt_error_keep(error);
}

lt_status lt_hsa_fail(struct lt_hsa_gpu *gpu, lt_status cause) {
  static struct lt_lock lock;
  lt_lock_acquire(&lock);
  if (!gpu->failure) {
    gpu->failure = add_suspects(gpu, cause);
    lt_hsa_abandon_markers(gpu);
  }
  lt_lock_release(&lock);
  return gpu->failure;
}

lt_status lt_hsa_peers_failure(uint64_t peers) {
  for (unsigned i = 0; i < lt_hsa_system.count; i++) {
    lt_status failure = peers >> i & 1 ? lt_hsa_system.gpus[i].failure : NULL;
    if (failure)
      return lt_error_wrap(failure, "it waited for an event of hsa:%u", i);
  }
  return NULL;
}

void lt_hsa_queue_failed(hsa_result result, hsa_queue queue, void *gpu) {
  (void)queue;
  if (result == LT_HSA_STATUS_ERROR_EXCEPTION)
    lt_hsa_fail(gpu,
                lt_fail(LT_ERR_BACKEND_FAILURE, "a trap, as from abort or a failed assertion"));
  else if (result == LT_HSA_STATUS_ERROR_OUT_OF_RESOURCES)
    lt_hsa_fail(gpu, lt_hsa_error("there is no room for the work items' stacks", result));
  else
    lt_hsa_fail(gpu, lt_hsa_error("a queue stopped", result));
}

static lt_status describe_event(const struct lt_hsa_system_event *event) {
  if (event->type == LT_HSA_AMD_GPU_HW_EXCEPTION_EVENT)
    return lt_fail(LT_ERR_BACKEND_FAILURE, "the GPU hung or had a memory error, and was reset");
  uint32_t reasons = event->reasons;
  return lt_fail(
      LT_ERR_BACKEND_FAILURE, "memory fault on the page at %#" PRIx64 "%s", event->address,
      reasons & (LT_HSA_AMD_MEMORY_FAULT_DRAMECC | LT_HSA_AMD_MEMORY_FAULT_SRAMECC)
          ? " (an ECC error)"
      : reasons & LT_HSA_AMD_MEMORY_FAULT_READ_ONLY        ? " (it is read-only)"
      : reasons & LT_HSA_AMD_MEMORY_FAULT_NX               ? " (it is not code)"
      : reasons & LT_HSA_AMD_MEMORY_FAULT_PAGE_NOT_PRESENT ? " (the GPU has nothing there)"
                                                           : "");
}

/* A GPU that only another library uses is that library's to answer for. */
static hsa_result system_event(const struct hsa_amd_event_s *raw, void *unused) {
  (void)unused;
  const struct lt_hsa_system_event *event = (const struct lt_hsa_system_event *)raw;
  if (event->type != LT_HSA_AMD_GPU_MEMORY_FAULT_EVENT &&
      event->type != LT_HSA_AMD_GPU_HW_EXCEPTION_EVENT)
    return LT_HSA_STATUS_ERROR;
  if (event->type == LT_HSA_AMD_GPU_MEMORY_FAULT_EVENT)
    lt_hsa_system.hides_faults = true;
  for (unsigned i = 0; i < lt_hsa_system.count; i++) {
    struct lt_hsa_gpu *gpu = &lt_hsa_system.gpus[i];
    if (gpu->agent.handle == event->agent.handle && gpu->is_open) {
      lt_hsa_fail(gpu, describe_event(event));
      return LT_HSA_STATUS_SUCCESS;
    }
  }
  return LT_HSA_STATUS_ERROR;
}

/* hsa_shut_down is never called: other threads and libraries may be in the middle of something. */
static void stop_using_runtime(void) {
  static const struct lt_error exiting = {
      .code = LT_ERR_UNINITIALIZED,
      .text = "the driver has shut down because the process is exiting"};
  for (unsigned i = 0; i < lt_hsa_system.count; i++)
    lt_hsa_system.gpus[i].failure = &exiting;
}

/* Registered after the runtime's own destructors, the handler runs before them. */
lt_status lt_hsa_watch_for_failures(void) {
  if (atexit(stop_using_runtime) != 0)
    return &lt_no_host_memory;
  hsa_result result = lt_hsa.amd_register_system_event_handler(system_event, NULL);
  if (result != LT_HSA_STATUS_ERROR)
    return lt_hsa_check("hsa_amd_register_system_event_handler", result);
  lt_hsa_system.hides_faults = true; /* it takes one handler, and has another library's */
  return NULL;
}
