/* Implements modules: it loads an image's PTX into the interpreter, places its variables, and looks
 * up its symbols. */
#include "module.h"

#include "cubin.h"
#include "region.h"
#include "stream.h"

#include <stdio.h>
#include <stdlib.h>

enum { NEWEST_PTX_VERSION = 90 };

typedef struct {
  ptx_program *program;
  const char *format;
  architecture target;
} loading;

static cu_result read_cubin(loading *load, const void *cubin) {
  load->format = "cubin";
  if (!cubin_architecture(cubin, &load->target))
    return LT_CUDA_ERROR_INVALID_IMAGE;
  if (!cubin_suits(load->target, current_context->is.sm))
    return LT_CUDA_ERROR_NO_BINARY_FOR_GPU;
  unsigned files = 0;
  for (char *text; (text = cubin_ptx(cubin, files)); files++) {
    if (!ptx_parse(load->program, text))
      die("cannot read the PTX inside a cubin: %s", ptx_error(load->program));
    free(text);
  }
  if (!files)
    cubin_declare_symbols(cubin, load->program);
  /* The linker drops what nothing refers to. */
  for (ptx_symbol *symbol = ptx_symbols(load->program); symbol; symbol = symbol->next) {
    symbol->is_hidden = !cubin_defines(cubin, symbol->name);
    if (symbol->code)
      symbol->signature.machine_frame = cubin_needs(cubin, symbol->name, CUBIN_FRAME);
    if (symbol->kind == PTX_KERNEL) {
      symbol->signature.registers = cubin_needs(cubin, symbol->name, CUBIN_REGISTERS);
      symbol->signature.is_unbounded = cubin_needs(cubin, symbol->name, CUBIN_STACK) == UINT32_MAX;
    }
  }
  return LT_CUDA_SUCCESS;
}

static cu_result read_ptx(loading *load, const char *text) {
  ptx_header header;
  load->format = "ptx";
  if (!ptx_read_header(text, &header))
    return LT_CUDA_ERROR_INVALID_IMAGE;
  load->target = (architecture){header.sm, header.suffix};
  if (header.version > NEWEST_PTX_VERSION)
    return LT_CUDA_ERROR_UNSUPPORTED_PTX_VERSION;
  if (!header.sm || !ptx_suits(load->target, current_context->is.sm))
    return LT_CUDA_ERROR_INVALID_PTX;
  return ptx_parse(load->program, text) && ptx_is_complete(load->program)
             ? LT_CUDA_SUCCESS
             : LT_CUDA_ERROR_INVALID_PTX;
}

static bool is_variable(const ptx_symbol *symbol) {
  return symbol->kind == PTX_GLOBAL && symbol->is_defined;
}

static cu_result place_variables(ptx_program *program) {
  for (ptx_symbol *symbol = ptx_symbols(program); symbol; symbol = symbol->next) {
    if (!is_variable(symbol))
      continue;
    /* An atomic operation on 8 or 16 bits is built from atomics on the word that holds those
     * bits. */
    uint64_t size = round_up(symbol->size ? symbol->size : 1, sizeof(uint32_t));
    const region *home = region_create(REGION_VARIABLE, current_context, size, NULL);
    if (!home)
      return LT_CUDA_ERROR_OUT_OF_MEMORY;
    symbol->address = home->start;
  }
  ptx_link(program);
  for (const ptx_symbol *symbol = ptx_symbols(program); symbol; symbol = symbol->next) {
    if (!is_variable(symbol))
      continue;
    unsigned char *bytes = region_bytes(region_find(symbol->address, 1), symbol->address);
    if (symbol->initial)
      memcpy(bytes, symbol->initial, symbol->size);
    else
      memset(bytes, 0, symbol->size);
  }
  return LT_CUDA_SUCCESS;
}

static void discard(ptx_program *program) {
  for (const ptx_symbol *symbol = ptx_symbols(program); symbol; symbol = symbol->next)
    if (is_variable(symbol) && symbol->address)
      region_destroy(region_find(symbol->address, 1));
  ptx_destroy(program);
}

static cu_result read_image(loading *load, const void *image) {
  if (is_fatbin(image))
    image = fatbin_choose(image, current_context->is.sm);
  if (!image)
    return LT_CUDA_ERROR_NO_BINARY_FOR_GPU;
  TRY(is_elf(image) ? read_cubin(load, image) : read_ptx(load, image));
  return place_variables(load->program);
}

static cu_result load_module(cu_module *out, const void *image, char *errors, size_t errors_size) {
  cu_context context = current_context;
  if (!out || !image)
    return LT_CUDA_ERROR_INVALID_VALUE;
  /* Count the load first, since a truncated image may crash the reader. */
  control_add(CUDA_DOUBLE_LOADS, context, 1);
  log_event("image received device=%d", context->is.serial);
  context_drain(context);
  TRY(show_output(context->fault));
  loading load = {.program = ptx_create()};
  cu_result result = read_image(&load, image);
  if (errors && errors_size)
    snprintf(errors, errors_size, "%s", ptx_error(load.program));
  if (result) {
    log_event("image refused device=%d result=%u", context->is.serial, result);
    discard(load.program);
    return result;
  }
  *out = handle_create(sizeof **out, "module", context);
  (*out)->program = load.program;
  control_add(CUDA_DOUBLE_LIVE_MODULES, context, 1);
  log_event("module loaded device=%d arch=sm_%d%.1s format=%s", context->is.serial, load.target.sm,
            &load.target.suffix, load.format);
  return LT_CUDA_SUCCESS;
}

cu_result cuModuleLoadData(cu_module *module, const void *image) {
  ENTER(cuModuleLoadData, NEEDS_CONTEXT);
  return load_module(module, image, NULL, 0);
}

cu_result cuModuleLoadDataEx(cu_module *module, const void *image, unsigned count, cu_enum *options,
                             void **values) {
  ENTER(cuModuleLoadDataEx, NEEDS_CONTEXT);
  if (count && (!options || !values))
    return LT_CUDA_ERROR_INVALID_VALUE;
  char *errors = NULL;
  void **size = NULL;
  for (unsigned i = 0; i < count; i++) {
    if (options[i] == LT_CU_JIT_ERROR_LOG_BUFFER)
      errors = values[i];
    else if (options[i] == LT_CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES)
      size = &values[i];
    else
      die("JIT option %u is not modelled", options[i]);
  }
  if (!errors || !size || !*size)
    return load_module(module, image, NULL, 0);
  errors[0] = '\0';
  cu_result result = load_module(module, image, errors, (unsigned)(uintptr_t)*size);
  *size = (void *)(uintptr_t)strlen(errors);
  return result;
}

static cu_result check_module(cu_module module) {
  TRY(handle_check(module, "module"));
  return module->handle.context == current_context ? LT_CUDA_SUCCESS
                                                   : LT_CUDA_ERROR_INVALID_CONTEXT;
}

cu_result cuModuleUnload(cu_module module) {
  ENTER(cuModuleUnload, NEEDS_CONTEXT);
  TRY(check_module(module));
  module->handle.kind = NULL;
  for (cu_function function = module->functions; function; function = function->next)
    function->handle.kind = NULL;
  context_drain(current_context);
  discard(module->program);
  module->program = NULL;
  control_add(CUDA_DOUBLE_LIVE_MODULES, current_context, -1);
  log_event("module unloaded device=%d", current_context->is.serial);
  return show_output(current_context->fault);
}

static const ptx_symbol *find_symbol(cu_module module, const char *name) {
  for (const ptx_symbol *symbol = ptx_symbols(module->program); symbol; symbol = symbol->next)
    if (symbol->is_defined && !symbol->is_hidden && strcmp(symbol->name, name) == 0)
      return symbol;
  return NULL;
}

cu_result cuModuleGetFunction(cu_function *out, cu_module module, const char *name) {
  ENTER(cuModuleGetFunction, NEEDS_CONTEXT);
  TRY(check_module(module));
  if (!out || !name)
    return LT_CUDA_ERROR_INVALID_VALUE;
  const ptx_symbol *kernel = find_symbol(module, name);
  if (!kernel || kernel->kind != PTX_KERNEL)
    return LT_CUDA_ERROR_NOT_FOUND;
  cu_function function = module->functions;
  while (function && function->kernel != kernel)
    function = function->next;
  if (!function) {
    function = handle_create(sizeof *function, "function", current_context);
    function->module = module;
    function->kernel = kernel;
    function->dynamic_shared_limit = DEFAULT_SHARED_BYTES - (int)kernel->signature.shared_size;
    function->next = module->functions;
    module->functions = function;
  }
  *out = function;
  return LT_CUDA_SUCCESS;
}

cu_result cuModuleGetGlobal_v2(cu_address *address, size_t *size, cu_module module,
                               const char *name) {
  ENTER(cuModuleGetGlobal, NEEDS_CONTEXT);
  TRY(check_module(module));
  if (!name || (!address && !size))
    return LT_CUDA_ERROR_INVALID_VALUE;
  const ptx_symbol *symbol = find_symbol(module, name);
  if (!symbol || symbol->kind != PTX_GLOBAL)
    return symbol && symbol->kind == PTX_KERNEL ? LT_CUDA_ERROR_INVALID_VALUE
                                                : LT_CUDA_ERROR_NOT_FOUND;
  if (address)
    *address = symbol->address;
  if (size)
    *size = symbol->size;
  return LT_CUDA_SUCCESS;
}
