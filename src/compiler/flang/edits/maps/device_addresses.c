/* Implements `use_device_addr` and `use_device_ptr` in place of flang.
 *
 * For an array with a descriptor, flang gives the host's code the address of the device's
 * descriptor, and for a `c_ptr` it gives the address of the variable. With a false `if` it skips
 * the block. This edit removes the clauses, and starts the block with a call of omp_get_mapped_ptr
 * for each item. The block gets its own descriptor or `c_ptr`, which holds the device address, or
 * the host address if the item is not mapped, as OpenMP 5.2 specifies.
 *
 * A `target` region inside the block would map the device address as if it were a host address. So
 * each item that such a region uses without a clause is added to its `has_device_addr`. */
#include "compiler/flang/edits.h"
#include "compiler/flang/hlfir/maps.h"

/* One item of the clauses. `place` is where the block's own variable for it is built. */
struct item {
  MlirOperation construct, map;
  struct hlfir_place place;
};

/* Returns the map whose bounds say which part of the array is on the device. That is the
 * construct's own map of the same variable, unless the item is itself a section. */
static MlirOperation bounding_map(const struct item *item) {
  MlirStringRef name = hlfir_string_attribute(item->map, "name");
  if (name.length && name.data[name.length - 1] == ')')
    return item->map;
  for (int i = 0; i < hlfir_operand_count(item->construct, DATA_MAPS); i++) {
    MlirOperation map = hlfir_definition(hlfir_operand(item->construct, DATA_MAPS, i));
    if (hlfir_mapped_variable(map).ptr == hlfir_mapped_variable(item->map).ptr)
      return map;
  }
  return item->map;
}

/* Returns the offset of the mapped part from the array's first element, in bytes. `descriptor` is
 * null for a scalar. */
static MlirValue build_offset(const struct item *item, MlirValue descriptor) {
  struct hlfir_place place = item->place;
  MlirOperation map = bounding_map(item);
  MlirValue offset = hlfir_build_integer(place, "index", 0);
  for (int i = 0; descriptor.ptr && i < hlfir_operand_count(map, MAP_BOUNDS); i++) {
    MlirValue first = hlfir_operand(hlfir_definition(hlfir_operand(map, MAP_BOUNDS, i)), 0, 0);
    offset = hlfir_build_binary(
        place, "arith.addi", offset,
        hlfir_build_binary(place, "arith.muli",
                           hlfir_build_convert(place, mlirValueGetType(offset), first),
                           hlfir_build_dimension(place, descriptor, i).stride));
  }
  return hlfir_build_convert(place, hlfir_type(place, "i64"), offset);
}

/* Replaces the host address in `holder` with the device address, if the item is mapped. */
static void translate(struct item item, MlirValue holder, MlirValue descriptor) {
  MlirValue condition = hlfir_operand(item.construct, DATA_IF, 0);
  if (condition.ptr)
    item.place = hlfir_build_if(item.place, condition);
  struct hlfir_place place = item.place;
  MlirValue device = hlfir_operand(item.construct, DATA_DEVICE, 0);
  MlirType number = hlfir_type(place, "i32"), integer = hlfir_type(place, "i64");
  device = device.ptr ? hlfir_build_convert(place, number, device)
                      : hlfir_build_call(place, "omp_get_default_device", number, HLFIR_NO_VALUES);
  MlirValue offset = build_offset(&item, descriptor);
  MlirValue host =
      hlfir_build_binary(place, "arith.addi", hlfir_build_get_address(place, holder), offset);
  MlirValue found =
      hlfir_build_call(place, "omp_get_mapped_ptr", integer, HLFIR_VALUES(host, device));
  place = hlfir_build_if(place, hlfir_build_compare(place, found, HLFIR_UNEQUAL,
                                                    hlfir_build_integer(place, "i64", 0)));
  hlfir_build_set_address(place, holder, hlfir_build_binary(place, "arith.subi", found, offset));
}

/* `variable` is a descriptor, or the address of a descriptor or of a `c_ptr`. An absent optional
 * argument stays absent. */
static MlirValue build_translated_copy(struct item item, MlirValue variable) {
  struct hlfir_place place = item.place;
  MlirType type = mlirValueGetType(variable);
  bool is_value = hlfir_kind_of(type) == HLFIR_DESCRIPTOR;
  MlirValue copy = hlfir_build_local(place, is_value ? type : hlfir_type_inside(type));
  MlirValue is_present = hlfir_build_is_present(place, variable);
  item.place = hlfir_build_if(place, is_present);
  MlirValue value = is_value ? variable : hlfir_build_load(item.place, variable);
  hlfir_build_store(item.place, value, copy);
  translate(item, copy,
            hlfir_kind_of(mlirValueGetType(value)) == HLFIR_DESCRIPTOR ? value : (MlirValue){0});
  return hlfir_build_select(place, is_present, is_value ? hlfir_build_load(place, copy) : copy,
                            variable);
}

/* Returns a descriptor for an array of explicit shape, and null for any other variable. */
static MlirValue build_descriptor(struct hlfir_place place, MlirValue variable) {
  enum { DECLARED_SHAPE = 1 };
  MlirOperation declaration = hlfir_definition(variable);
  if (!hlfir_is(declaration, "hlfir.declare") || !hlfir_operand_count(declaration, DECLARED_SHAPE))
    return (MlirValue){0};
  MlirValue whole = mlirOperationGetResult(declaration, 0);
  if (hlfir_kind_of(mlirValueGetType(whole)) == HLFIR_DESCRIPTOR)
    return whole;
  return hlfir_build_value(place, "fir.embox",
                           hlfir_descriptor_of(hlfir_type_inside(mlirValueGetType(whole))),
                           HLFIR_VALUES(whole, hlfir_operand(declaration, DECLARED_SHAPE, 0)),
                           "{operandSegmentSizes = array<i32: 1, 1, 0, 0, 0>}");
}

static MlirValue build_translated(struct item item, MlirType type, bool is_c_pointer) {
  MlirValue variable = hlfir_mapped_variable(item.map);
  if (is_c_pointer || hlfir_kind_of(type) == HLFIR_DESCRIPTOR ||
      hlfir_kind_of(hlfir_type_inside(type)) == HLFIR_DESCRIPTOR)
    return build_translated_copy(item, variable);
  MlirValue slot = hlfir_build_local(item.place, hlfir_type(item.place, "i64"));
  hlfir_build_set_address(item.place, slot, hlfir_operand(item.map, MAP_VARIABLE, 0));
  translate(item, slot, build_descriptor(item.place, variable));
  return hlfir_build_convert(item.place, type, hlfir_build_get_address(item.place, slot));
}

static void add_to_has_device_addr(MlirOperation target, MlirValue variable) {
  for (int i = hlfir_operand_count(target, TARGET_MAPS); i--;) {
    MlirValue item = hlfir_operand(target, TARGET_MAPS, i);
    MlirOperation map = hlfir_definition(item);
    if (hlfir_strip_declares(hlfir_mapped_variable(map)).ptr != variable.ptr ||
        !(hlfir_map_flags(map) & HLFIR_MAP_IMPLICIT))
      continue;
    MlirValue old = hlfir_kernel_argument(target, TARGET_MAPS, i);
    mlirValueReplaceAllUsesOfWith(
        old, mlirBlockInsertArgument(hlfir_body(target),
                                     hlfir_operand_count(target, TARGET_DEVICE_ADDRESSES),
                                     mlirValueGetType(old), mlirOperationGetLocation(map)));
    mlirBlockEraseArgument(hlfir_body(target), (unsigned)mlirBlockArgumentGetArgNumber(old));
    hlfir_remove_operand(target, TARGET_MAPS, i);
    hlfir_append_operand(target, TARGET_DEVICE_ADDRESSES, item);
    hlfir_map_by_reference(map, HLFIR_MAP_IMPLICIT | HLFIR_MAP_TO);
  }
}

/* Replaces the segment's first item, which the block's first argument stands for. */
static void replace_first(MlirOperation construct, int segment) {
  struct item item = {construct, hlfir_definition(hlfir_operand(construct, segment, 0)),
                      hlfir_at_start(construct)};
  MlirValue argument = mlirBlockGetArgument(hlfir_body(construct), 0);
  MlirValue translated =
      build_translated(item, mlirValueGetType(argument), segment == DATA_USE_POINTERS);
  mlirValueReplaceAllUsesOfWith(argument, translated);
  mlirBlockEraseArgument(hlfir_body(construct), 0);
  hlfir_remove_operand(construct, segment, 0);
  if (!mlirValueGetFirstUse(mlirOperationGetResult(item.map, 0)).ptr)
    mlirOperationDestroy(item.map);
  if (segment == DATA_USE_POINTERS)
    return;
  struct hlfir_list targets = hlfir_find(construct, "omp.target");
  HLFIR_EACH (target, targets)
    add_to_has_device_addr(target, translated);
  hlfir_list_free(&targets);
}

/* `target data` must have at least one clause, so a construct that has lost all gets an empty
 * map. */
static void add_empty_map(MlirOperation construct) {
  struct hlfir_place place = hlfir_before(construct);
  MlirValue null = hlfir_build_value(place, "fir.zero_bits", hlfir_type(place, "!fir.ref<i8>"),
                                     HLFIR_NO_VALUES, NULL);
  MlirValue first = hlfir_build_integer(place, "index", 0);
  MlirValue last = hlfir_build_integer(place, "index", -1);
  MlirOperation map = hlfir_build_map(place, null, HLFIR_MAP_STORAGE);
  hlfir_add_bounds(map, first, last);
  hlfir_append_operand(construct, DATA_MAPS, mlirOperationGetResult(map, 0));
}

void lt_edit_device_addresses(MlirOperation module) {
  struct hlfir_list constructs = hlfir_find(module, "omp.target_data");
  HLFIR_EACH (construct, constructs) {
    for (int segment = DATA_USE_ADDRESSES; segment <= DATA_USE_POINTERS; segment++)
      while (hlfir_operand_count(construct, segment))
        replace_first(construct, segment);
    if (!hlfir_operand_count(construct, DATA_MAPS))
      add_empty_map(construct);
  }
  hlfir_list_free(&constructs);
}
