/* Implements the part of maps.h that reads and changes maps, kernel arguments and variables. */
#include "compiler/flang/hlfir/maps.h"

#include <string.h>

#define BY_COPY "#omp<variable_capture_kind(ByCopy)>"
#define BY_REFERENCE "#omp<variable_capture_kind(ByRef)>"

MlirValue hlfir_mapped_variable(MlirOperation map) {
  MlirValue variable = hlfir_operand(map, MAP_VARIABLE, 0);
  MlirOperation source = hlfir_definition(variable);
  return hlfir_is(source, "fir.box_addr") ? mlirOperationGetOperand(source, 0) : variable;
}

MlirType hlfir_mapped_type(MlirOperation map) {
  return mlirTypeAttrGetValue(hlfir_attribute(map, "var_type"));
}

void hlfir_set_map_flags(MlirOperation map, unsigned flags) {
  hlfir_set_attribute(map, "map_type",
                      hlfir_map_flags_attribute(mlirOperationGetContext(map), flags));
}

bool hlfir_is_by_copy(MlirOperation map) {
  return hlfir_attribute_is(map, "map_capture_type", BY_COPY);
}

void hlfir_map_by_reference(MlirOperation map, unsigned flags) {
  hlfir_set_map_flags(map, flags);
  hlfir_set_attribute_text(map, "map_capture_type", BY_REFERENCE);
}

MlirOperation hlfir_build_map(struct hlfir_place place, MlirValue address, unsigned flags) {
  MlirType type = mlirValueGetType(address);
  MlirOperation map = hlfir_build(place, "omp.map.info", type, HLFIR_VALUES(address),
                                  "{operandSegmentSizes = array<i32: 1, 0, 0, 0>, name = \"\"}");
  hlfir_set_attribute(map, "var_type", mlirTypeAttrGet(hlfir_type_inside(type)));
  hlfir_map_by_reference(map, flags);
  return map;
}

void hlfir_add_bounds(MlirOperation map, MlirValue first, MlirValue last) {
  struct hlfir_place place = hlfir_before(map);
  MlirValue one = hlfir_build_integer(place, "index", 1);
  MlirValue extent = hlfir_build_binary(place, "arith.addi", last, one);
  hlfir_append_operand(map, MAP_BOUNDS,
                       hlfir_build_value(place, "omp.map.bounds",
                                         hlfir_type(place, "!omp.map_bounds_ty"),
                                         HLFIR_VALUES(first, last, extent, one, one),
                                         "{operandSegmentSizes = array<i32: 1, 1, 1, 1, 1>}"));
}

void hlfir_clear_segment(MlirOperation operation, int segment) {
  while (hlfir_operand_count(operation, segment))
    hlfir_remove_operand(operation, segment, 0);
}

/* Returns the index of the region's first argument for a segment. The region's arguments come in
 * this order. */
static int first_argument(MlirOperation target, int segment) {
  static const int segments[] = {TARGET_DEVICE_ADDRESSES, TARGET_HOST_VALUES, TARGET_IN_REDUCTIONS,
                                 TARGET_MAPS, TARGET_PRIVATES};
  int first = 0;
  for (size_t i = 0; i < sizeof segments / sizeof *segments && segments[i] != segment; i++)
    first += hlfir_operand_count(target, segments[i]);
  return first;
}

MlirValue hlfir_kernel_argument(MlirOperation target, int segment, int index) {
  return mlirBlockGetArgument(hlfir_body(target), first_argument(target, segment) + index);
}

int hlfir_kernel_argument_index(MlirOperation target, int segment, MlirValue argument) {
  if (!mlirValueIsABlockArgument(argument) ||
      !mlirBlockEqual(mlirBlockArgumentGetOwner(argument), hlfir_body(target)))
    return -1;
  int index = (int)mlirBlockArgumentGetArgNumber(argument) - first_argument(target, segment);
  return index >= 0 && index < hlfir_operand_count(target, segment) ? index : -1;
}

int hlfir_map_segment(MlirOperation construct) {
  return hlfir_is(construct, "omp.target")        ? TARGET_MAPS
         : hlfir_is(construct, "omp.target_data") ? DATA_MAPS
                                                  : MOTION_MAPS;
}

void hlfir_add_map(MlirOperation construct, MlirOperation map) {
  MlirValue result = mlirOperationGetResult(map, 0);
  if (hlfir_is(construct, "omp.target"))
    mlirBlockInsertArgument(hlfir_body(construct), first_argument(construct, TARGET_PRIVATES),
                            mlirValueGetType(result), mlirOperationGetLocation(construct));
  hlfir_append_operand(construct, hlfir_map_segment(construct), result);
}

MlirValue hlfir_pass_to_kernel(MlirOperation target, MlirValue value, struct hlfir_place inside) {
  struct hlfir_place place = hlfir_before(target);
  MlirValue slot = hlfir_build_local(place, mlirValueGetType(value));
  hlfir_build_store(place, value, slot);
  MlirOperation map = hlfir_build_map(place, slot, HLFIR_MAP_IMPLICIT);
  hlfir_set_attribute_text(map, "map_capture_type", BY_COPY);
  hlfir_add_map(target, map);
  return hlfir_build_load(
      inside,
      hlfir_kernel_argument(target, TARGET_MAPS, hlfir_operand_count(target, TARGET_MAPS) - 1));
}

MlirValue hlfir_strip_declares(MlirValue value) {
  while (hlfir_is(hlfir_definition(value), "hlfir.declare"))
    value = mlirOperationGetOperand(hlfir_definition(value), 0);
  return value;
}

bool hlfir_is_firstprivate(MlirOperation module, MlirAttribute recipe) {
  return hlfir_attribute_is(hlfir_symbol(module, mlirSymbolRefAttrGetRootReference(recipe)),
                            "data_sharing_type", "#omp<data_sharing_type{type = firstprivate}>");
}

static bool may_write(MlirOperation user, unsigned operand) {
  if (hlfir_is(user, "fir.load fir.box_dims fir.box_elesize hlfir.as_expr hlfir.cmpchar "
                     "hlfir.concat hlfir.char_trim hlfir.index hlfir.set_length"))
    return false;
  if (hlfir_is(user, "hlfir.assign"))
    return operand == 1;
  if (hlfir_is(user, "hlfir.declare") && hlfir_is_intent_in(user))
    return false;
  if (!hlfir_is(user, "hlfir.declare hlfir.designate fir.convert fir.emboxchar fir.unboxchar"))
    return true;
  for (intptr_t i = 0; i < mlirOperationGetNumResults(user); i++) {
    MlirValue result = mlirOperationGetResult(user, i);
    if (!mlirTypeIsAIndex(mlirValueGetType(result)) && hlfir_may_be_written(result))
      return true;
  }
  return false;
}

bool hlfir_may_be_written(MlirValue variable) {
  for (MlirOpOperand use = mlirValueGetFirstUse(variable); use.ptr;
       use = mlirOpOperandGetNextUse(use))
    if (may_write(mlirOpOperandGetOwner(use), mlirOpOperandGetOperandNumber(use)))
      return true;
  return false;
}

/* The address is the first field of both a descriptor and a `c_ptr`. This uses llvm.store because a
 * fir.store would get an alias tag which says that it changes neither. */
void hlfir_build_set_address(struct hlfir_place place, MlirValue holder, MlirValue address) {
  hlfir_build(place, "llvm.store", HLFIR_NO_TYPE,
              HLFIR_VALUES(hlfir_build_convert(place, hlfir_type(place, "i64"), address),
                           hlfir_build_convert(place, hlfir_type(place, "!llvm.ptr"), holder)),
              NULL);
}

MlirValue hlfir_build_get_address(struct hlfir_place place, MlirValue holder) {
  return hlfir_build_value(
      place, "llvm.load", hlfir_type(place, "i64"),
      HLFIR_VALUES(hlfir_build_convert(place, hlfir_type(place, "!llvm.ptr"), holder)), NULL);
}

void hlfir_hide_address(MlirOperation user, int segment, int index) {
  struct hlfir_place place = hlfir_before(user);
  MlirValue variable = hlfir_operand(user, segment, index);
  MlirValue slot = hlfir_build_local(place, hlfir_type(place, "i64"));
  hlfir_build_set_address(place, slot, variable);
  hlfir_set_operand(
      user, segment, index,
      hlfir_build_convert(place, mlirValueGetType(variable), hlfir_build_get_address(place, slot)));
}

static void find_link_clause(MlirStringRef text, void *is_link) {
  *(bool *)is_link |= memmem(text.data, text.length, "link", strlen("link")) != NULL;
}

enum hlfir_declare_target_kind hlfir_map_declare_target_kind(MlirOperation map) {
  MlirOperation address =
      hlfir_definition(hlfir_strip_declares(hlfir_operand(map, MAP_VARIABLE, 0)));
  if (!hlfir_is(address, "fir.address_of"))
    return HLFIR_NOT_DECLARE_TARGET;
  MlirOperation global = hlfir_symbol(hlfir_enclosing(map, "builtin.module"),
                                      hlfir_string_attribute(address, "symbol"));
  if (!hlfir_is_declare_target(global))
    return HLFIR_NOT_DECLARE_TARGET;
  bool is_link = false;
  mlirAttributePrint(hlfir_attribute(global, "omp.declare_target"), find_link_clause, &is_link);
  return is_link ? HLFIR_DECLARE_TARGET_LINK : HLFIR_DECLARE_TARGET_ENTER;
}
