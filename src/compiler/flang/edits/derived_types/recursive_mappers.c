/* Lets a mapper call itself, directly or through others, as the mapper of a recursive type does.
 *
 * flang generates each mapper's callees before the mapper, so on a cycle it recurses for ever. This
 * edit redirects the call that closes the cycle to a placeholder (see placeholders.h). At run time
 * the recursion stops where the data ends.
 *
 * Pointers can form a cycle in the data too, and OpenMP does not require following them. So where
 * the cycle of calls includes a pointer that one of flang's generated mappers follows, the closing
 * call is simply removed. */
#include "compiler/flang/edits.h"
#include "compiler/flang/hlfir/maps.h"
#include "compiler/flang/placeholders.h"

/* The chain of mappers that leads to a map, from the innermost outwards. */
struct path {
  MlirStringRef mapper;
  bool is_by_pointer; /* reached through a pointer that flang chose to follow */
  const struct path *outer;
};

static bool is_implicitly_followed_pointer(MlirOperation map) {
  MlirOperation mapper = hlfir_enclosing(map, "omp.declare_mapper");
  MlirType type = hlfir_mapped_type(map);
  return mapper.ptr && hlfir_is_generated_mapper(mapper) &&
         hlfir_kind_of(type) == HLFIR_DESCRIPTOR && !hlfir_is_allocatable(type);
}

static void break_cycles(MlirOperation module, MlirOperation map, const struct path *outer) {
  if (!hlfir_has_attribute(map, "mapper_id"))
    return;
  struct path path = {hlfir_string_attribute(map, "mapper_id"), is_implicitly_followed_pointer(map),
                      outer};
  for (bool has_pointer = path.is_by_pointer; outer; outer = outer->outer) {
    if (mlirStringRefEqual(outer->mapper, path.mapper)) {
      if (has_pointer)
        hlfir_remove_attribute(map, "mapper_id");
      else
        hlfir_use_placeholder(map, RECURSION_PREFIX, path.mapper, false);
      return;
    }
    has_pointer |= outer->is_by_pointer;
  }
  struct hlfir_list parts = hlfir_find(hlfir_symbol(module, path.mapper), "omp.map.info");
  HLFIR_EACH (part, parts)
    break_cycles(module, part, &path);
  hlfir_list_free(&parts);
}

void lt_edit_recursive_mappers(MlirOperation module) {
  struct hlfir_list maps = hlfir_find(module, "omp.map.info");
  HLFIR_EACH (map, maps)
    if (!hlfir_enclosing(map, "omp.declare_mapper").ptr)
      break_cycles(module, map, NULL);
  hlfir_list_free(&maps);
}
