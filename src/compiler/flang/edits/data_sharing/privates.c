/* Implements `private` and `firstprivate` on the `target` construct itself.
 *
 * flang accepts those clauses only with an experimental option, which plugin.cpp sets. It then
 * cannot defer the region, and makes each thread allocate its own copy of an array. It fills that
 * copy from a map, which may hold older values and is copied back. This edit turns each item into a
 * private map or a local, so that the runtime makes the single copy that the region should have, as
 * it does for C.
 *
 * Allocatables, pointers, and types with allocatable components are left to flang. */
#include <stdlib.h>

#include "compiler/flang/edits.h"
#include "compiler/flang/hlfir/maps.h"

/* One variable of the clauses. */
struct item {
  MlirOperation target;
  MlirValue argument; /* the private copy */
  int map_index;      /* or -1 */
  bool is_firstprivate;
};

static MlirOperation map_at(MlirOperation target, int index) {
  return hlfir_definition(hlfir_operand(target, TARGET_MAPS, index));
}

static unsigned flags_for(const struct item *item) {
  return HLFIR_MAP_PRIVATE | (item->is_firstprivate ? HLFIR_MAP_TO : 0);
}

/* Handles a variable with a descriptor. The map of the data stops being a member of the
 * descriptor's map, and so becomes a kernel argument. The region gets a copy of the descriptor that
 * points to it. */
static MlirValue replace_with_descriptor(const struct item *item, bool is_string) {
  MlirOperation target = item->target, holder = map_at(target, item->map_index);
  MlirValue member = hlfir_operand(holder, MAP_MEMBERS, 0);
  MlirOperation data = hlfir_definition(member);
  int index = 0;
  while (hlfir_operand(target, TARGET_MAPS, index).ptr != member.ptr)
    index++;
  hlfir_clear_segment(holder, MAP_MEMBERS);
  hlfir_remove_attribute(holder, "members_index");
  hlfir_map_by_reference(holder, HLFIR_MAP_PRIVATE | HLFIR_MAP_TO);
  hlfir_set_operand(
      data, MAP_VARIABLE, 0,
      hlfir_build_load(hlfir_before(data), hlfir_operand(data, MAP_POINTER_FIELD, 0)));
  hlfir_clear_segment(data, MAP_POINTER_FIELD);
  hlfir_map_by_reference(data, flags_for(item));

  struct hlfir_place place = hlfir_at_start(target);
  MlirValue sent = hlfir_kernel_argument(target, TARGET_MAPS, item->map_index);
  MlirValue copy = hlfir_build_local(place, hlfir_mapped_type(holder));
  hlfir_build_store(place, hlfir_build_load(place, sent), copy);
  hlfir_build_set_address(place, copy, hlfir_kernel_argument(target, TARGET_MAPS, index));
  return is_string ? hlfir_build_load(place, copy) : copy;
}

/* Returns what the region can use in place of flang's private copy, or null to leave the item to
 * flang. */
static MlirValue replace(const struct item *item) {
  MlirType type = mlirValueGetType(item->argument), inside = hlfir_type_inside(type);
  if (hlfir_has_indirect_parts(inside))
    return (MlirValue){0};
  if (item->map_index < 0)
    return hlfir_kind_of(type) == HLFIR_REFERENCE && hlfir_kind_of(inside) == HLFIR_OTHER
               ? hlfir_build_local(hlfir_at_start(item->target), inside)
               : (MlirValue){0};
  MlirOperation map = map_at(item->target, item->map_index);
  if (hlfir_operand_count(map, MAP_MEMBERS) == 1)
    return replace_with_descriptor(item, hlfir_kind_of(type) != HLFIR_REFERENCE);
  if (hlfir_operand_count(map, MAP_MEMBERS) || hlfir_kind_of(type) != HLFIR_REFERENCE)
    return (MlirValue){0};
  if (hlfir_kind_of(inside) == HLFIR_OTHER && hlfir_is_by_copy(map))
    hlfir_set_map_flags(map, HLFIR_MAP_IMPLICIT);
  else
    hlfir_map_by_reference(map, flags_for(item));
  return hlfir_kernel_argument(item->target, TARGET_MAPS, item->map_index);
}

static void edit_target(MlirOperation module, MlirOperation target) {
  MlirContext context = mlirOperationGetContext(target);
  MlirAttribute symbols = hlfir_attribute(target, "private_syms");
  MlirAttribute indices = hlfir_attribute(target, "private_maps");
  int count = hlfir_operand_count(target, TARGET_PRIVATES), kept = 0;
  MlirAttribute *kept_symbols = hlfir_allocate((size_t)count, sizeof *kept_symbols);
  int64_t *kept_indices = hlfir_allocate((size_t)count, sizeof *kept_indices);
  for (int i = 0; i < count; i++) {
    MlirAttribute symbol = mlirArrayAttrGetElement(symbols, i);
    struct item item = {target, hlfir_kernel_argument(target, TARGET_PRIVATES, kept),
                        indices.ptr ? (int)mlirDenseI64ArrayGetElement(indices, i) : -1,
                        hlfir_is_firstprivate(module, symbol)};
    MlirValue replacement = replace(&item);
    if (replacement.ptr) {
      mlirValueReplaceAllUsesOfWith(item.argument, replacement);
      mlirBlockEraseArgument(hlfir_body(target),
                             (unsigned)mlirBlockArgumentGetArgNumber(item.argument));
      hlfir_remove_operand(target, TARGET_PRIVATES, kept);
    } else {
      kept_symbols[kept] = symbol;
      kept_indices[kept++] = item.map_index;
    }
  }
  hlfir_remove_attribute(target, "private_syms");
  hlfir_remove_attribute(target, "private_maps");
  if (kept) {
    hlfir_set_attribute(target, "private_syms", mlirArrayAttrGet(context, kept, kept_symbols));
    hlfir_set_attribute(target, "private_maps", mlirDenseI64ArrayGet(context, kept, kept_indices));
  }
  free(kept_indices);
  free(kept_symbols);
}

void lt_edit_privates(MlirOperation module) {
  struct hlfir_list targets = hlfir_find(module, "omp.target");
  HLFIR_EACH (target, targets)
    if (hlfir_operand_count(target, TARGET_PRIVATES))
      edit_target(module, target);
  hlfir_list_free(&targets);
}
