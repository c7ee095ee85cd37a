/* Loads a library's image on a device, and writes the variables by which the image's device runtime
 * (Lighter's or LLVM's) learns about the device and the host. */
#include "omp/program/module.h"

#include <stdlib.h>
#include <string.h>

#include "base/settings.h"
#include "core/memory/memory.h"
#include "core/queue/queue.h"
#include "omp/cpu/imports.h"

lt_status lt_omp_module_create(struct omp_library *library, struct omp_device *device,
                               const struct lt_image *image, struct omp_module **out) {
  struct omp_module *module =
      calloc(1, sizeof *module + library->entry_count * sizeof *module->kernels);
  if (!module)
    return &lt_no_host_memory;
  module->library = library;
  module->device = device;
  module->image = image;
  module->report = (struct omp_image_report){device, image, library->serial, false};
  module->linkage =
      (struct omp_linkage){.library = library, .device = device->core, .image = image};
  if (lt_device_is_cpu(device->core))
    lt_omp_linkage_add(&module->linkage);
  *out = module;
  return NULL;
}

void lt_omp_module_destroy(struct omp_module *module) {
  lt_omp_report_image_unloaded(&module->report);
  lt_status error = module->program ? lt_program_destroy(module->program) : NULL;
  if (error && error->code != LT_ERR_UNINITIALIZED)
    lt_log(LT_LOG_WARN, "%s", error->text);
  if (module->prints && lt_device_is_open(module->device->core) && !error)
    lt_omp_output_flush(module->services);
  if (module->memory_pool.address)
    lt_block_free(module->device->core, LT_MEMORY_DEVICE, &module->memory_pool);
  if (module->indirect_table.address)
    lt_block_free(module->device->core, LT_MEMORY_DEVICE, &module->indirect_table);
  if (lt_device_is_cpu(module->device->core))
    lt_omp_linkage_remove(&module->linkage);
  free(module);
}

static lt_status address_of(struct omp_module *module, const struct omp_entry *entry, char **out) {
  struct lt_symbol *symbol;
  LT_TRY(lt_program_find(module->program, entry->name, LT_SYMBOL_VARIABLE, &symbol));
  size_t expected = entry->kind == OMP_VARIABLE ? entry->size : sizeof *out;
  if (symbol->size < expected)
    return lt_fail(LT_ERR_INVALID_BINARY, "\"%s\" takes %zu bytes on the host but %zu on %s",
                   entry->name, expected, symbol->size, module->device->core->label);
  if (entry->kind == OMP_VARIABLE) {
    *out = symbol->address;
    return NULL;
  }
  /* The symbol of a function or a table is a pointer to it. */
  return lt_copy_now(
      &(struct lt_copy){(void *)out, NULL, symbol->address, module->device->core, sizeof *out});
}

static lt_status write_variable(struct omp_module *module, const char *name, const void *bytes,
                                size_t size) {
  struct lt_symbol *symbol;
  if (!lt_symbols_find(&module->program->symbols, name)) /* the optimiser removed it */
    return NULL;
  LT_TRY(lt_program_find(module->program, name, LT_SYMBOL_VARIABLE, &symbol));
  return lt_copy_now(&(struct lt_copy){symbol->address, module->device->core, bytes, NULL,
                                       lt_min(size, symbol->size)});
}

static lt_status point_to_host_variables(struct omp_module *module) {
  const struct omp_library *library = module->library;
  for (const struct omp_entry *entry = library->entries;
       entry < library->entries + library->entry_count; entry++)
    if (lt_omp_entry_points_to_host(entry))
      LT_TRY(write_variable(module, entry->name, entry->host, entry->size));
  return NULL;
}

static lt_status point_to_host_functions(struct omp_module *module) {
  const struct omp_library *library = module->library;
  for (const struct omp_entry *entry = library->entries;
       entry < library->entries + library->entry_count; entry++)
    if (entry->kind == OMP_HOST_FUNCTION)
      LT_TRY(write_variable(module, entry->name, (const void *)&entry->host, sizeof entry->host));
  return NULL;
}

struct address_pair {
  char *host, *device;
};

static int by_host_address(const void *left, const void *right) {
  uintptr_t a = (uintptr_t)((const struct address_pair *)left)->host;
  uintptr_t b = (uintptr_t)((const struct address_pair *)right)->host;
  return (a > b) - (a < b);
}

static size_t pairs_for(const struct omp_entry *entry) {
  return entry->kind == OMP_VIRTUAL_TABLE ? entry->size / sizeof(void *)
                                          : entry->kind == OMP_INDIRECT_FUNCTION;
}

static lt_status upload_pairs(struct omp_module *module, struct address_pair *pairs, size_t count) {
  const struct omp_library *library = module->library;
  struct address_pair *next = pairs;
  for (const struct omp_entry *entry = library->entries; next < pairs + count; entry++) {
    char *device = NULL;
    if (entry->kind == OMP_VIRTUAL_TABLE &&
        !lt_symbols_find(&module->program->symbols, entry->name))
      device = entry->host; /* the link found no use for it */
    else if (pairs_for(entry))
      LT_TRY(address_of(module, entry, &device));
    for (size_t i = 0; i < pairs_for(entry); i++)
      *next++ = (struct address_pair){(char *)entry->host + i * sizeof(void *),
                                      device + i * sizeof(void *)};
  }
  qsort(pairs, count, sizeof *pairs, by_host_address);
  struct lt_device *core = module->device->core;
  LT_TRY(lt_block_alloc(core, LT_MEMORY_DEVICE, count * sizeof *pairs, &module->indirect_table));
  return lt_copy_now(
      &(struct lt_copy){module->indirect_table.address, core, pairs, NULL, count * sizeof *pairs});
}

/* Lets device code turn the host's address of a function into its own. */
static lt_status build_indirect_table(struct omp_module *module, uint64_t *count) {
  for (size_t i = 0; i < module->library->entry_count; i++)
    *count += pairs_for(&module->library->entries[i]);
  if (!*count)
    return NULL;
  struct address_pair *pairs = malloc(*count * sizeof *pairs);
  lt_status error = pairs ? upload_pairs(module, pairs, *count) : &lt_no_host_memory;
  free(pairs);
  return error;
}

static lt_status write_device_environment(struct omp_module *module) {
  static const char name[] = "__omp_rtl_device_environment";
  if (!lt_symbols_find(&module->program->symbols, name))
    return NULL;
  const struct lt_device_info *info = &module->device->core->info;
  const struct lt_settings *settings = lt_settings();
  struct tgt_device_environment environment = {
      .debug = (uint32_t)lt_setting_or(settings->omp_device_debug, 0),
      .device_count = lt_omp_device_count(),
      .device_number = module->device->number,
      .group_memory = (uint32_t)lt_setting_or(settings->omp_shared_memory_size, 0),
      .clock_hz = info->timer_hz,
      .resident_warps = (uint64_t)info->compute_units * info->threads_per_unit / info->warp_size,
  };
  LT_TRY(build_indirect_table(module, &environment.indirect_count));
  environment.indirect_table = module->indirect_table.address;
  return write_variable(module, name, &environment, sizeof environment);
}

/* The heap for LLVM 19's device runtime, whose allocator only advances a pointer and
 * never frees. */
static lt_status write_memory_pool(struct omp_module *module) {
  static const char name[] = "__omp_rtl_device_memory_pool";
  struct lt_device *core = module->device->core;
  if (!core->vendor->needs_memory_pool || !lt_symbols_find(&module->program->symbols, name))
    return NULL;
  size_t size =
      lt_setting_or(lt_settings()->omp_heap_size, lt_min(512 * LT_MIB, core->info.memory / 16));
  lt_status error = lt_block_alloc(core, LT_MEMORY_DEVICE, lt_max(size, 1), &module->memory_pool);
  if (error)
    return lt_error_wrap(error, "cannot make the heap, whose size LIBOMPTARGET_HEAP_SIZE sets");
  struct tgt_memory_pool pool = {module->memory_pool.address, size};
  return write_variable(module, name, &pool, sizeof pool);
}

static lt_status share_teams_icvs(struct omp_module *module) {
  static const char name[] = "__lighter_teams_icvs";
  if (!lt_symbols_find(&module->program->symbols, name))
    return NULL;
  struct lt_gpu_teams_icvs *icvs;
  LT_TRY(lt_omp_services_teams_icvs(module->device->core, &icvs));
  module->device->has_teams_icvs = true;
  return write_variable(module, name, (const void *)&icvs, sizeof(void *));
}

static lt_status set_up_device_runtime(struct omp_module *module) {
  const struct lt_image_symbol *marker =
      lt_symbols_find(&module->program->symbols, "__lighter_version");
  uint32_t version = 0;
  if (!marker)
    return write_memory_pool(module);
  if (marker->initial && marker->size == sizeof version)
    memcpy(&version, marker->initial, sizeof version);
  if (version != LT_GPU_VERSION)
    return lt_fail(LT_ERR_INVALID_BINARY,
                   "the %s has version %u of Lighter's device runtime, and this library serves "
                   "version %d; link the program again",
                   lt_image_name(module->image).text, version, LT_GPU_VERSION);
  const struct lt_device *core = module->device->core; /* bitcode and PTX may fit older GPUs */
  struct lt_target oldest = {.family = core->vendor->family,
                             .processor = core->vendor->oldest_processor};
  if (core->info.target.processor < oldest.processor)
    return lt_fail(LT_ERR_UNSUPPORTED, "%s is %s, and Lighter's device runtime needs %s or newer",
                   core->label, module->device->type.text, lt_target_name(&oldest).text);
  module->has_our_runtime = true;
  LT_TRY(share_teams_icvs(module));
  struct lt_gpu_services layout = {0};
  LT_TRY(lt_omp_services_provide(module->program, &layout, &module->services));
  module->prints = layout.output;
  return module->services ? write_variable(module, "__lighter_services", &layout, sizeof layout)
                          : NULL;
}

/* An image with this variable has two kinds of atomics. While it is 0, kernels use the faster kind,
 * which fails on the host's memory. The compiler pass host_atomics.c adds it for AMD GPUs. */
static const char reaches_host_memory[] = "__lighter_reaches_host_memory";

/* Defined if the program is linked with HIP, whose allocations Lighter cannot see. */
extern int hipHostMalloc(void **address, size_t size, unsigned flags)
    __attribute__((weak, visibility("default")));

static bool may_reach_host_memory(const struct omp_device *device) {
  return device->map.shares_host_memory || device->map.maps_in_place ||
         lt_memory_has_exposed_host() || hipHostMalloc;
}

static lt_status allow_fast_atomics(struct omp_module *module) {
  if (may_reach_host_memory(module->device) ||
      !lt_symbols_find(&module->program->symbols, reaches_host_memory))
    return NULL;
  module->has_fast_atomics = true;
  return write_variable(module, reaches_host_memory, &(uint32_t){0}, sizeof(uint32_t));
}

lt_status lt_omp_module_check_atomics(struct omp_module *module) {
  if (!may_reach_host_memory(module->device))
    return NULL;
  LT_TRY(write_variable(module, reaches_host_memory, &(uint32_t){1}, sizeof(uint32_t)));
  module->has_fast_atomics = false;
  lt_log(LT_LOG_INFO,
         "%s uses slower atomics from now on, since kernels can reach the host's memory",
         module->device->core->label);
  return NULL;
}

static lt_status run_constructors(struct omp_module *module) {
  if (module->prints)
    lt_omp_output_begin(module->services);
  lt_status error = lt_program_construct(module->program);
  if (module->prints)
    lt_omp_output_end(module->services, error);
  int exit_status = 0;
  if (!error)
    return NULL;
  error = lt_omp_read_abort_record(module->services, error, &exit_status);
  return error ? error
               : lt_fail(LT_ERR_UNKNOWN, "a device constructor exited with status %d", exit_status);
}

static lt_status ensure_loaded(struct omp_module *module);

static lt_status find_import(const struct omp_link *link, struct lt_import *out) {
  struct omp_module *provider = lt_omp_module_providing(link);
  LT_TRY(ensure_loaded(provider));
  uintptr_t address = lt_program_load_address(provider->program) + link->offset;
  *out = (struct lt_import){link->name, (void (*)(void))address};
  return NULL;
}

/* Loads the images that this one is linked with first. */
static lt_status load_on_cpu(struct omp_module *module) {
  const struct omp_linkage *linkage = &module->linkage;
  LT_TRY(lt_omp_linkage_resolve(&module->linkage));
  struct omp_imports routines;
  lt_omp_imports_list(module->image, module->device->number, linkage->link_count, &routines);
  struct lt_import *imports = calloc(linkage->link_count + routines.count + 1, sizeof *imports);
  if (!imports)
    return &lt_no_host_memory;
  memcpy(imports + linkage->link_count, routines.list, routines.count * sizeof *imports);
  lt_status error = NULL;
  for (size_t i = 0; !error && i < linkage->link_count; i++)
    error = find_import(&linkage->links[i], &imports[i]);
  if (!error)
    error = lt_program_load(module->device->core, module->image, imports, &module->program);
  free(imports);
  if (!error)
    module->calls = lt_omp_imports_prepare(&routines);
  return error;
}

static lt_status load(void *argument) {
  struct omp_module *module = argument;
  LT_TRY(lt_device_is_cpu(module->device->core)
             ? load_on_cpu(module)
             : lt_program_load(module->device->core, module->image, NULL, &module->program));
  const struct lt_symbols *symbols = &module->program->symbols;
  if (lt_symbols_find(symbols, "__llvm_rpc_client") ||
      lt_symbols_find(symbols, "__llvm_libc_rpc_client"))
    lt_log(LT_LOG_WARN,
           "the %s uses LLVM's C library for GPUs, whose calls to the host Lighter does "
           "not serve: a kernel that makes one will fail",
           lt_image_name(module->image).text);
  LT_TRY(write_device_environment(module));
  LT_TRY(set_up_device_runtime(module));
  LT_TRY(allow_fast_atomics(module));
  if (module->library->requirements & TGT_REQUIRES_SHARED_MEMORY)
    LT_TRY(point_to_host_variables(module));
  LT_TRY(point_to_host_functions(module));
  return run_constructors(module);
}

static lt_status ensure_loaded(struct omp_module *module) {
  LT_TRY(lt_once(&module->loaded, load, module));
  lt_omp_report_image_loaded(&module->report);
  return NULL;
}

lt_status lt_omp_module_address(struct omp_module *module, const struct omp_entry *entry,
                                char **out) {
  LT_TRY(ensure_loaded(module));
  return address_of(module, entry, out);
}

struct kernel_search {
  struct omp_module *module;
  const char *name;
  struct omp_kernel *kernel;
};

static lt_status find_kernel(void *argument) {
  const struct kernel_search *search = argument;
  struct lt_program *program = search->module->program;
  struct omp_kernel *kernel = search->kernel;
  LT_TRY(lt_program_find(program, search->name, LT_SYMBOL_KERNEL, &kernel->symbol));
  kernel->has_our_runtime = search->module->has_our_runtime;
  kernel->calls = search->module->calls;

  struct lt_text name = {0};
  lt_text_add(&name, "%s_kernel_environment", search->name);
  if (!name.length)
    return &lt_no_host_memory;
  const struct lt_image_symbol *environment =
      lt_symbols_find(&program->symbols, lt_text_get(&name));
  lt_text_free(&name);
  if (environment && environment->initial)
    memcpy(&kernel->environment, environment->initial,
           lt_min(environment->size, sizeof kernel->environment));
  return NULL;
}

lt_status lt_omp_module_find_kernel(struct omp_module *module, const struct omp_entry *entry,
                                    const struct omp_kernel **out) {
  struct kernel_search search = {module, entry->name,
                                 &module->kernels[entry - module->library->entries]};
  LT_TRY(ensure_loaded(module));
  LT_TRY(lt_once(&search.kernel->found, find_kernel, &search));
  *out = search.kernel;
  return NULL;
}
