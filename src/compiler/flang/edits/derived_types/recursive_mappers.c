/* Lets a mapper come to call itself, as that of a type which holds itself does.
 *
 * flang writes out each mapper's callees before the mapper, and so never ends. Here the call that
 * closes the circle is of a placeholder. At run time the data's own end stops the recursion.
 *
 * Pointers may lead round for ever, and OpenMP does not ask that they be followed. So a circle in
 * which one of flang's own mappers follows a pointer is just cut. */
#include "compiler/flang/edits.h"
#include "compiler/flang/hlfir/maps.h"
#include "compiler/flang/placeholders.h"

/* The mappers that lead to a map, from the innermost out. */
struct path {
  MlirStringRef mapper;
  bool is_by_pointer; /* which flang chose to follow */
  const struct path *outer;
};

static bool is_flangs_pointer(MlirOperation map) {
  MlirOperation mapper = hlfir_enclosing(map, "omp.declare_mapper");
  MlirType type = hlfir_mapped_type(map);
  return mapper.ptr && hlfir_is_flangs_mapper(mapper) && hlfir_kind_of(type) == HLFIR_DESCRIPTOR &&
         !hlfir_is_allocatable(type);
}

static void open_circles(MlirOperation module, MlirOperation map, const struct path *outer) {
  if (!hlfir_has(map, "mapper_id"))
    return;
  struct path path = {hlfir_string(map, "mapper_id"), is_flangs_pointer(map), outer};
  for (bool has_pointer = path.is_by_pointer; outer; outer = outer->outer) {
    if (mlirStringRefEqual(outer->mapper, path.mapper)) {
      if (has_pointer)
        hlfir_unset(map, "mapper_id");
      else
        hlfir_use_placeholder(map, RECURSION_PREFIX, path.mapper, false);
      return;
    }
    has_pointer |= outer->is_by_pointer;
  }
  struct hlfir_list parts = hlfir_find(hlfir_symbol(module, path.mapper), "omp.map.info");
  HLFIR_EACH (part, parts)
    open_circles(module, part, &path);
  hlfir_list_free(&parts);
}

void lt_edit_recursive_mappers(MlirOperation module) {
  struct hlfir_list maps = hlfir_find(module, "omp.map.info");
  HLFIR_EACH (map, maps)
    if (!hlfir_enclosing(map, "omp.declare_mapper").ptr)
      open_circles(module, map, NULL);
  hlfir_list_free(&maps);
}
