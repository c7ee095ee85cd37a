/* Launches written as kernel<<<groups, items>>>(...) and built with clang -foffload-via-llvm. They
 * run on the default device, after the earlier work of the stream that they name, and have finished
 * when the call returns. */
#include <stdlib.h>

#include "core/diagnostics.h"
#include "core/queue/fence.h"
#include "omp/common/exports.h"
#include "omp/common/report.h"
#include "omp/devices/explain.h"
#include "omp/devices/select.h"
#include "omp/libomp/libomp.h"
#include "omp/program/module.h"
#include "omp/program/regions.h"

struct configuration {
  struct omp_dim3 groups, items;
  size_t group_memory;
  void *stream;
  struct configuration *outer;
};

/* A launch's arguments are evaluated between its push and its pop, and may launch too. */
static LT_THREAD_LOCAL struct configuration *innermost;

unsigned lt_omp_llvmPushCallConfiguration(struct omp_dim3 groups, struct omp_dim3 items,
                                          size_t group_memory, void *stream) {
  struct configuration *configuration = malloc(sizeof *configuration);
  if (!configuration)
    lt_omp_stop(NULL, "cannot launch a kernel: %s", lt_no_host_memory.text);
  *configuration = (struct configuration){groups, items, group_memory, stream, innermost};
  innermost = configuration;
  return 0;
}

unsigned lt_omp_llvmPopCallConfiguration(struct omp_dim3 *groups, struct omp_dim3 *items,
                                         size_t *group_memory, void **stream) {
  struct configuration *top = innermost;
  if (!top)
    lt_omp_stop(NULL, "a kernel was called without a launch configuration");
  *groups = top->groups;
  *items = top->items;
  *group_memory = top->group_memory;
  *stream = top->stream;
  innermost = top->outer;
  free(top);
  return 0;
}

/* What the compiler passes as a launch's arguments. */
struct packed_arguments {
  size_t size;
  const void *bytes;
};

static lt_status launch(struct omp_module *module, const struct omp_entry *entry,
                        const struct lt_launch *shape, void *stream) {
  const struct omp_kernel *kernel;
  struct lt_queue *queue;
  LT_TRY(lt_omp_module_kernel(module, entry, &kernel));
  if (lt_diagnostics_are_on())
    lt_diagnostics->entering(&(struct lt_call){.routine = "llvmLaunchKernel"});
  LT_TRY(lt_native_stream_sync(module->device->core, stream));
  LT_TRY(lt_queue_borrow(module->device->core, &queue));
  return lt_queue_finish(queue, lt_launch_with_diagnostics(queue, kernel->symbol, shape));
}

/* A failure stops the program, since such a kernel has no version for the host and the compiler
 * ignores the result. */
unsigned lt_omp_llvmLaunchKernel(const void *region, struct omp_dim3 groups, struct omp_dim3 items,
                                 void *arguments, size_t group_memory, void *stream) {
  struct omp_device *device = lt_omp_device_for_construct(NULL, TGT_DEFAULT_DEVICE);
  const struct omp_entry *entry = device ? lt_omp_region_find(region) : NULL;
  if (!entry)
    lt_omp_stop(NULL, "cannot launch a kernel: %s",
                device ? "no library has registered it" : "the default device is the host");
  struct omp_module *module = entry->library->modules[device->number];
  if (!module) {
    struct lt_text why = {0};
    lt_omp_explain_no_image(entry->library, device->core, &why);
    lt_omp_stop(NULL, "cannot launch \"%s\": %s", entry->name, lt_text_get(&why));
  }
  const struct packed_arguments *packed = arguments;
  struct lt_launch shape = {
      .groups = {groups.x, groups.y ? groups.y : 1, groups.z ? groups.z : 1},
      .items = {items.x, items.y ? items.y : 1, items.z ? items.z : 1},
      .group_memory = group_memory,
      .arguments = packed ? packed->bytes : NULL,
      .arguments_size = packed ? packed->size : 0,
  };
  lt_status error = launch(module, entry, &shape, stream);
  if (error)
    lt_omp_stop(NULL, "device %u: the kernel \"%s\" failed: %s", device->number, entry->name,
                error->text);
  return 0;
}
