/* Lets the runtime check that a region uses only those components of a variable that are on the
 * device.
 *
 * This edit lists the components that each data directive maps, and those that each region uses of
 * an implicitly mapped variable, also in the procedures of the same file that it calls.
 * device/fortran_components.h describes the lists. A correct region may name an absent component
 * under a condition that is never true, so such a use is checked by the kernel itself. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "compiler/flang/edits.h"
#include "compiler/flang/hlfir/layout.h"
#include "compiler/flang/hlfir/maps.h"
#include "device/fortran_components.h"

enum { MAX_CALL_DEPTH = 4, MAX_PATH = 200 };

/* A variable or a component of it, as the code under examination sees it. */
struct object {
  size_t offset;
  char path[MAX_PATH]; /* such as "%grid%n" */
  MlirOperation call;  /* the region's call that passes it on, or null */
  int depth;           /* of calls */
};

struct use {
  struct object component;
  size_t size;
  MlirOperation
      guarded; /* the operation before which the kernel checks; null if the runtime does */
};

struct uses {
  MlirOperation module, target;
  struct use *items;
  size_t count;
};

/* Returns the innermost operation that is or contains this one, and that its region or procedure
 * may pass by. Returns null if there is none. */
static MlirOperation conditional_part(MlirOperation operation) {
  while (!hlfir_is(operation, "omp.target func.func")) {
    MlirOperation parent = mlirOperationGetParentOperation(operation);
    MlirBlock block = mlirOperationGetBlock(operation);
    if (hlfir_is(parent, "fir.if fir.iterate_while") ||
        mlirRegionGetFirstBlock(mlirBlockGetParentRegion(block)).ptr != block.ptr)
      return operation;
    operation = parent;
  }
  return (MlirOperation){0};
}

/* A check cannot go in a called procedure, nor where flang allows no side effects. */
static void add_use(struct uses *uses, MlirOperation at, const struct object *component,
                    size_t size) {
  MlirOperation guarded = conditional_part(component->call.ptr ? component->call : at);
  if (!size || (component->call.ptr && conditional_part(at).ptr) ||
      (guarded.ptr &&
       hlfir_enclosing(guarded, "hlfir.elemental hlfir.forall hlfir.where hlfir.region_assign")
           .ptr))
    return;
  struct use *items = realloc(uses->items, (uses->count + 1) * sizeof *items);
  if (!items)
    abort();
  uses->items = items;
  uses->items[uses->count++] = (struct use){*component, size, guarded};
}

static void find_uses(struct uses *uses, MlirValue value, const struct object *object);

static void find_uses_of_component(struct uses *uses, MlirOperation selection, MlirType type,
                                   struct object object) {
  MlirStringRef name = hlfir_string_attribute(selection, "component");
  for (int i = 0; i < hlfir_component_count(type); i++) {
    if (!mlirStringRefEqual(name, hlfir_component_name(type, i)))
      continue;
    size_t length = strlen(object.path);
    snprintf(object.path + length, MAX_PATH - length, "%%%.*s", (int)name.length, name.data);
    object.offset += hlfir_component_offset(type, i);
    if (hlfir_kind_of(hlfir_component_type(type, i)) == HLFIR_DERIVED)
      find_uses(uses, mlirOperationGetResult(selection, 0), &object);
    else
      add_use(uses, selection, &object, hlfir_size_of(hlfir_component_type(type, i)));
  }
}

static void find_uses_in_callee(struct uses *uses, MlirOperation call, unsigned argument,
                                struct object object) {
  if (!hlfir_has_attribute(call, "callee") || object.depth++ == MAX_CALL_DEPTH ||
      (object.call.ptr && conditional_part(call).ptr))
    return;
  MlirOperation callee = hlfir_symbol(uses->module, hlfir_string_attribute(call, "callee"));
  MlirBlock body = callee.ptr ? hlfir_body(callee) : (MlirBlock){0};
  if (!object.call.ptr)
    object.call = call;
  if (body.ptr && argument < mlirBlockGetNumArguments(body))
    find_uses(uses, mlirBlockGetArgument(body, argument), &object);
}

static void find_uses(struct uses *uses, MlirValue value, const struct object *object) {
  for (MlirOpOperand use = mlirValueGetFirstUse(value); use.ptr;
       use = mlirOpOperandGetNextUse(use)) {
    MlirOperation user = mlirOpOperandGetOwner(use);
    if (hlfir_is(user, "fir.call"))
      find_uses_in_callee(uses, user, mlirOpOperandGetOperandNumber(use), *object);
    else if (hlfir_is(user, "hlfir.designate") && hlfir_has_attribute(user, "component"))
      find_uses_of_component(uses, user, hlfir_element_type(mlirValueGetType(value)), *object);
    else if (hlfir_is(user, "hlfir.declare hlfir.designate fir.box_addr fir.embox fir.rebox "
                            "fir.convert"))
      for (intptr_t i = 0; i < mlirOperationGetNumResults(user); i++)
        find_uses(uses, mlirOperationGetResult(user, i), object);
  }
}

/* A map's name while it is being written. */
struct name {
  char *text;
  size_t length;
  FILE *stream;
};

static void open_name(struct name *name, MlirStringRef variable, const char *keyword) {
  name->stream = open_memstream(&name->text, &name->length);
  if (!name->stream)
    abort();
  fprintf(name->stream, "%.*s%s", (int)variable.length, variable.data, keyword);
}

/* flang takes the name for the runtime from the map's location. */
static void set_name(MlirOperation map, struct name *name) {
  fclose(name->stream);
  MlirLocation location = mlirOperationGetLocation(map);
  if (mlirLocationIsAName(location))
    location = mlirLocationNameGetChildLoc(location);
  mlirOperationSetLocation(map, mlirLocationNameGet(mlirOperationGetContext(map),
                                                    mlirStringRefCreate(name->text, name->length),
                                                    location));
  free(name->text);
}

static MlirStringRef variable_name(MlirOperation map) {
  MlirOperation declaration = hlfir_definition(hlfir_mapped_variable(map));
  return hlfir_is(declaration, "hlfir.declare") ? hlfir_source_name(declaration)
                                                : hlfir_string_attribute(map, "name");
}

static void build_check(const struct use *use, MlirStringRef variable, MlirValue literal, int bit) {
  char message[2 * MAX_PATH];
  snprintf(message, sizeof message,
           "the region uses '%.*s%s', which is not on the device, although other components are",
           (int)variable.length, variable.data, use->component.path);
  struct hlfir_place place = hlfir_before(use->guarded);
  MlirValue bits = hlfir_build_integer(place, "i64", (int64_t)(LT_SOME_ABSENT | 1ULL << bit));
  MlirValue found = hlfir_build_binary(place, "arith.andi", hlfir_build_load(place, literal), bits);
  hlfir_build_fatal_error(
      hlfir_build_if(place, hlfir_build_compare(place, found, HLFIR_EQUAL, bits)), message);
}

/* Returns the index of the first use of the same component. With `is_certain`, only uses with no
 * condition count, and the result is `uses->count` if there is none. */
static size_t first_like(const struct uses *uses, const struct use *use, bool is_certain) {
  size_t i = 0;
  while (i < uses->count && (uses->items[i].component.offset != use->component.offset ||
                             (is_certain && uses->items[i].guarded.ptr)))
    i++;
  return i;
}

/* The host's compiler and a device's must number the bits alike, whatever the order of the uses. */
static int by_offset(const void *left, const void *right) {
  size_t a = ((const struct use *)left)->component.offset;
  size_t b = ((const struct use *)right)->component.offset;
  return (a > b) - (a < b);
}

static void pass_uses(struct uses *uses, MlirOperation map, MlirType type) {
  MlirOperation target = uses->target;
  struct hlfir_place place = hlfir_before(target);
  MlirValue address =
      hlfir_build_convert(place, hlfir_type(place, "i64"), hlfir_operand(map, MAP_VARIABLE, 0));
  MlirOperation load =
      hlfir_definition(hlfir_pass_to_kernel(target, address, hlfir_at_start(target)));
  MlirValue literal = mlirOperationGetOperand(load, 0);
  mlirOperationDestroy(load);

  struct name name;
  open_name(&name, variable_name(map), LT_USED_COMPONENTS);
  fprintf(name.stream, " %zu", hlfir_size_of(type));
  int bit = -1;
  for (size_t i = 0; i < uses->count; i++) {
    const struct use *use = &uses->items[i];
    bool is_certain = first_like(uses, use, true) < uses->count;
    bool is_first = first_like(uses, use, false) == i;
    bit += is_first && !is_certain;
    if (!is_certain && (bit < 0 || bit >= LT_ALWAYS_USED))
      continue;
    if (is_first)
      fprintf(name.stream, " %zu:%zu:%d:%s", use->component.offset, use->size,
              is_certain ? LT_ALWAYS_USED : bit, use->component.path);
    if (!is_certain && hlfir_is_for_device(uses->module))
      build_check(use, variable_name(map), literal, bit);
  }
  MlirOperation literal_map = hlfir_definition(
      hlfir_operand(target, TARGET_MAPS, hlfir_operand_count(target, TARGET_MAPS) - 1));
  hlfir_set_map_flags(literal_map, hlfir_map_flags(literal_map) | HLFIR_MAP_CLOSE);
  set_name(literal_map, &name);
}

/* Returns null unless the map is of a derived type, and has no descriptor. A variable that has one
 * is on the device whole or not at all. */
static MlirType derived_type_of(MlirOperation map) {
  MlirType type = mlirValueGetType(hlfir_mapped_variable(map));
  bool is_plain = hlfir_kind_of(type) == HLFIR_REFERENCE &&
                  hlfir_kind_of(hlfir_type_inside(type)) != HLFIR_DESCRIPTOR;
  type = hlfir_element_type(type);
  return is_plain && hlfir_kind_of(type) == HLFIR_DERIVED ? type : HLFIR_NO_TYPE;
}

/* A region that only passes the variable on gets an empty list, which still tells the runtime that
 * the map is implicit. */
static void list_used(MlirOperation module, MlirOperation target, int index) {
  MlirOperation map = hlfir_definition(hlfir_operand(target, TARGET_MAPS, index));
  MlirType type = derived_type_of(map);
  if (!type.ptr || !(hlfir_map_flags(map) & HLFIR_MAP_IMPLICIT) || hlfir_is_by_copy(map) ||
      hlfir_map_declare_target_kind(map) != HLFIR_NOT_DECLARE_TARGET)
    return;
  struct uses uses = {.module = module, .target = target};
  find_uses(&uses, hlfir_kernel_argument(target, TARGET_MAPS, index), &(struct object){0});
  if (uses.count)
    qsort(uses.items, uses.count, sizeof *uses.items, by_offset);
  if (uses.count || hlfir_operand_count(map, MAP_MEMBERS))
    pass_uses(&uses, map, type);
  free(uses.items);
}

static void list_mapped(MlirOperation map) {
  if (!derived_type_of(map).ptr || hlfir_operand_count(map, MAP_MEMBERS) < 2 ||
      !hlfir_attribute_is(map, "partial_map", "true") ||
      !hlfir_is_scalar(mlirValueGetType(hlfir_mapped_variable(map))))
    return;
  struct name name;
  open_name(&name, variable_name(map), LT_MAPPED_COMPONENTS);
  MlirAttribute paths = hlfir_attribute(map, "members_index");
  for (intptr_t i = 0; i < mlirArrayAttrGetNumElements(paths); i++) {
    MlirAttribute path = mlirArrayAttrGetElement(paths, i);
    MlirType type = derived_type_of(map);
    size_t offset = 0;
    for (intptr_t step = 0;
         step < mlirArrayAttrGetNumElements(path) && hlfir_kind_of(type) == HLFIR_DERIVED; step++) {
      int index = (int)mlirIntegerAttrGetValueInt(mlirArrayAttrGetElement(path, step));
      offset += hlfir_component_offset(type, index);
      type = hlfir_component_type(type, index);
    }
    fprintf(name.stream, " %zu:%zu", offset, hlfir_size_of(type));
  }
  set_name(map, &name);
}

void lt_edit_used_components(MlirOperation module) {
  struct hlfir_list constructs =
      hlfir_find(module, "omp.target omp.target_data omp.target_enter_data");
  HLFIR_EACH (construct, constructs)
    for (int i = 0, segment = hlfir_map_segment(construct),
             count = hlfir_operand_count(construct, segment);
         i < count; i++)
      if (hlfir_is(construct, "omp.target"))
        list_used(module, construct, i);
      else
        list_mapped(hlfir_definition(hlfir_operand(construct, segment, i)));
  hlfir_list_free(&constructs);
}
