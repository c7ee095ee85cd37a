#include "core/program/program.h"

#include <stdlib.h>
#include <string.h>

#include "base/log.h"
#include "core/memory/memory.h"
#include "core/program/jit.h"
#include "core/queue/fence.h"

enum { FEWEST_BUCKETS = 64 };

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

static void free_symbol(struct lt_symbol *symbol) {
  free(symbol->kernel.parameters);
  free(symbol);
}

void lt_program_visit(struct lt_program *program, void (*visit)(struct lt_symbol *)) {
  for (size_t i = 0; i < program->bucket_count; i++)
    for (struct lt_symbol *symbol = program->buckets[i], *next; symbol; symbol = next) {
      next = symbol->next;
      visit(symbol);
    }
}

static void free_program(struct lt_program *program) {
  lt_program_visit(program, free_symbol);
  free((void *)program->buckets);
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

static lt_status load(struct lt_program *program, const struct lt_image *image,
                      const struct lt_import *imports) {
  struct lt_device *device = program->device;
  LT_TRY(read_image(program, image));
  if (image->format == LT_FORMAT_BITCODE) {
    LT_TRY(lt_jit_replace(&program->image, &device->info.target));
    LT_TRY(lt_symbols_read(&program->image, &program->symbols));
  }
  for (; imports && imports->name && lt_device_is_cpu(device); imports++)
    LT_TRY(lt_image_supply(&program->image, imports));
  size_t bucket_count = lt_max(program->symbols.count / 2, FEWEST_BUCKETS);
  program->buckets = (_Atomic(struct lt_symbol *) *)calloc(bucket_count, sizeof *program->buckets);
  if (!program->buckets)
    return &lt_no_host_memory;
  program->bucket_count = bucket_count;

  LT_TRY(lt_device_open(device));
  lt_status error = device->backend->load(device->context, &program->image, &program->module);
  if (lt_memory_reclaim_after(device, error))
    error = device->backend->load(device->context, &program->image, &program->module);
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

static bool has_shown_a_variable(struct lt_program *program) {
  for (size_t i = 0; i < program->bucket_count; i++)
    for (struct lt_symbol *symbol = program->buckets[i]; symbol; symbol = symbol->next)
      if (symbol->kind == LT_SYMBOL_VARIABLE)
        return true;
  return false;
}

lt_status lt_program_destroy(struct lt_program *program) {
  struct lt_device *device = program->device;
  /* Any device's queue can copy a variable. */
  lt_queues_drain(has_shown_a_variable(program) ? NULL : device);
  lt_status error = lt_program_destruct(program);
  if (lt_device_is_open(device))
    device->backend->unload(device->context, program->module);
  lt_recent_launches_forget(program);
  free_program(program);
  return error;
}

/* A driver may put off loading a kernel's code until now. */
static lt_status look_up(struct lt_symbol *symbol) {
  struct lt_program *program = symbol->program;
  struct lt_device *device = program->device;
  if (symbol->kind != LT_SYMBOL_KERNEL)
    return device->backend->find_variable(device->context, program->module, &program->symbols,
                                          symbol->name, &symbol->address, &symbol->size);
  free(symbol->kernel.parameters);
  symbol->kernel = (struct lt_kernel_info){0};
  return device->backend->find_kernel(device->context, program->module, &program->symbols,
                                      symbol->name, &symbol->kernel);
}

static lt_status resolve(struct lt_symbol *symbol) {
  struct lt_program *program = symbol->program;
  struct lt_device *device = program->device;
  LT_TRY(lt_device_open(device));
  lt_status error = look_up(symbol);
  if (lt_memory_reclaim_after(device, error))
    error = look_up(symbol);
  if (error && error->code == LT_ERR_NOT_FOUND)
    return lt_fail(LT_ERR_NOT_FOUND, "%s: the %s has no %s named \"%s\"", device->label,
                   lt_image_name(&program->image).text,
                   symbol->kind == LT_SYMBOL_KERNEL ? "kernel" : "variable", symbol->name);
  return error ? lt_error_wrap(error, "%s: looking up \"%s\"", device->label, symbol->name) : NULL;
}

static struct lt_symbol *search(struct lt_symbol *symbol, const char *name,
                                enum lt_symbol_kind kind) {
  while (symbol && (symbol->kind != kind || strcmp(symbol->name, name) != 0))
    symbol = symbol->next;
  return symbol;
}

lt_status lt_program_find(struct lt_program *program, const char *name, enum lt_symbol_kind kind,
                          struct lt_symbol **out) {
  _Atomic(struct lt_symbol *) *bucket =
      &program->buckets[lt_text_hash(name) % program->bucket_count];
  struct lt_symbol *first = atomic_load(bucket), *known = search(first, name, kind);
  if (known) {
    *out = known;
    return NULL;
  }
  size_t name_size = strlen(name) + 1;
  struct lt_symbol *symbol = calloc(1, sizeof *symbol + name_size);
  if (!symbol)
    return &lt_no_host_memory;
  symbol->program = program;
  symbol->kind = kind;
  memcpy(symbol->name, name, name_size);

  lt_status error = resolve(symbol);
  while (!error && !known) {
    symbol->next = first;
    if (atomic_compare_exchange_strong(bucket, &first, symbol)) {
      *out = symbol;
      return NULL;
    }
    known = search(first, name, kind);
  }
  free_symbol(symbol);
  if (known)
    *out = known;
  return error;
}

lt_status lt_kernel_best_group_size(const struct lt_symbol *kernel, size_t group_memory_per_item,
                                    size_t *out) {
  struct lt_device *device = kernel->program->device;
  LT_TRY(lt_device_open(device));
  if (!device->backend->best_group_size)
    return lt_fail(LT_ERR_UNSUPPORTED, "%s cannot say which group size suits a kernel",
                   device->label);
  return lt_device_blame(device, device->backend->best_group_size(device->context, &kernel->kernel,
                                                                  group_memory_per_item, out));
}
