/* Chooses an image for a device, loads it through the backend, and unloads it. */
#include "core/program/program.h"

#include <stdlib.h>

#include "base/log.h"
#include "base/process/loader.h"
#include "core/device/exit.h"
#include "core/memory/memory.h"
#include "core/program/jit.h"
#include "core/program/symbol_cache.h"
#include "core/queue/fence.h"

const struct lt_image *lt_image_choose(const struct lt_bundle *bundle,
                                       const struct lt_device *device, struct lt_text *why) {
  const struct lt_image *best = NULL;
  unsigned best_fit = LT_FIT_NONE;
  for (size_t i = 0; i < bundle->count; i++) {
    unsigned fit = lt_image_fit(&bundle->images[i], &device->info.target, NULL);
    if (fit > best_fit) {
      best = &bundle->images[i];
      best_fit = fit;
    }
  }
  for (size_t i = 0; why && !best && i < bundle->count; i++) {
    lt_text_add(why, "%s%s: ", i ? "; " : "", lt_image_name(&bundle->images[i]).text);
    lt_image_fit(&bundle->images[i], &device->info.target, why);
  }
  return best;
}

static void free_program(struct lt_program *program) {
  lt_symbol_cache_free(program);
  lt_symbols_free(&program->symbols);
  free((void *)program->image.bytes);
  free(program);
}

static lt_status read_image(struct lt_program *program, const struct lt_image *image) {
  LT_TRY(lt_image_unpack(image, &program->image));
  return lt_symbols_read(&program->image, &program->symbols);
}

lt_status lt_program_check(const struct lt_image *image) {
  struct lt_program *program = calloc(1, sizeof *program);
  if (!program)
    return &lt_no_host_memory;
  lt_status error = read_image(program, image);
  free_program(program);
  return error;
}

lt_status lt_image_prepare(const struct lt_image *image, const struct lt_device *device,
                           struct lt_image *out) {
  struct lt_image copy;
  LT_TRY(lt_image_unpack(image, &copy));
  lt_status error =
      copy.format == LT_FORMAT_BITCODE ? lt_jit_replace(&copy, &device->info.target) : NULL;
  if (error)
    free((void *)copy.bytes);
  else
    *out = copy;
  return error;
}

static lt_status load(struct lt_program *program, const struct lt_image *image,
                      const struct lt_import *imports) {
  struct lt_device *device = program->device;
  lt_loader_will_use();
  LT_TRY(lt_image_prepare(image, device, &program->image));
  LT_TRY(lt_symbols_read(&program->image, &program->symbols));
  for (; imports && imports->name && lt_device_is_cpu(device); imports++)
    LT_TRY(lt_image_bind_import(&program->image, imports));
  LT_TRY(lt_symbol_cache_init(program));

  LT_TRY(lt_device_open(device));
  lt_status error = device->backend->load(device->context, &program->image, &program->module);
  if (lt_memory_reclaim_after(device, error))
    error = device->backend->load(device->context, &program->image, &program->module);
  if (!atomic_exchange(&device->has_loaded, true))
    lt_exit_postpone_driver(device->backend); /* on failure, the call after its start still holds */
  return error;
}

lt_status lt_program_load(struct lt_device *device, const struct lt_image *image,
                          const struct lt_import *imports, struct lt_program **out) {
  struct lt_program *program = calloc(1, sizeof *program);
  if (!program)
    return &lt_no_host_memory;
  program->device = device;
  lt_list_init(&program->awaiting_destructors);
  lt_status error = load(program, image, imports);
  if (error) {
    free_program(program);
    return lt_error_wrap(error, "%s: cannot load the %s", device->label, lt_image_name(image).text);
  }
  lt_log(LT_LOG_INFO, "loaded the %s (%zu bytes) on %s", lt_image_name(image).text,
         program->image.size, device->label);
  *out = program;
  return NULL;
}

lt_status lt_program_destroy(struct lt_program *program) {
  struct lt_device *device = program->device;
  /* A queue of any device may be copying one of the program's variables. */
  lt_queues_drain(lt_symbol_cache_has_variable(program) ? NULL : device);
  lt_status error = lt_program_run_destructors(program);
  if (lt_device_is_cpu(device))
    lt_loader_will_use();
  if (lt_device_is_open(device))
    device->backend->unload(device->context, program->module);
  lt_recent_launches_forget(program);
  free_program(program);
  return error;
}
