/* The mapping engine knows a global as an omp_entry, and calls back here for its name
 * and address. */
#include "omp/program/globals.h"

#include <string.h>

#include "mapping/permanent.h"
#include "omp/program/module.h"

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

lt_status lt_omp_globals_declare(struct omp_library *library, struct omp_device *device) {
  LT_TRY(lt_map_declare_library(&device->map, &library->map));
  for (size_t i = 0; i < library->entry_count; i++) {
    const struct omp_entry *entry = &library->entries[i];
    /* A function is mapped by its first byte, which is enough to translate pointers to it. */
    size_t size = entry->kind == OMP_VARIABLE ? entry->size : entry->kind == OMP_INDIRECT_FUNCTION;
    if (size)
      LT_TRY(lt_map_declare_global(&device->map, &library->map, entry, entry->host, size));
    if (lt_omp_entry_points_to_host(entry) && !entry->is_link)
      LT_TRY(lt_map_declare_in_place(&device->map, *(void **)entry->host));
  }
  return NULL;
}
