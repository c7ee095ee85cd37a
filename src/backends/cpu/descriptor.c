/* Reads the descriptor that kernel.h puts beside each kernel (see kernel/cpu_abi.h). A function
 * that has no descriptor is a plain function. */
#include "backends/cpu/internal.h"

#include <stdlib.h>
#include <string.h>

#include "image/leaf.h"

static lt_status find_descriptor(const struct lt_symbols *symbols, const char *name,
                                 const struct lt_image_symbol **out) {
  char *full_name = malloc(sizeof LK_CPU_DESCRIPTOR_PREFIX + strlen(name));
  if (!full_name)
    return &lt_no_host_memory;
  stpcpy(stpcpy(full_name, LK_CPU_DESCRIPTOR_PREFIX), name);
  *out = lt_symbols_find(symbols, full_name);
  free(full_name);
  return NULL;
}

#define MALFORMED(...) lt_fail(LT_ERR_INVALID_BINARY, "its descriptor " __VA_ARGS__)

static lt_status read_header(const struct lt_image_symbol *symbol, struct lk_cpu_descriptor *out) {
  struct lk_cpu_descriptor header = {0};
  if (symbol->is_function || !symbol->initial || symbol->size < sizeof header.version)
    return MALFORMED("is not initialised data");
  memcpy(&header, symbol->initial, lt_min(symbol->size, sizeof header));
  if (header.version != LK_CPU_ABI_VERSION)
    return lt_fail(LT_ERR_UNSUPPORTED,
                   "it was built for version %u of the CPU kernel ABI, and this is version %u",
                   header.version, LK_CPU_ABI_VERSION);
  if (symbol->size < sizeof header + header.parameter_count * sizeof(struct lk_cpu_parameter))
    return MALFORMED("is cut short");
  if (header.max_group_size - 1 >= LT_CPU_MAX_GROUP_SIZE)
    return MALFORMED("limits groups to %u work items, which is not within 1 to %u",
                     header.max_group_size, LT_CPU_MAX_GROUP_SIZE);
  if (header.static_group_memory > LT_CPU_GROUP_MEMORY)
    return MALFORMED("asks for %u bytes of group memory, and the most is %zu",
                     header.static_group_memory, LT_CPU_GROUP_MEMORY);
  *out = header;
  return NULL;
}

static lt_status read_parameters(const unsigned char *bytes, uint32_t count,
                                 struct lt_parameter *parameters) {
  uint64_t end = 0;
  for (uint32_t i = 0; i < count; i++) {
    struct lk_cpu_parameter parameter;
    memcpy(&parameter, bytes + i * sizeof parameter, sizeof parameter);
    if (parameter.offset < end)
      return MALFORMED("puts parameter %u before the end of the previous one", i);
    end = (uint64_t)parameter.offset + parameter.size;
    parameters[i] = (struct lt_parameter){parameter.offset, parameter.size};
  }
  return NULL;
}

static bool is_leaf(const struct lt_image_symbol *function) {
#ifdef __x86_64__
  return function->initial && lt_x86_is_leaf(function->initial, function->size);
#else
  (void)function;
  return false;
#endif
}

lt_status lt_cpu_describe_kernel(const struct lt_symbols *symbols, const char *name, void *function,
                                 struct lt_kernel_info *kernel) {
  const struct lt_image_symbol *symbol = NULL;
  LT_TRY(find_descriptor(symbols, name, &symbol));
  if (!symbol) {
    kernel->native = function;
    kernel->is_plain_function = true;
    kernel->is_leaf = is_leaf(lt_symbols_find(symbols, name));
    kernel->max_group_size = 1;
    return NULL;
  }
  struct lk_cpu_descriptor header = {0};
  LT_TRY(read_header(symbol, &header));

  /* The lt_cpu_kernel shares the parameters' allocation, so that the core frees both. */
  struct lt_parameter *parameters =
      calloc(1, header.parameter_count * sizeof *parameters + sizeof(struct lt_cpu_kernel));
  if (!parameters)
    return &lt_no_host_memory;
  lt_status error =
      read_parameters(symbol->initial + sizeof header, header.parameter_count, parameters);
  if (error) {
    free(parameters);
    return error;
  }
  struct lt_cpu_kernel *own = (void *)(parameters + header.parameter_count);
  own->entry = (lk_cpu_entry *)function;
  kernel->native = own;
  kernel->knows_parameters = true;
  kernel->parameter_count = header.parameter_count;
  kernel->parameters = parameters;
  kernel->max_group_size = header.max_group_size;
  kernel->static_group_memory = header.static_group_memory;
  return NULL;
}
