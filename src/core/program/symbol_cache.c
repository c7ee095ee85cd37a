/* Resolves a program's kernels and variables through the backend, and caches them in a hash table.
 * Symbols are only ever added, so a look-up takes no lock. */
#include "core/program/symbol_cache.h"

#include <stdlib.h>
#include <string.h>

#include "core/memory/gpu_memory.h"
#include "core/memory/memory.h"

enum { MIN_BUCKETS = 64 };

lt_status lt_symbol_cache_init(struct lt_program *program) {
  size_t bucket_count = lt_max(program->symbols.count / 2, MIN_BUCKETS);
  program->buckets = (_Atomic(struct lt_symbol *) *)calloc(bucket_count, sizeof *program->buckets);
  if (!program->buckets)
    return &lt_no_host_memory;
  program->bucket_count = bucket_count;
  return NULL;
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

static void forget_variable(struct lt_symbol *symbol) {
  if (symbol->kind == LT_SYMBOL_VARIABLE && symbol->size)
    lt_gpu_memory_remove(symbol->program->device, symbol->address);
}

void lt_symbol_cache_free(struct lt_program *program) {
  lt_program_visit(program, forget_variable);
  lt_program_visit(program, free_symbol);
  free((void *)program->buckets);
}

bool lt_symbol_cache_has_variable(struct lt_program *program) {
  for (size_t i = 0; i < program->bucket_count; i++)
    for (struct lt_symbol *symbol = program->buckets[i]; symbol; symbol = symbol->next)
      if (symbol->kind == LT_SYMBOL_VARIABLE)
        return true;
  return false;
}

/* A driver may load a kernel's code lazily, here, so this can run out of memory and be called
 * again. */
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
  if (!error && symbol->kind == LT_SYMBOL_VARIABLE)
    error = lt_gpu_memory_add(device, symbol->address, symbol->size);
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
  return lt_device_wrap_error(device,
                              device->backend->best_group_size(device->context, &kernel->kernel,
                                                               group_memory_per_item, out));
}
