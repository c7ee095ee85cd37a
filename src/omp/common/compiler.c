/* Reads the compiler's version from the name of the libomptarget that an object needs. */
#include "omp/common/compiler.h"

#include <stdlib.h>

#include "base/process/object.h"

struct search {
  uintptr_t address;
  unsigned version;
};

static void read_version(const struct lt_object *object, void *data) {
  static const char prefix[] = "libomptarget.so.";
  struct search *search = data;
  const char *name = lt_object_dependency(object, prefix);
  if (name &&
      (!search->version || lt_range_covers(&object->memory, search->address, search->address + 1)))
    search->version = (unsigned)strtoul(name + sizeof prefix - 1, NULL, 10);
}

unsigned lt_omp_llvm_version_at(const void *address) {
  struct search search = {.address = (uintptr_t)address};
  lt_object_visit_named("", read_version, &search);
  return search.version;
}
