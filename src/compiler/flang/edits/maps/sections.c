/* Makes the map of an array section cover the storage from the section's first element to its last.
 *
 * flang computes the wrong start for a section with a scalar subscript, or of rank 3 or more. It
 * takes the element size from the declared type, which is too small for variable-length strings and
 * polymorphic variables, and it ignores a descriptor's strides. This edit turns each such map into
 * one range, computed from the array's real strides.
 *
 * For a `declare target` variable flang ignores the section's start, so the edit hides which
 * variable the map is of. It cannot do that for a `link` variable, which flang must recognise. The
 * program therefore stops unless a section of a `link` array starts at the array's first element.
 *
 * OpenMP requires a mapped section to be contiguous. A section with gaps still works if the gaps
 * that are copied back were first copied to the device. With `map(from:)` they were not, so the
 * program stops rather than overwrite them. */
#include "compiler/flang/edits.h"
#include "compiler/flang/hlfir/maps.h"

static void stop_if_gaps(struct hlfir_place place, const struct hlfir_section *section,
                         MlirValue size) {
  MlirValue used = section->element;
  for (int i = 0; i < section->rank; i++)
    used = hlfir_build_binary(place, "arith.muli", used, section->dimensions[i].count);
  used = hlfir_build_select(place, section->is_empty, size, used);
  hlfir_build_fatal_error(
      hlfir_build_if(place, hlfir_build_compare(place, used, HLFIR_LESS, size)),
      "lighter: error: map(from:) of an array or section that is not contiguous; use "
      "map(tofrom:), or `target update from`");
}

static void map_range(MlirOperation construct, MlirOperation map,
                      const struct hlfir_section *section) {
  struct hlfir_place place = hlfir_before(map);
  place.location = mlirOperationGetLocation(construct); /* the map's may be the declaration's */
  MlirValue zero = hlfir_build_integer(place, "index", 0);
  MlirValue one = hlfir_build_integer(place, "index", 1);
  MlirValue low = zero, high = section->element;
  for (int i = 0; i < section->rank; i++) {
    MlirValue stride = section->dimensions[i].stride;
    MlirValue first = hlfir_build_binary(place, "arith.muli", section->dimensions[i].first, stride);
    MlirValue steps = hlfir_build_binary(place, "arith.subi", section->dimensions[i].count, one);
    MlirValue last = hlfir_build_binary(place, "arith.addi", first,
                                        hlfir_build_binary(place, "arith.muli", steps, stride));
    low = hlfir_build_binary(place, "arith.addi", low,
                             hlfir_build_binary(place, "arith.minsi", first, last));
    high = hlfir_build_binary(place, "arith.addi", high,
                              hlfir_build_binary(place, "arith.maxsi", first, last));
  }
  MlirValue size = hlfir_build_binary(place, "arith.subi", high, low);
  if (section->rank && !hlfir_is(construct, "omp.declare_mapper.info") &&
      (hlfir_map_flags(map) & (HLFIR_MAP_TO | HLFIR_MAP_FROM)) == HLFIR_MAP_FROM)
    stop_if_gaps(place, section, size);
  enum hlfir_declare_target_kind kind =
      section->rank ? hlfir_map_declare_target_kind(map) : HLFIR_NOT_DECLARE_TARGET;
  if (kind == HLFIR_DECLARE_TARGET_LINK &&
      !hlfir_is_for_device(hlfir_enclosing(map, "builtin.module")))
    hlfir_build_fatal_error(
        hlfir_build_if(place, hlfir_build_compare(place, low, HLFIR_UNEQUAL, zero)),
        "lighter: error: flang 22 misplaces this section of a `link` array; start it "
        "at the first element");
  hlfir_set_map_range(map, section, low, size);
  if (kind == HLFIR_DECLARE_TARGET_ENTER)
    hlfir_hide_address(map, MAP_VARIABLE, 0);
}

static void edit_map(MlirOperation construct, MlirValue item) {
  struct hlfir_section section;
  if (hlfir_build_section(hlfir_definition(item), &section))
    map_range(construct, hlfir_definition(item), &section);
}

void lt_edit_sections(MlirOperation module) {
  struct hlfir_list constructs =
      hlfir_find(module, "omp.target omp.target_data omp.target_enter_data omp.target_exit_data");
  HLFIR_EACH (construct, constructs)
    for (int i = 0, segment = hlfir_map_segment(construct);
         i < hlfir_operand_count(construct, segment); i++)
      edit_map(construct, hlfir_operand(construct, segment, i));
  hlfir_list_free(&constructs);
  struct hlfir_list mappers = hlfir_find(module, "omp.declare_mapper.info");
  HLFIR_EACH (mapper, mappers)
    for (intptr_t i = 0; i < mlirOperationGetNumOperands(mapper); i++)
      edit_map(mapper, mlirOperationGetOperand(mapper, i));
  hlfir_list_free(&mappers);
}
