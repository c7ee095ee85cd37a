/* Checks images, creates programs from them, and finds their symbols. */
#include "ol/implementation.h"

#include "ol/handles.h"
#include "ol/variables.h"

LT_OL_SAME(OL_SYMBOL_KIND_KERNEL, LT_SYMBOL_KERNEL);
LT_OL_SAME(OL_SYMBOL_KIND_GLOBAL_VARIABLE, LT_SYMBOL_VARIABLE);

static lt_status no_fit(const struct lt_bundle *bundle, const struct lt_device *device) {
  struct lt_text why = {0};
  lt_image_choose(bundle, device, &why);
  lt_status error =
      lt_fail(LT_ERR_INVALID_BINARY, "no image fits %s (%s, %s): %s", device->label,
              device->info.name, lt_target_name(&device->info.target).text, lt_text_get(&why));
  lt_text_free(&why);
  return error;
}

/* Chooses the image that fits the device best. It borrows the bytes. */
static lt_status choose(const struct lt_device *device, const void *bytes, size_t size,
                        struct lt_image *out) {
  struct lt_bundle bundle;
  LT_TRY(lt_bundle_parse(bytes, size, &bundle));
  const struct lt_image *best = lt_image_choose(&bundle, device, NULL);
  if (best)
    *out = *best;
  lt_status error = best ? NULL : no_fit(&bundle, device);
  lt_bundle_free(&bundle);
  return error;
}

lt_status lt_ol_image_check(struct lt_device *device, const void *bytes, size_t size) {
  struct lt_image image;
  LT_TRY(choose(device, bytes, size, &image));
  return lt_program_check(&image);
}

lt_status lt_ol_image_is_valid(struct lt_device *device, const void *bytes, size_t size,
                               bool *out) {
  lt_status why = device ? lt_ol_image_check(device, bytes, size) : NULL;
  if (why && why->code == LT_ERR_OUT_OF_RESOURCES) /* which says nothing about the image */
    return why;
  *out = device && !why;
  return NULL;
}

lt_status lt_ol_program_create(struct lt_device *device, const void *bytes, size_t size,
                               ol_program_handle_t *out) {
  struct lt_image image;
  struct lt_program *program;
  void *handle;
  LT_TRY(choose(device, bytes, size, &image));
  LT_TRY(lt_program_load(device, &image, NULL, &program));
  lt_status error = lt_program_construct(program);
  if (!error)
    error = lt_ol_handle_make(LT_OL_PROGRAM, program, &handle);
  if (error)
    lt_program_destroy(program);
  else
    *out = handle;
  return error;
}

static void invalidate_handle(const void *handle) {
  void *symbol;
  lt_ol_handle_take(LT_OL_SYMBOL, handle, &symbol);
}

static void forget_symbol(struct lt_symbol *symbol) {
  invalidate_handle(symbol->handle);
  lt_ol_variable_remove(symbol);
}

lt_status lt_ol_program_destroy(struct lt_program *program) {
  lt_program_visit(program, forget_symbol);
  lt_status error = lt_program_destroy(program);
  /* The application's exit handler may run after the driver's, which has released everything. */
  return error && error->code == LT_ERR_UNINITIALIZED ? NULL : error;
}

static lt_status assign_handle(struct lt_symbol *symbol) {
  void *handle, *none = NULL;
  if (symbol->kind == LT_SYMBOL_VARIABLE)
    LT_TRY(lt_ol_variable_add(symbol));
  LT_TRY(lt_ol_handle_make(LT_OL_SYMBOL, symbol, &handle));
  if (!atomic_compare_exchange_strong(&symbol->handle, &none, handle))
    invalidate_handle(handle);
  return NULL;
}

lt_status lt_ol_symbol_find(struct lt_program *program, const char *name, ol_symbol_kind_t kind,
                            ol_symbol_handle_t *out) {
  struct lt_symbol *symbol;
  LT_TRY(lt_program_find(program, name, (enum lt_symbol_kind)kind, &symbol));
  if (!symbol->handle)
    LT_TRY(assign_handle(symbol));
  *out = symbol->handle;
  return NULL;
}

lt_status lt_ol_symbol_info(struct lt_symbol *symbol, ol_symbol_info_t what,
                            struct lt_ol_reply reply) {
  if (what == OL_SYMBOL_INFO_KIND)
    return LT_OL_REPLY(reply, ol_symbol_kind_t, (ol_symbol_kind_t)symbol->kind);
  if (symbol->kind != LT_SYMBOL_VARIABLE)
    return lt_fail(LT_ERR_SYMBOL_KIND, "\"%s\" is a kernel, not a variable", symbol->name);
  if (what == OL_SYMBOL_INFO_GLOBAL_VARIABLE_ADDRESS)
    return LT_OL_REPLY(reply, void *, symbol->address);
  return LT_OL_REPLY(reply, size_t, symbol->size);
}
