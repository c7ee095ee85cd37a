/* The mapping engine knows a global as an omp_entry, and calls back here for its name
 * and address. */
#include "omp/program/globals.h"

#include <string.h>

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
  library->map = (struct lt_map_library){library->object.memory, library->object.constants,
                                         find_address, name_of};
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

/* A constant is the same in every image, and cannot be written in some. */
static bool is_constant(struct omp_entry *entry) {
  if (!entry->has_known_access) {
    struct lt_range constants = lt_omp_object_at(entry->host).constants;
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

lt_status lt_omp_globals_add_duplicates(struct omp_module *module, struct lt_construct *construct) {
  LT_TRY(lt_once(&module->sought_destructors, seek_destructors, module));
  for (struct omp_entry *entry = module->library->duplicates; entry;
       entry = entry->next_duplicate) {
    char *address;
    if (is_constant(entry))
      continue;
    LT_TRY(lt_omp_module_address(module, entry, &address));
    struct lt_map_item *item = lt_construct_add_item(construct);
    if (!item)
      return &lt_no_host_memory;
    *item = (struct lt_map_item){.base = address,
                                 .begin = entry->host,
                                 .size = entry->size,
                                 .flags = module->has_destructors ? LT_MAP_SWAP : 0,
                                 .argument = -1,
                                 .parent = -1,
                                 .role = LT_ROLE_GLOBAL};
    construct->library = &module->library->map;
  }
  return NULL;
}
