/* Maps a derived type with the allocatable components that a region uses, where flang has no
 * mapper.
 *
 * flang adds a map for each component that the region names directly, and then maps nothing else of
 * the variable. It misses those that are reached through an array, another allocatable, a
 * descriptor or a call. Here the variable's map gets a mapper of its own, which covers the whole
 * variable and each allocatable that the region could reach. Others stay unmapped, as they may be
 * large and for the host alone.
 *
 * An update of a whole variable gets a mapper for all of them, since flang copies none. So does a
 * data directive for which flang's own mapper would map what pointer components point to: a program
 * that maps that itself would find it counted twice, and never get it back. So does each
 * component that a `declare mapper` names. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "compiler/flang/edits.h"
#include "compiler/flang/hlfir/maps.h"

/* What a region does with the objects of one derived type at one place in a variable. */
struct uses {
  struct hlfir_list components; /* the operations that name one */
  bool is_whole;                /* any component may be used */
  MlirType type;
  MlirStringRef mapper; /* that is being made for them */
  const struct uses *outer;
};

/* The default mappers that the source declares. */
static struct hlfir_list declared_mappers;

static void find_declared_mappers(MlirOperation module) {
  static const char suffix[] = "_omp_default_mapper";
  struct hlfir_list mappers = hlfir_find(module, "omp.declare_mapper");
  HLFIR_EACH (mapper, mappers) {
    MlirStringRef name = hlfir_string(mapper, "sym_name");
    if (memmem(name.data, name.length, suffix, strlen(suffix)) && !hlfir_is_flangs_mapper(mapper))
      hlfir_list_add(&declared_mappers, mapper);
  }
  hlfir_list_free(&mappers);
}

static MlirOperation declared_mapper_of(MlirType type) {
  HLFIR_EACH (mapper, declared_mappers)
    if (mlirTypeEqual(mlirTypeAttrGetValue(hlfir_attribute(mapper, "type")), type))
      return mapper;
  return (MlirOperation){0};
}

/* Whether mapping it takes more than its own bytes. A type can hold itself only through a
 * descriptor, so this ends. */
static bool is_deep(MlirType type) {
  if (hlfir_kind_of(type) == HLFIR_DESCRIPTOR)
    return hlfir_is_allocatable(type);
  type = hlfir_element_type(type);
  for (int i = 0; i < hlfir_component_count(type); i++)
    if (is_deep(hlfir_component_type(type, i)))
      return true;
  return declared_mapper_of(type).ptr;
}

static void find_uses(MlirValue value, struct uses *uses) {
  struct hlfir_list users = hlfir_users(value);
  HLFIR_EACH (user, users)
    if (hlfir_is(user, "hlfir.designate") && hlfir_has(user, "component"))
      hlfir_list_add(&uses->components, user);
    else if (hlfir_is(user, "hlfir.declare hlfir.designate fir.load fir.box_addr fir.embox "
                            "fir.rebox fir.convert arith.select"))
      for (intptr_t i = 0; i < mlirOperationGetNumResults(user); i++)
        find_uses(mlirOperationGetResult(user, i), uses);
    else if (!hlfir_is(user, "fir.box_dims fir.box_elesize fir.is_present"))
      uses->is_whole = true;
  hlfir_list_free(&users);
}

/* Gives whether the component is used at all. */
static bool find_uses_of_component(const struct uses *outer, int index, struct uses *uses) {
  *uses = (struct uses){.is_whole = outer->is_whole,
                        .type = hlfir_element_type(hlfir_component_type(outer->type, index)),
                        .outer = outer};
  bool is_used = outer->is_whole;
  HLFIR_EACH (part, outer->components)
    if (mlirStringRefEqual(hlfir_string(part, "component"),
                           hlfir_component_name(outer->type, index))) {
      find_uses(mlirOperationGetResult(part, 0), uses);
      is_used = true;
    }
  return is_used;
}

static MlirOperation build_member(struct hlfir_place place, MlirValue object, int index) {
  MlirType type = hlfir_component_type(hlfir_element_type(mlirValueGetType(object)), index);
  char attributes[64];
  snprintf(attributes, sizeof attributes, "{field_indices = array<i32: %d>}", index);
  MlirOperation address = hlfir_build(place, "fir.coordinate_of", hlfir_reference_to(type),
                                      HLFIR_VALUES(object), attributes);
  hlfir_set(address, "baseType", mlirTypeAttrGet(mlirValueGetType(object)));
  MlirValue variable = mlirOperationGetResult(address, 0);
  MlirOperation map =
      hlfir_build_map(place, variable, HLFIR_MAP_TO | HLFIR_MAP_FROM | HLFIR_MAP_IMPLICIT);
  if (hlfir_kind_of(type) != HLFIR_DESCRIPTOR)
    return map;
  place = hlfir_before(map);
  MlirValue descriptor = hlfir_build_load(place, variable);
  for (int i = 0; i < hlfir_rank(hlfir_type_inside(hlfir_type_inside(type))); i++)
    hlfir_add_bounds(map, hlfir_build_integer(place, "index", 0),
                     hlfir_build_binary(place, "arith.subi",
                                        hlfir_build_dimension(place, descriptor, i).extent,
                                        hlfir_build_integer(place, "index", 1)));
  return map;
}

/* Ends a mapper with the map of the whole object and those of its members. */
static void finish_mapper(struct hlfir_place place, MlirValue object, struct hlfir_list members) {
  MlirContext context = mlirLocationGetContext(place.location);
  MlirOperation whole =
      hlfir_build_map(place, object, HLFIR_MAP_TO | HLFIR_MAP_FROM | HLFIR_MAP_IMPLICIT);
  MlirAttribute *paths = hlfir_allocate(members.count, sizeof *paths);
  MlirValue *maps = hlfir_allocate(members.count + 1, sizeof *maps);
  maps[0] = mlirOperationGetResult(whole, 0);
  for (size_t i = 0; i < members.count; i++) {
    MlirOperation address = hlfir_definition(hlfir_operand(members.items[i], MAP_VARIABLE, 0));
    MlirAttribute index = mlirIntegerAttrGet(
        hlfir_type(place, "i64"),
        mlirDenseI32ArrayGetElement(hlfir_attribute(address, "field_indices"), 0));
    paths[i] = mlirArrayAttrGet(context, 1, &index);
    maps[i + 1] = mlirOperationGetResult(members.items[i], 0);
    hlfir_append_operand(whole, MAP_MEMBERS, maps[i + 1]);
  }
  hlfir_set(whole, "members_index", mlirArrayAttrGet(context, (intptr_t)members.count, paths));
  hlfir_build(place, "omp.declare_mapper.info", HLFIR_NO_TYPE,
              (struct hlfir_values){maps, members.count + 1}, NULL);
  free(maps);
  free(paths);
}

/* Gives the map a new mapper, unless no allocatable is used. Returns whether it did. */
static bool add_mapper(MlirOperation map, struct uses *uses) {
  static unsigned count;
  if (declared_mapper_of(uses->type).ptr) {
    hlfir_set_mapper(map, hlfir_string(declared_mapper_of(uses->type), "sym_name"));
    return true;
  }
  for (const struct uses *outer = uses->outer; outer; outer = outer->outer)
    if (outer->is_whole && mlirTypeEqual(outer->type, uses->type)) {
      hlfir_set_mapper(map, outer->mapper);
      return true;
    }
  char name[48];
  snprintf(name, sizeof name, "lighter_components_%u", count++);
  MlirOperation mapper = hlfir_build_mapper(map, name, uses->type);
  uses->mapper = hlfir_string(mapper, "sym_name");
  struct hlfir_place place = hlfir_at_start(mapper);
  MlirValue object = mlirBlockGetArgument(place.block, 0);

  struct hlfir_list members = {0};
  for (int i = 0; i < hlfir_component_count(uses->type); i++) {
    MlirType type = hlfir_component_type(uses->type, i);
    struct uses inner = {0};
    if (is_deep(type) && find_uses_of_component(uses, i, &inner)) {
      MlirOperation member = build_member(place, object, i);
      if ((is_deep(inner.type) && add_mapper(member, &inner)) ||
          hlfir_kind_of(type) == HLFIR_DESCRIPTOR)
        hlfir_list_add(&members, member);
      else
        mlirOperationDestroy(member);
    }
    hlfir_list_free(&inner.components);
  }
  bool is_needed = members.count;
  if (is_needed) {
    finish_mapper(place, object, members);
    hlfir_set_mapper(map, uses->mapper);
  } else {
    mlirOperationDestroy(mapper);
  }
  hlfir_list_free(&members);
  return is_needed;
}

static bool lacks_mapper(MlirOperation map) {
  MlirType type = mlirValueGetType(hlfir_mapped_variable(map));
  return !hlfir_has(map, "mapper_id") && !hlfir_attribute_is(map, "partial_map", "true") &&
         is_deep(hlfir_element_type(type));
}

static bool follows_pointers(MlirOperation module, MlirOperation map, int depth) {
  if (!hlfir_has(map, "mapper_id") || depth > HLFIR_DEEPEST_TYPE)
    return false;
  MlirOperation mapper = hlfir_symbol(module, hlfir_string(map, "mapper_id"));
  if (!hlfir_is_flangs_mapper(mapper))
    return false;
  bool found = false;
  struct hlfir_list parts = hlfir_find(mapper, "omp.map.info");
  HLFIR_EACH (part, parts)
    found = found || follows_pointers(module, part, depth + 1) ||
            (hlfir_kind_of(hlfir_mapped_type(part)) == HLFIR_DESCRIPTOR &&
             !hlfir_is_allocatable(hlfir_mapped_type(part)));
  hlfir_list_free(&parts);
  return found;
}

/* `argument` is what a region has for the variable, or null on any other construct. */
static void edit_map(MlirOperation map, MlirValue argument) {
  if (!lacks_mapper(map))
    return;
  struct uses uses = {.type = hlfir_element_type(mlirValueGetType(hlfir_mapped_variable(map))),
                      .is_whole = !argument.ptr};
  if (argument.ptr)
    find_uses(argument, &uses);
  add_mapper(map, &uses);
  hlfir_list_free(&uses.components);
}

static bool is_in_member(MlirOperation map, int component) {
  MlirAttribute paths = hlfir_attribute(map, "members_index");
  for (intptr_t i = 0; i < mlirArrayAttrGetNumElements(paths); i++)
    if (mlirIntegerAttrGetValueInt(mlirArrayAttrGetElement(mlirArrayAttrGetElement(paths, i), 0)) ==
        component)
      return true;
  return false;
}

/* With `map(x%values)`, flang maps nothing else of `x`. If the region also uses `x%count`, the rest
 * is mapped as if no clause named it. If it passes `x` on, that is the rest of its own bytes. */
static void edit_partial_map(MlirOperation map, MlirValue argument) {
  MlirType type = hlfir_type_inside(mlirValueGetType(hlfir_mapped_variable(map)));
  if (hlfir_kind_of(type) != HLFIR_DERIVED)
    return;
  struct uses uses = {.type = type};
  find_uses(argument, &uses);
  bool names_rest = false;
  HLFIR_EACH (part, uses.components)
    for (int i = 0; i < hlfir_component_count(type); i++)
      if (mlirStringRefEqual(hlfir_string(part, "component"), hlfir_component_name(type, i)))
        names_rest |= !is_deep(hlfir_component_type(type, i)) && !is_in_member(map, i);
  if (names_rest || uses.is_whole) {
    hlfir_set_text(map, "partial_map", "false");
    hlfir_set_map_flags(map, HLFIR_MAP_TO | HLFIR_MAP_FROM | HLFIR_MAP_IMPLICIT);
  }
  if (names_rest)
    edit_map(map, argument);
  hlfir_list_free(&uses.components);
}

static void leave_out_pointers(MlirOperation module, MlirOperation map) {
  if (follows_pointers(module, map, 0)) {
    hlfir_unset(map, "mapper_id");
    edit_map(map, (MlirValue){0});
  }
  for (int i = 0; i < hlfir_count(map, MAP_MEMBERS); i++)
    leave_out_pointers(module, hlfir_definition(hlfir_operand(map, MAP_MEMBERS, i)));
}

static void edit_mappers_members(MlirOperation module) {
  struct hlfir_list maps = hlfir_find(module, "omp.map.info");
  HLFIR_EACH (map, maps) {
    MlirOperation mapper = hlfir_enclosing(map, "omp.declare_mapper");
    if (!mapper.ptr || hlfir_is_flangs_mapper(mapper))
      continue;
    for (int i = 0; i < hlfir_count(map, MAP_MEMBERS); i++)
      edit_map(hlfir_definition(hlfir_operand(map, MAP_MEMBERS, i)), (MlirValue){0});
  }
  hlfir_list_free(&maps);
}

void lt_edit_components(MlirOperation module) {
  find_declared_mappers(module);
  edit_mappers_members(module);
  struct hlfir_list constructs = hlfir_find(module, "omp.target omp.target_data " HLFIR_MOTIONS);
  HLFIR_EACH (construct, constructs)
    for (int i = 0, list = hlfir_maps_of(construct); i < hlfir_count(construct, list); i++) {
      MlirOperation map = hlfir_definition(hlfir_operand(construct, list, i));
      if (hlfir_is(construct, "omp.target")) {
        bool is_partial =
            hlfir_count(map, MAP_MEMBERS) && hlfir_attribute_is(map, "partial_map", "true");
        (is_partial ? edit_partial_map : edit_map)(map, hlfir_kernel_argument(construct, list, i));
      } else if (hlfir_is(construct, "omp.target_update")) {
        edit_map(map, (MlirValue){0});
      } else {
        leave_out_pointers(module, map);
      }
    }
  hlfir_list_free(&constructs);
  hlfir_list_free(&declared_mappers);
}
