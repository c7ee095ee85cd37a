/* Maps a variable of a derived type together with the allocatable components that a region uses,
 * where flang supplies no mapper.
 *
 * flang adds a map for each component that the region names directly, and then maps nothing else of
 * the variable. It misses the components that are reached through an array, another allocatable, a
 * descriptor or a call. This edit generates a mapper for the variable's map, which covers the whole
 * variable and each allocatable that the region could reach. Other allocatables stay unmapped,
 * because they may be large and meant for the host alone.
 *
 * These maps get a mapper that covers all allocatable components:
 *
 * - An update of a whole variable, for which flang copies none of them.
 * - A map on a data directive for which flang's generated mapper would also map the targets of
 *   pointer components. If the program maps such a target itself, the target would be counted twice
 *   and never copied back.
 * - Each component that a `declare mapper` names. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "compiler/flang/edits.h"
#include "compiler/flang/hlfir/maps.h"

/* How a region uses the objects of one derived type, at one position within a variable. */
struct uses {
  struct hlfir_list components; /* the operations that select a component */
  bool is_whole;                /* any component may be used */
  MlirType type;
  MlirStringRef mapper; /* the mapper that is being built for these objects */
  const struct uses *outer;
};

/* The default mappers that the source declares. */
static struct hlfir_list declared_mappers;

static void find_declared_mappers(MlirOperation module) {
  static const char suffix[] = "_omp_default_mapper";
  struct hlfir_list mappers = hlfir_find(module, "omp.declare_mapper");
  HLFIR_EACH (mapper, mappers) {
    MlirStringRef name = hlfir_string_attribute(mapper, "sym_name");
    if (memmem(name.data, name.length, suffix, strlen(suffix)) &&
        !hlfir_is_generated_mapper(mapper))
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

/* Whether mapping an object of the type involves more than its own bytes. The recursion ends,
 * because a type can contain itself only through a descriptor. */
static bool needs_deep_map(MlirType type) {
  if (hlfir_kind_of(type) == HLFIR_DESCRIPTOR)
    return hlfir_is_allocatable(type);
  type = hlfir_element_type(type);
  for (int i = 0; i < hlfir_component_count(type); i++)
    if (needs_deep_map(hlfir_component_type(type, i)))
      return true;
  return declared_mapper_of(type).ptr;
}

static void find_uses(MlirValue value, struct uses *uses) {
  struct hlfir_list users = hlfir_users(value);
  HLFIR_EACH (user, users)
    if (hlfir_is(user, "hlfir.designate") && hlfir_has_attribute(user, "component"))
      hlfir_list_add(&uses->components, user);
    else if (hlfir_is(user, "hlfir.declare hlfir.designate fir.load fir.box_addr fir.embox "
                            "fir.rebox fir.convert arith.select"))
      for (intptr_t i = 0; i < mlirOperationGetNumResults(user); i++)
        find_uses(mlirOperationGetResult(user, i), uses);
    else if (!hlfir_is(user, "fir.box_dims fir.box_elesize fir.is_present"))
      uses->is_whole = true;
  hlfir_list_free(&users);
}

/* Fills in `uses` for one component, and returns whether the component is used at all. */
static bool find_uses_of_component(const struct uses *outer, int index, struct uses *uses) {
  *uses = (struct uses){.is_whole = outer->is_whole,
                        .type = hlfir_element_type(hlfir_component_type(outer->type, index)),
                        .outer = outer};
  bool is_used = outer->is_whole;
  HLFIR_EACH (part, outer->components)
    if (mlirStringRefEqual(hlfir_string_attribute(part, "component"),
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
  hlfir_set_attribute(address, "baseType", mlirTypeAttrGet(mlirValueGetType(object)));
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
  hlfir_set_attribute(whole, "members_index",
                      mlirArrayAttrGet(context, (intptr_t)members.count, paths));
  hlfir_build(place, "omp.declare_mapper.info", HLFIR_NO_TYPE,
              (struct hlfir_values){maps, members.count + 1}, NULL);
  free(maps);
  free(paths);
}

/* Sets a mapper on the map, unless no allocatable is used, and returns whether it did. The mapper
 * is the type's declared one, an enclosing one if the type is recursive, or else a new one. */
static bool add_mapper(MlirOperation map, struct uses *uses) {
  static unsigned count;
  if (declared_mapper_of(uses->type).ptr) {
    hlfir_set_mapper(map, hlfir_string_attribute(declared_mapper_of(uses->type), "sym_name"));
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
  uses->mapper = hlfir_string_attribute(mapper, "sym_name");
  struct hlfir_place place = hlfir_at_start(mapper);
  MlirValue object = mlirBlockGetArgument(place.block, 0);

  struct hlfir_list members = {0};
  for (int i = 0; i < hlfir_component_count(uses->type); i++) {
    MlirType type = hlfir_component_type(uses->type, i);
    struct uses inner = {0};
    if (needs_deep_map(type) && find_uses_of_component(uses, i, &inner)) {
      MlirOperation member = build_member(place, object, i);
      if ((needs_deep_map(inner.type) && add_mapper(member, &inner)) ||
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
  return !hlfir_has_attribute(map, "mapper_id") &&
         !hlfir_attribute_is(map, "partial_map", "true") &&
         needs_deep_map(hlfir_element_type(type));
}

static bool follows_pointers(MlirOperation module, MlirOperation map, int depth) {
  if (!hlfir_has_attribute(map, "mapper_id") || depth > HLFIR_MAX_TYPE_DEPTH)
    return false;
  MlirOperation mapper = hlfir_symbol(module, hlfir_string_attribute(map, "mapper_id"));
  if (!hlfir_is_generated_mapper(mapper))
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

/* `argument` is the `target` region's argument for the variable, or null on any other construct. */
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

/* With `map(x%values)`, flang maps nothing else of `x`. If the region also uses `x%count`, this
 * maps the rest of `x` as if no clause named it. If the region only passes `x` on, this maps the
 * rest of x's own bytes, but no further allocatables. */
static void edit_partial_map(MlirOperation map, MlirValue argument) {
  MlirType type = hlfir_type_inside(mlirValueGetType(hlfir_mapped_variable(map)));
  if (hlfir_kind_of(type) != HLFIR_DERIVED)
    return;
  struct uses uses = {.type = type};
  find_uses(argument, &uses);
  bool names_rest = false;
  HLFIR_EACH (part, uses.components)
    for (int i = 0; i < hlfir_component_count(type); i++)
      if (mlirStringRefEqual(hlfir_string_attribute(part, "component"),
                             hlfir_component_name(type, i)))
        names_rest |= !needs_deep_map(hlfir_component_type(type, i)) && !is_in_member(map, i);
  if (names_rest || uses.is_whole) {
    hlfir_set_attribute_text(map, "partial_map", "false");
    hlfir_set_map_flags(map, HLFIR_MAP_TO | HLFIR_MAP_FROM | HLFIR_MAP_IMPLICIT);
  }
  if (names_rest)
    edit_map(map, argument);
  hlfir_list_free(&uses.components);
}

static void exclude_pointer_targets(MlirOperation module, MlirOperation map) {
  if (follows_pointers(module, map, 0)) {
    hlfir_remove_attribute(map, "mapper_id");
    edit_map(map, (MlirValue){0});
  }
  for (int i = 0; i < hlfir_operand_count(map, MAP_MEMBERS); i++)
    exclude_pointer_targets(module, hlfir_definition(hlfir_operand(map, MAP_MEMBERS, i)));
}

static void edit_mappers_members(MlirOperation module) {
  struct hlfir_list maps = hlfir_find(module, "omp.map.info");
  HLFIR_EACH (map, maps) {
    MlirOperation mapper = hlfir_enclosing(map, "omp.declare_mapper");
    if (!mapper.ptr || hlfir_is_generated_mapper(mapper))
      continue;
    for (int i = 0; i < hlfir_operand_count(map, MAP_MEMBERS); i++)
      edit_map(hlfir_definition(hlfir_operand(map, MAP_MEMBERS, i)), (MlirValue){0});
  }
  hlfir_list_free(&maps);
}

void lt_edit_components(MlirOperation module) {
  find_declared_mappers(module);
  edit_mappers_members(module);
  struct hlfir_list constructs = hlfir_find(module, "omp.target omp.target_data " HLFIR_MOTIONS);
  HLFIR_EACH (construct, constructs)
    for (int i = 0, segment = hlfir_map_segment(construct);
         i < hlfir_operand_count(construct, segment); i++) {
      MlirOperation map = hlfir_definition(hlfir_operand(construct, segment, i));
      if (hlfir_is(construct, "omp.target")) {
        bool is_partial =
            hlfir_operand_count(map, MAP_MEMBERS) && hlfir_attribute_is(map, "partial_map", "true");
        (is_partial ? edit_partial_map : edit_map)(map,
                                                   hlfir_kernel_argument(construct, segment, i));
      } else if (hlfir_is(construct, "omp.target_update")) {
        edit_map(map, (MlirValue){0});
      } else {
        exclude_pointer_targets(module, map);
      }
    }
  hlfir_list_free(&constructs);
  hlfir_list_free(&declared_mappers);
}
