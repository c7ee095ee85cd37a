/* Loads AMD code objects as HSA executables, and finds their kernels and variables. */
#include "backends/hsa/internal.h"

#include <stdlib.h>
#include <string.h>

struct module {
  hsa_reader reader;
  hsa_executable executable;
  unsigned char *relabelled; /* the bytes that the reader borrows, if they are not the image's */
  struct lt_amd_kernels metadata;
  struct lt_lock lock;           /* for filling in a kernel */
  struct lt_hsa_kernel *kernels; /* one for each of `metadata` */
};

static void close_executable(struct module *module) {
  if (module->executable.handle)
    lt_hsa.executable_destroy(module->executable);
  if (module->reader.handle)
    lt_hsa.code_object_reader_destroy(module->reader);
  module->executable.handle = module->reader.handle = 0;
}

static lt_status open_executable(struct lt_hsa_gpu *gpu, struct module *module, const void *bytes,
                                 size_t size) {
  LT_TRY(LT_HSA(code_object_reader_create_from_memory, bytes, size, &module->reader));
  LT_TRY(LT_HSA(executable_create_alt, gpu->profile, LT_HSA_DEFAULT_FLOAT_ROUNDING_MODE_DEFAULT,
                NULL, &module->executable));
  LT_TRY(LT_HSA(executable_load_agent_code_object, module->executable, gpu->agent, module->reader,
                NULL, NULL));
  return LT_HSA(executable_freeze, module->executable, NULL);
}

static lt_status load(struct lt_hsa_gpu *gpu, struct module *module, const struct lt_image *image) {
  LT_TRY(lt_amd_kernels_read(image, &module->metadata));
  module->kernels = calloc(lt_max(module->metadata.count, 1), sizeof *module->kernels);
  if (!module->kernels)
    return &lt_no_host_memory;
  lt_status error = open_executable(gpu, module, image->bytes, image->size);
  if (!error || error->code != LT_ERR_INVALID_BINARY)
    return error;

  /* The runtime may be too old for code object version 6, or for a generic target. */
  close_executable(module);
  module->relabelled = malloc(image->size);
  if (!module->relabelled)
    return error;
  memcpy(module->relabelled, image->bytes, image->size);
  return lt_amd_relabel(module->relabelled, &gpu->info.target)
             ? open_executable(gpu, module, module->relabelled, image->size)
             : error;
}

void lt_hsa_unload(void *context, void *loaded) {
  struct module *module = loaded;
  if (!lt_hsa_failure(context))
    close_executable(module);
  lt_amd_kernels_free(&module->metadata);
  free(module->kernels);
  free(module->relabelled);
  free(module);
}

lt_status lt_hsa_load(void *context, const struct lt_image *image, void **out) {
  LT_TRY(lt_hsa_failure(context));
  struct module *module = calloc(1, sizeof *module);
  if (!module)
    return &lt_no_host_memory;
  lt_status error = load(context, module, image);
  if (error)
    lt_hsa_unload(context, module);
  else
    *out = module;
  return error;
}

static const struct lt_error absent = {.code = LT_ERR_NOT_FOUND, .text = "there is no such symbol"};

static lt_status find_symbol(struct lt_hsa_gpu *gpu, const struct module *module, const char *name,
                             hsa_enum wanted_kind, hsa_symbol *symbol) {
  hsa_enum kind;
  LT_TRY(lt_hsa_failure(gpu));
  LT_TRY(LT_HSA(executable_get_symbol_by_name, module->executable, name, &gpu->agent, symbol));
  LT_TRY(LT_HSA(executable_symbol_get_info, *symbol, LT_HSA_EXECUTABLE_SYMBOL_INFO_TYPE, &kind));
  return kind == wanted_kind ? NULL : &absent;
}

static lt_status read_descriptor(hsa_symbol symbol, struct lt_hsa_kernel *kernel,
                                 uint32_t *group_memory) {
  const struct {
    hsa_enum attribute;
    void *value;
  } wanted[] = {
      {LT_HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_OBJECT, &kernel->descriptor},
      {LT_HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_KERNARG_SEGMENT_SIZE, &kernel->arguments_size},
      {LT_HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_PRIVATE_SEGMENT_SIZE, &kernel->private_memory},
      {LT_HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_GROUP_SEGMENT_SIZE, group_memory},
  };
  for (size_t i = 0; i < LT_COUNT(wanted); i++)
    LT_TRY(LT_HSA(executable_symbol_get_info, symbol, wanted[i].attribute, wanted[i].value));
  kernel->arguments_size =
      (uint32_t)lt_max(kernel->arguments_size, kernel->metadata->arguments_size);
  return NULL;
}

static lt_status copy_parameters(const struct lt_amd_kernel *metadata,
                                 struct lt_kernel_info *kernel) {
  kernel->parameters = malloc(lt_max(metadata->parameter_count, 1) * sizeof *kernel->parameters);
  if (!kernel->parameters)
    return &lt_no_host_memory;
  for (uint32_t i = 0; i < metadata->parameter_count; i++)
    kernel->parameters[i] =
        (struct lt_parameter){metadata->parameters[i].offset, metadata->parameters[i].size};
  kernel->parameter_count = metadata->parameter_count;
  kernel->knows_parameters = true;
  return NULL;
}

lt_status lt_hsa_find_kernel(void *context, void *loaded, const struct lt_symbols *symbols,
                             const char *name, struct lt_kernel_info *kernel) {
  (void)symbols;
  struct module *module = loaded;
  struct lt_text descriptor = {0};
  hsa_symbol symbol;
  lt_text_add(&descriptor, "%s" LT_AMD_DESCRIPTOR_SUFFIX, name);
  lt_status error = descriptor.length ? find_symbol(context, module, lt_text_get(&descriptor),
                                                    LT_HSA_SYMBOL_KIND_KERNEL, &symbol)
                                      : &lt_no_host_memory;
  lt_text_free(&descriptor);
  LT_TRY(error);

  struct lt_hsa_kernel found = {.metadata = lt_amd_kernels_find(&module->metadata, name)};
  if (!found.metadata)
    return lt_fail(LT_ERR_INVALID_BINARY, "no metadata note describes its arguments");
  LT_TRY(read_descriptor(symbol, &found, &kernel->static_group_memory));
  struct lt_hsa_kernel *kept = &module->kernels[found.metadata - module->metadata.all];
  lt_lock_acquire(&module->lock);
  if (!kept->metadata)
    *kept = found;
  lt_lock_release(&module->lock);
  kernel->native = kept;
  kernel->max_group_size = (uint32_t)lt_min(found.metadata->max_group_size,
                                            ((struct lt_hsa_gpu *)context)->info.max_group_size);
  return copy_parameters(found.metadata, kernel);
}

/* The runtime's own answer for the size has only 32 bits. */
lt_status lt_hsa_find_variable(void *context, void *module, const struct lt_symbols *symbols,
                               const char *name, void **address, size_t *size) {
  const struct lt_image_symbol *defined = lt_symbols_find(symbols, name);
  hsa_symbol symbol;
  if (!defined)
    return &absent;
  LT_TRY(find_symbol(context, module, name, LT_HSA_SYMBOL_KIND_VARIABLE, &symbol));
  LT_TRY(LT_HSA(executable_symbol_get_info, symbol, LT_HSA_EXECUTABLE_SYMBOL_INFO_VARIABLE_ADDRESS,
                (void *)address));
  *size = defined->size;
  return NULL;
}
