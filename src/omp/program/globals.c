/* The mapping engine knows a global as an omp_entry, and calls back here for its name
 * and address. */
#include "omp/program/globals.h"

#include <string.h>

#include "base/log.h"
#include "mapping/permanent.h"

static lt_status find_address(const void *global, struct lt_map_device *device, char **out) {
  const struct omp_entry *entry = global;
  unsigned number = LT_CONTAINER(device, struct omp_device, map)->number;
  return lt_omp_module_address(entry->library->modules[number], entry, out);
}

/* For a `link` variable, the global is the compiler's pointer to it. Users know the variable. */
static struct lt_substring name_of(const void *global) {
  const char *name = ((const struct omp_entry *)global)->name;
  const char *suffix = strstr(name, TGT_LINK_POINTER_SUFFIX);
  return (struct lt_substring){(int)(suffix ? (size_t)(suffix - name) : strlen(name)), name};
}

void lt_omp_globals_init(struct omp_library *library) {
  library->map.memory = library->object.memory;
  library->map.constants = library->object.constants;
  library->map.find_address = find_address;
  library->map.name = name_of;
}

static void note_duplicate(struct omp_entry *entry) {
  if (entry->is_duplicate)
    return;
  entry->is_duplicate = true;
  entry->next_duplicate = entry->library->duplicates;
  entry->library->duplicates = entry;
}

lt_status lt_omp_globals_declare(struct omp_library *library, struct omp_device *device) {
  LT_TRY(lt_map_declare_library(&device->map, &library->map));
  for (size_t i = 0; i < library->entry_count; i++) {
    struct omp_entry *entry = &library->entries[i];
    void *first = NULL;
    /* A function is mapped by its first byte, which is enough to translate pointers to it. */
    size_t size = entry->kind == OMP_VARIABLE ? entry->size : entry->kind == OMP_INDIRECT_FUNCTION;
    if (size)
      LT_TRY(lt_map_declare_global(&device->map, &library->map, entry, entry->host, size, &first));
    if (first && entry->kind == OMP_VARIABLE && !lt_omp_entry_points_to_host(entry)) {
      note_duplicate(first);
      note_duplicate(entry);
    }
    if (lt_omp_entry_points_to_host(entry) && !entry->is_link)
      LT_TRY(lt_map_declare_in_place(&device->map, *(void **)entry->host));
  }
  return NULL;
}

static bool is_loaded(struct omp_module *module) {
  return module && lt_once_is_done(&module->loaded) && !module->loaded.outcome;
}

static bool is_foreign_variable(const struct omp_entry *entry) {
  uintptr_t host = (uintptr_t)entry->host;
  return entry->kind == OMP_VARIABLE &&
         !lt_range_covers(&entry->library->object.memory, host, host + 1);
}

bool lt_omp_globals_may_outlive(const struct omp_library *library) {
  bool has_run = false;
  for (unsigned i = 0; i < library->devices_considered; i++)
    has_run |= is_loaded(library->modules[i]);
  for (size_t i = 0; has_run && i < library->entry_count; i++)
    if (is_foreign_variable(&library->entries[i]))
      return true;
  return false;
}

static void keep_value(const struct omp_entry *entry, struct omp_device *device) {
  lt_status error = lt_map_locate_global(&device->map, &entry->library->map, entry->host);
  /* The image may not have the variable, or the device may have shut down. */
  if (error && error->code != LT_ERR_NOT_FOUND && error->code != LT_ERR_UNINITIALIZED)
    lt_log(LT_LOG_ERROR, "\"%s\" loses its value on the device with the library that is closed: %s",
           entry->name, error->text);
}

void lt_omp_globals_keep_values(const struct omp_library *library) {
  for (struct omp_entry *entry = library->duplicates; entry; entry = entry->next_duplicate)
    for (unsigned i = 0; i < lt_omp_device_count(); i++)
      if (is_foreign_variable(entry) && is_loaded(library->modules[i]))
        keep_value(entry, lt_omp_device_at(i));
}

/* A constant is the same in every image, and cannot be written in some. */
static bool is_constant(struct omp_entry *entry) {
  if (!entry->has_known_access) {
    struct lt_range constants = lt_object_at(entry->host).constants;
    entry->is_constant =
        lt_range_covers(&constants, (uintptr_t)entry->host, (uintptr_t)entry->host + 1);
    entry->has_known_access = true;
  }
  return entry->is_constant;
}

/* For every target, clang names the function that destroys a global object after it. */
static lt_status seek_destructors(void *argument) {
  static const char prefix[] = "__dtor_";
  struct omp_module *module = argument;
  const struct lt_image *image = &module->program->image;
  module->has_destructors = memmem(image->bytes, image->size, prefix, sizeof prefix - 1);
  return NULL;
}

static lt_status add_global(struct omp_module *module, const struct omp_entry *entry,
                            struct lt_construct *construct) {
  char *address;
  LT_TRY(lt_omp_module_address(module, entry, &address));
  LT_EACH_ITEM (item, construct) {
    if (item->role != LT_ROLE_GLOBAL || item->begin != entry->host)
      continue;
    struct lt_substring name = name_of(entry);
    return item->base == address
               ? NULL
               : lt_fail(LT_ERR_UNSUPPORTED,
                         "the region uses device code from two libraries that each define "
                         "\"%.*s\"; define it in only one, or put the code in one library",
                         name.length, name.text);
  }
  struct lt_map_item *item = lt_construct_add_item(construct);
  if (!item)
    return &lt_no_host_memory;
  *item = (struct lt_map_item){.base = address,
                               .begin = entry->host,
                               .size = entry->size,
                               .flags = module->has_destructors ? LT_MAP_SWAP : 0,
                               .library = &module->library->map,
                               .argument = -1,
                               .parent = -1,
                               .role = LT_ROLE_GLOBAL};
  construct->has_globals = true;
  return NULL;
}

/* NOLINTNEXTLINE(misc-no-recursion): links form no circle */
lt_status lt_omp_globals_add_duplicates(struct omp_module *module, struct lt_construct *construct) {
  for (struct omp_entry *entry = module->library->duplicates; entry;
       entry = entry->next_duplicate) {
    LT_TRY(lt_once(&module->sought_destructors, seek_destructors, module));
    if (!is_constant(entry))
      LT_TRY(add_global(module, entry, construct));
  }
  const struct omp_link *links = module->linkage.links;
  for (size_t i = 0; i < module->linkage.link_count; i++)
    if (!i || links[i].provider != links[i - 1].provider)
      LT_TRY(lt_omp_globals_add_duplicates(lt_omp_module_providing(&links[i]), construct));
  return NULL;
}
