/* Records the two things that end a GPU's work: a fault, and the process's exit. Without these
 * handlers the runtime would abort at a fault, and at exit would be called after its static objects
 * have been destroyed. */
#include "backends/hsa/stream.h"

#include <inttypes.h>
#include <stdlib.h>

/* Returns the kernel of the stream's oldest unfinished step, or null. It reads without the stream's
 * lock, which may be held by a thread that only this fault will wake. */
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
static lt_status name_running_kernels(struct lt_hsa_gpu *gpu, lt_status cause) {
  enum { MAX_NAMED = 4 };
  struct lt_text names = {0};
  unsigned count = 0;
  for (struct lt_hsa_stream *stream = gpu->streams; stream; stream = stream->next) {
    const struct lt_amd_kernel *kernel = running_kernel(stream);
    if (kernel && ++count <= MAX_NAMED)
      lt_text_add(&names, "%s\"%.*s\"", count > 1 ? " or " : ", in the kernel ",
                  (int)kernel->name_length, kernel->name);
  }
  struct lt_error failure = *cause;
  failure.code = LT_ERR_BACKEND_FAILURE; /* whatever the cause, the GPU cannot go on */
  lt_status error = lt_error_reword(&failure, "%s%s%s", cause->text, lt_text_get(&names),
                                    count > MAX_NAMED ? " or another" : "");
  lt_text_free(&names);
  return lt_error_keep(error);
}

lt_status lt_hsa_record_fault(struct lt_hsa_gpu *gpu, lt_status cause) {
  static struct lt_lock lock;
  lt_lock_acquire(&lock);
  if (!gpu->failure) {
    gpu->failure = name_running_kernels(gpu, cause);
    lt_hsa_markers_force_complete(gpu);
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
    lt_hsa_record_fault(
        gpu, lt_fail(LT_ERR_BACKEND_FAILURE, "a trap, as from abort or a failed assertion"));
  else if (result == LT_HSA_STATUS_ERROR_OUT_OF_RESOURCES)
    lt_hsa_record_fault(gpu, lt_hsa_error("there is no room for the work items' stacks", result));
  else if (result == LT_HSA_STATUS_ERROR_MEMORY_APERTURE_VIOLATION ||
           result == LT_HSA_STATUS_ERROR_MEMORY_FAULT)
    lt_hsa_record_fault(gpu, lt_error_as_bad_access(lt_hsa_error("a queue stopped", result)));
  else
    lt_hsa_record_fault(gpu, lt_hsa_error("a queue stopped", result));
}

static lt_status describe_event(const struct lt_hsa_system_event *event) {
  if (event->type == LT_HSA_AMD_GPU_HW_EXCEPTION_EVENT)
    return lt_fail(LT_ERR_BACKEND_FAILURE, "the GPU hung or had a memory error, and was reset");
  uint32_t reasons = event->reasons;
  lt_status fault =
      lt_fail(LT_ERR_BACKEND_FAILURE, "memory fault on the page at %#" PRIx64 "%s", event->address,
              reasons & (LT_HSA_AMD_MEMORY_FAULT_DRAMECC | LT_HSA_AMD_MEMORY_FAULT_SRAMECC)
                  ? " (an ECC error)"
              : reasons & LT_HSA_AMD_MEMORY_FAULT_READ_ONLY        ? " (it is read-only)"
              : reasons & LT_HSA_AMD_MEMORY_FAULT_NX               ? " (it is not code)"
              : reasons & LT_HSA_AMD_MEMORY_FAULT_PAGE_NOT_PRESENT ? " (the GPU has nothing there)"
                                                                   : "");
  return lt_error_as_bad_access(fault);
}

/* A fault on a GPU that Lighter has not opened is left to the library that is using it. */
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
      lt_hsa_record_fault(gpu, describe_event(event));
      return LT_HSA_STATUS_SUCCESS;
    }
  }
  return LT_HSA_STATUS_ERROR;
}

/* hsa_shut_down is never called, because other threads and libraries may still be using HSA. */
void lt_hsa_stop(void) {
  static const struct lt_error exiting = {
      .code = LT_ERR_UNINITIALIZED,
      .text = "the driver has shut down because the process is exiting"};
  for (unsigned i = 0; i < lt_hsa_system.count; i++)
    lt_hsa_system.gpus[i].failure = &exiting;
}

lt_status lt_hsa_install_handlers(void) {
  hsa_result result = lt_hsa.amd_register_system_event_handler(system_event, NULL);
  if (result != LT_HSA_STATUS_ERROR)
    return lt_hsa_check("hsa_amd_register_system_event_handler", result);
  lt_hsa_system.hides_faults = true; /* the runtime takes one handler, and has another library's */
  return NULL;
}
