/* Implements the part of maps.h that computes the layout of a mapped array section, from the
 * array's descriptor or from its explicit shape. */
#include "compiler/flang/hlfir/maps.h"

enum { BOUND_FIRST, BOUND_LAST, BOUND_EXTENT };

static MlirValue bound(MlirOperation map, int dimension, int which) {
  return hlfir_operand(hlfir_definition(hlfir_operand(map, MAP_BOUNDS, dimension)), which, 0);
}

static bool is_whole(MlirOperation map) {
  for (int i = 0; i < hlfir_operand_count(map, MAP_BOUNDS); i++) {
    int64_t first, less;
    MlirOperation last = hlfir_definition(bound(map, i, BOUND_LAST));
    if (!hlfir_is_constant(bound(map, i, BOUND_FIRST), &first) || first ||
        !hlfir_is(last, "arith.subi") ||
        mlirOperationGetOperand(last, 0).ptr != bound(map, i, BOUND_EXTENT).ptr ||
        !hlfir_is_constant(mlirOperationGetOperand(last, 1), &less) || less != 1)
      return false;
  }
  return true;
}

/* Returns the address of the descriptor that the map's data belongs to, or null. */
static MlirValue descriptor_of(MlirOperation map) {
  MlirOperation field = hlfir_definition(hlfir_operand(map, MAP_POINTER_FIELD, 0));
  MlirOperation load = hlfir_definition(hlfir_operand(map, MAP_VARIABLE, 0));
  if (!field.ptr && hlfir_is(load, "fir.load"))
    field = hlfir_definition(mlirOperationGetOperand(load, 0));
  if (!hlfir_is(field, "fir.box_offset"))
    return (MlirValue){0};
  MlirValue address = mlirOperationGetOperand(field, 0);
  bool is_descriptor =
      hlfir_kind_of(hlfir_type_inside(mlirValueGetType(address))) == HLFIR_DESCRIPTOR;
  return is_descriptor ? address : (MlirValue){0};
}

/* Returns the array or scalar type that a reference or a descriptor leads to. */
static MlirType data_type(MlirType type) {
  while (hlfir_kind_of(type) == HLFIR_REFERENCE || hlfir_kind_of(type) == HLFIR_DESCRIPTOR)
    type = hlfir_type_inside(type);
  return type;
}

static bool has_variable_length(MlirType data) {
  MlirType element = hlfir_type_inside(data);
  return hlfir_kind_of(element) == HLFIR_CHARACTER && hlfir_character_length(element) < 0;
}

static void take_bounds(MlirOperation map, struct hlfir_section *section) {
  struct hlfir_place place = hlfir_before(map);
  MlirValue zero = hlfir_build_integer(place, "index", 0);
  MlirValue one = hlfir_build_integer(place, "index", 1);
  for (int i = 0; i < section->rank; i++) {
    MlirValue first = hlfir_build_convert(place, mlirValueGetType(one), bound(map, i, BOUND_FIRST));
    MlirValue last = hlfir_build_convert(place, mlirValueGetType(one), bound(map, i, BOUND_LAST));
    MlirValue end = hlfir_build_binary(place, "arith.addi", last, one);
    section->dimensions[i].first = first;
    section->dimensions[i].count = hlfir_build_binary(
        place, "arith.maxsi", hlfir_build_binary(place, "arith.subi", end, first), zero);
  }
}

static bool describe_by_descriptor(MlirOperation map, MlirValue address,
                                   struct hlfir_section *section) {
  MlirType type = hlfir_type_inside(mlirValueGetType(address)), data = data_type(type);
  bool has_bounds = hlfir_operand_count(map, MAP_BOUNDS);
  section->rank = hlfir_rank(data);
  bool is_sized = !has_variable_length(data) && !hlfir_is_polymorphic(type);
  if ((has_bounds && section->rank && hlfir_operand_count(map, MAP_BOUNDS) != section->rank) ||
      (is_sized && (!section->rank || (hlfir_is_allocatable(type) && has_bounds && is_whole(map)))))
    return false;
  struct hlfir_place place = hlfir_before(map);
  MlirValue descriptor = hlfir_build_load(place, address);
  MlirValue zero = hlfir_build_integer(place, "index", 0);
  section->unit = hlfir_type(place, "i8");
  section->element = hlfir_build_value(place, "fir.box_elesize", mlirValueGetType(zero),
                                       HLFIR_VALUES(descriptor), NULL);
  for (int i = 0; i < section->rank; i++) {
    struct hlfir_dimension dimension = hlfir_build_dimension(place, descriptor, i);
    section->dimensions[i].first = zero;
    section->dimensions[i].count = dimension.extent;
    section->dimensions[i].stride = dimension.stride;
  }
  if (has_bounds)
    take_bounds(map, section);
  /* A pointer that is not associated may have any size in its descriptor. */
  MlirValue start =
      hlfir_build_convert(place, mlirValueGetType(zero), hlfir_build_get_address(place, address));
  section->element = hlfir_build_select(place, hlfir_build_compare(place, start, HLFIR_EQUAL, zero),
                                        zero, section->element);
  return true;
}

/* An explicit shape is either in the array's type or in the variable's declaration. */
static bool describe_by_shape(MlirOperation map, struct hlfir_section *section) {
  enum { DECLARED_SHAPE = 1, DECLARED_LENGTH };
  MlirValue variable = hlfir_operand(map, MAP_VARIABLE, 0);
  MlirType data = data_type(mlirValueGetType(variable));
  MlirOperation declaration = hlfir_definition(variable);
  bool is_declared = hlfir_is(declaration, "hlfir.declare");
  section->rank = hlfir_rank(data);
  if (!section->rank || hlfir_operand_count(map, MAP_BOUNDS) != section->rank ||
      (has_variable_length(data) ? !is_declared : is_whole(map)))
    return false;
  MlirOperation shape = hlfir_definition(is_declared ? hlfir_operand(declaration, DECLARED_SHAPE, 0)
                                                     : (MlirValue){0});
  for (int i = 0; i + 1 < section->rank; i++)
    if (hlfir_extent(data, i) < 0 && !hlfir_is(shape, "fir.shape fir.shape_shift"))
      return false;
  struct hlfir_place place = hlfir_before(map);
  section->unit = hlfir_type_inside(data);
  section->element = has_variable_length(data)
                         ? hlfir_build_convert(place, hlfir_type(place, "index"),
                                               hlfir_operand(declaration, DECLARED_LENGTH, 0))
                         : hlfir_build_integer(place, "index", 1);
  section->dimensions[0].stride = section->element;
  for (int i = 0; i + 1 < section->rank; i++) {
    MlirValue extent =
        hlfir_extent(data, i) >= 0
            ? hlfir_build_integer(place, "index", hlfir_extent(data, i))
            : mlirOperationGetOperand(shape, hlfir_is(shape, "fir.shape") ? i : 2 * i + 1);
    section->dimensions[i + 1].stride =
        hlfir_build_binary(place, "arith.muli", section->dimensions[i].stride,
                           hlfir_build_convert(place, hlfir_type(place, "index"), extent));
  }
  take_bounds(map, section);
  return true;
}

bool hlfir_build_section(MlirOperation map, struct hlfir_section *out) {
  MlirValue descriptor = descriptor_of(map);
  if (!(descriptor.ptr ? describe_by_descriptor(map, descriptor, out)
                       : describe_by_shape(map, out)))
    return false;
  struct hlfir_place place = hlfir_before(map);
  MlirValue zero = hlfir_build_integer(place, "index", 0);
  out->is_empty = hlfir_build_compare(place, out->element, HLFIR_EQUAL, zero);
  for (int i = 0; i < out->rank; i++)
    out->is_empty =
        hlfir_build_binary(place, "arith.ori", out->is_empty,
                           hlfir_build_compare(place, out->dimensions[i].count, HLFIR_EQUAL, zero));
  return true;
}

/* The map of a component of a partly mapped variable keeps its array type, because flang finds the
 * component's end from it. flang then counts in elements, and needs bounds for each dimension. */
void hlfir_set_map_range(MlirOperation map, const struct hlfir_section *section, MlirValue first,
                         MlirValue count) {
  struct hlfir_place place = hlfir_before(map);
  MlirValue zero = hlfir_build_integer(place, "index", 0);
  first = hlfir_build_select(place, section->is_empty, zero, first);
  count = hlfir_build_select(place, section->is_empty, zero, count);
  MlirValue last = hlfir_build_binary(place, "arith.addi", count, first);
  last = hlfir_build_binary(place, "arith.subi", last, hlfir_build_integer(place, "index", 1));
  hlfir_clear_segment(map, MAP_BOUNDS);
  hlfir_add_bounds(map, first, last);
  MlirType type = hlfir_mapped_type(map);
  if (!hlfir_rank(type) || has_variable_length(type) || descriptor_of(map).ptr)
    hlfir_set_attribute(map, "var_type", mlirTypeAttrGet(section->unit));
  for (int i = 1; i < hlfir_rank(hlfir_mapped_type(map)); i++)
    hlfir_add_bounds(map, zero, zero);
}
