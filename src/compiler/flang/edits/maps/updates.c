/* Makes `target update` copy exactly the elements of its sections.
 *
 * flang has the faults that sections.c lists. It also copies a section that is not contiguous, such
 * as a row or a block of a matrix, as if it were. After this edit, the directive still copies each
 * item that is contiguous at run time. For any other item it copies nothing, and is followed by
 * loops that update one contiguous run after another, with the same clauses except `nowait`. */
#include "compiler/flang/edits.h"
#include "compiler/flang/hlfir/maps.h"

/* A section, divided into contiguous runs of equal size. */
struct runs {
  MlirValue start, size;
  MlirValue counts[HLFIR_MAX_RANK]; /* 1 for a dimension that is inside a run */
  MlirValue is_single;
};

static struct runs find_runs(struct hlfir_place place, const struct hlfir_section *section) {
  MlirValue one = hlfir_build_integer(place, "index", 1);
  struct runs runs = {.start = hlfir_build_integer(place, "index", 0),
                      .size = section->element,
                      .is_single = hlfir_build_integer(place, "i1", -1)};
  for (int i = 0; i < section->rank; i++) {
    MlirValue count = section->dimensions[i].count, stride = section->dimensions[i].stride;
    runs.start = hlfir_build_binary(
        place, "arith.addi", runs.start,
        hlfir_build_binary(place, "arith.muli", section->dimensions[i].first, stride));
    MlirValue joins =
        hlfir_build_binary(place, "arith.ori", hlfir_build_compare(place, count, HLFIR_EQUAL, one),
                           hlfir_build_compare(place, stride, HLFIR_EQUAL, runs.size));
    runs.is_single = hlfir_build_binary(place, "arith.andi", runs.is_single, joins);
    runs.counts[i] = hlfir_build_select(place, runs.is_single, one, count);
    runs.size = hlfir_build_binary(place, "arith.muli", runs.size,
                                   hlfir_build_select(place, runs.is_single, count, one));
  }
  return runs;
}

/* Builds a map of the same data that is not a member of a derived type's map. It is detached from
 * the descriptor too, unless a mapper needs the descriptor to find the elements. */
static MlirOperation build_standalone_map(struct hlfir_place place, MlirOperation map) {
  if (hlfir_has_attribute(map, "mapper_id"))
    return hlfir_build_copy(place, map);
  MlirValue field = hlfir_operand(map, MAP_POINTER_FIELD, 0);
  MlirValue data = field.ptr ? hlfir_build_load(place, field) : hlfir_operand(map, MAP_VARIABLE, 0);
  MlirOperation standalone = hlfir_build_map(place, data, hlfir_map_flags(map));
  hlfir_set_attribute(standalone, "var_type", hlfir_attribute(map, "var_type"));
  if (hlfir_has_attribute(map, "name"))
    hlfir_set_attribute(standalone, "name", hlfir_attribute(map, "name"));
  return standalone;
}

static void update_each_run(MlirOperation update, MlirOperation map,
                            const struct hlfir_section *section, const struct runs *runs) {
  struct hlfir_place place = hlfir_after(update);
  MlirValue is_done = hlfir_build_binary(place, "arith.ori", runs->is_single, section->is_empty);
  place = hlfir_build_if(
      place, hlfir_build_compare(place, is_done, HLFIR_EQUAL, hlfir_build_integer(place, "i1", 0)));
  MlirValue zero = hlfir_build_integer(place, "index", 0);
  MlirValue one = hlfir_build_integer(place, "index", 1);
  MlirValue start = runs->start, index;
  for (int i = HLFIR_MAX_RANK - 1; i >= 0; i--) {
    if (i >= section->rank)
      continue;
    place = hlfir_build_loop(place, zero,
                             hlfir_build_binary(place, "arith.subi", runs->counts[i], one), &index);
    start = hlfir_build_binary(
        place, "arith.addi", start,
        hlfir_build_binary(place, "arith.muli", index, section->dimensions[i].stride));
  }
  MlirOperation run = build_standalone_map(place, map);
  hlfir_set_map_range(run, section, start, runs->size);
  MlirOperation copy = hlfir_build_copy(place, update);
  hlfir_remove_attribute(copy, "nowait");
  hlfir_clear_segment(copy, MOTION_MAPS);
  hlfir_append_operand(copy, MOTION_MAPS, mlirOperationGetResult(run, 0));
}

void lt_edit_updates(MlirOperation module) {
  struct hlfir_list updates = hlfir_find(module, "omp.target_update");
  HLFIR_EACH (update, updates)
    for (int i = 0; i < hlfir_operand_count(update, MOTION_MAPS); i++) {
      MlirOperation map = hlfir_definition(hlfir_operand(update, MOTION_MAPS, i));
      struct hlfir_section section;
      if (!hlfir_build_section(map, &section))
        continue;
      struct hlfir_place place = hlfir_before(map);
      struct runs runs = find_runs(place, &section);
      hlfir_set_map_range(map, &section, runs.start,
                          hlfir_build_select(place, runs.is_single, runs.size,
                                             hlfir_build_integer(place, "index", 0)));
      if (section.rank && hlfir_map_declare_target_kind(map) != HLFIR_NOT_DECLARE_TARGET)
        hlfir_hide_address(map, MAP_VARIABLE, 0);
      if (section.rank)
        update_each_run(update, map, &section, &runs);
    }
  hlfir_list_free(&updates);
}
