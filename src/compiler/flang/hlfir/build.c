/* Implements build.h. It creates operations by name through MLIR's generic C API, since flang's
 * dialects have no C API of their own. */
#include "compiler/flang/hlfir/build.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "compiler/flang/hlfir/source.h"

static MlirStringRef ref(const char *text) { return mlirStringRefCreateFromCString(text); }
static MlirContext context_of(struct hlfir_place place) {
  return mlirLocationGetContext(place.location);
}

struct hlfir_place hlfir_before(MlirOperation operation) {
  return (struct hlfir_place){mlirOperationGetBlock(operation), operation,
                              mlirOperationGetLocation(operation)};
}

struct hlfir_place hlfir_after(MlirOperation operation) {
  struct hlfir_place place = hlfir_before(operation);
  place.before = mlirOperationGetNextInBlock(operation);
  return place;
}

struct hlfir_place hlfir_at_start(MlirOperation operation) {
  MlirBlock block = hlfir_body(operation);
  return (struct hlfir_place){block, mlirBlockGetFirstOperation(block),
                              mlirOperationGetLocation(operation)};
}

MlirType hlfir_type(struct hlfir_place place, const char *text) {
  return mlirTypeParseGet(context_of(place), ref(text));
}

static MlirOperationState operation_state(struct hlfir_place place, const char *name,
                                          struct hlfir_values operands, const char *attributes) {
  MlirOperationState state = mlirOperationStateGet(ref(name), place.location);
  if (operands.count)
    mlirOperationStateAddOperands(&state, (intptr_t)operands.count, operands.items);
  MlirAttribute all = mlirAttributeParseGet(context_of(place), ref(attributes ? attributes : "{}"));
  for (intptr_t i = 0; i < mlirDictionaryAttrGetNumElements(all); i++) {
    MlirNamedAttribute attribute = mlirDictionaryAttrGetElement(all, i);
    mlirOperationStateAddAttributes(&state, 1, &attribute);
  }
  return state;
}

static MlirOperation insert(struct hlfir_place place, MlirOperation operation) {
  mlirBlockInsertOwnedOperationBefore(place.block, place.before, operation);
  return operation;
}

MlirOperation hlfir_build(struct hlfir_place place, const char *name, MlirType result,
                          struct hlfir_values operands, const char *attributes) {
  MlirOperationState state = operation_state(place, name, operands, attributes);
  if (result.ptr)
    mlirOperationStateAddResults(&state, 1, &result);
  return insert(place, mlirOperationCreate(&state));
}

MlirValue hlfir_build_value(struct hlfir_place place, const char *name, MlirType result,
                            struct hlfir_values operands, const char *attributes) {
  return mlirOperationGetResult(hlfir_build(place, name, result, operands, attributes), 0);
}

MlirOperation hlfir_build_with_regions(struct hlfir_place place, const char *name,
                                       struct hlfir_values operands, const char *attributes,
                                       int regions) {
  MlirOperationState state = operation_state(place, name, operands, attributes);
  for (int i = 0; i < regions; i++) {
    MlirRegion region = mlirRegionCreate();
    if (i == 0)
      mlirRegionAppendOwnedBlock(region, mlirBlockCreate(0, NULL, NULL));
    mlirOperationStateAddOwnedRegions(&state, 1, &region);
  }
  return insert(place, mlirOperationCreate(&state));
}

MlirOperation hlfir_build_copy(struct hlfir_place place, MlirOperation operation) {
  return insert(place, mlirOperationClone(operation));
}

MlirValue hlfir_build_integer(struct hlfir_place place, const char *type, int64_t number) {
  MlirType result = hlfir_type(place, type);
  MlirOperation constant = hlfir_build(place, "arith.constant", result, HLFIR_NO_VALUES, NULL);
  hlfir_set_attribute(constant, "value", mlirIntegerAttrGet(result, number));
  return mlirOperationGetResult(constant, 0);
}

MlirValue hlfir_build_convert(struct hlfir_place place, MlirType type, MlirValue value) {
  return mlirTypeEqual(type, mlirValueGetType(value))
             ? value
             : hlfir_build_value(place, "fir.convert", type, HLFIR_VALUES(value), NULL);
}

MlirValue hlfir_build_load(struct hlfir_place place, MlirValue address) {
  return hlfir_build_value(place, "fir.load", hlfir_type_inside(mlirValueGetType(address)),
                           HLFIR_VALUES(address), NULL);
}

MlirValue hlfir_build_is_present(struct hlfir_place place, MlirValue argument) {
  return hlfir_build_value(place, "fir.is_present", hlfir_type(place, "i1"), HLFIR_VALUES(argument),
                           NULL);
}

void hlfir_build_store(struct hlfir_place place, MlirValue value, MlirValue address) {
  hlfir_build(place, "fir.store", HLFIR_NO_TYPE, HLFIR_VALUES(value, address), NULL);
}

MlirValue hlfir_build_binary(struct hlfir_place place, const char *name, MlirValue left,
                             MlirValue right) {
  return hlfir_build_value(place, name, mlirValueGetType(left), HLFIR_VALUES(left, right), NULL);
}

MlirValue hlfir_build_compare(struct hlfir_place place, MlirValue left, enum hlfir_comparison how,
                              MlirValue right) {
  MlirOperation compare =
      hlfir_build(place, "arith.cmpi", hlfir_type(place, "i1"), HLFIR_VALUES(left, right), NULL);
  hlfir_set_attribute(compare, "predicate", mlirIntegerAttrGet(hlfir_type(place, "i64"), how));
  return mlirOperationGetResult(compare, 0);
}

MlirValue hlfir_build_select(struct hlfir_place place, MlirValue condition, MlirValue if_true,
                             MlirValue if_false) {
  return hlfir_build_value(place, "arith.select", mlirValueGetType(if_true),
                           HLFIR_VALUES(condition, if_true, if_false), NULL);
}

static struct hlfir_place terminate_body(MlirOperation operation) {
  return hlfir_before(
      hlfir_build(hlfir_at_start(operation), "fir.result", HLFIR_NO_TYPE, HLFIR_NO_VALUES, NULL));
}

struct hlfir_place hlfir_build_if(struct hlfir_place place, MlirValue condition) {
  return terminate_body(
      hlfir_build_with_regions(place, "fir.if", HLFIR_VALUES(condition), NULL, 2));
}

struct hlfir_place hlfir_build_loop(struct hlfir_place place, MlirValue first, MlirValue last,
                                    MlirValue *index) {
  MlirOperation loop = hlfir_build_with_regions(
      place, "fir.do_loop", HLFIR_VALUES(first, last, hlfir_build_integer(place, "index", 1)),
      "{operandSegmentSizes = array<i32: 1, 1, 1, 0, 0>}", 1);
  *index = mlirBlockAddArgument(hlfir_body(loop), mlirValueGetType(first), place.location);
  return terminate_body(loop);
}

/* Returns the innermost operation that contains the insertion point and has one of the names. */
static MlirOperation enclosing_operation(struct hlfir_place place, const char *names) {
  MlirOperation owner = mlirBlockGetParentOperation(place.block);
  return hlfir_is(owner, names) ? owner : hlfir_enclosing(owner, names);
}

MlirValue hlfir_build_local(struct hlfir_place place, MlirType type) {
  MlirOperation owner =
      enclosing_operation(place, "func.func omp.target omp.teams omp.parallel omp.task "
                                 "omp.loop_nest");
  MlirOperation local = hlfir_build(
      hlfir_at_start(owner), "fir.alloca", hlfir_reference_to(type), HLFIR_NO_VALUES,
      hlfir_is(owner, "func.func") ? "{operandSegmentSizes = array<i32: 0, 0>}"
                                   : "{operandSegmentSizes = array<i32: 0, 0>, pinned}");
  hlfir_set_attribute(local, "in_type", mlirTypeAttrGet(type));
  return mlirOperationGetResult(local, 0);
}

/* The declaration goes at the start of the module, where the next search finds it soonest. */
static MlirOperation declare_function(MlirOperation module, const char *name, MlirType type) {
  MlirOperationState state = operation_state(hlfir_at_start(module), "func.func", HLFIR_NO_VALUES,
                                             "{sym_visibility = \"private\", fir.runtime}");
  MlirRegion body = mlirRegionCreate();
  mlirOperationStateAddOwnedRegions(&state, 1, &body);
  MlirOperation function = insert(hlfir_at_start(module), mlirOperationCreate(&state));
  hlfir_set_attribute(function, "sym_name", mlirStringAttrGet(mlirTypeGetContext(type), ref(name)));
  hlfir_set_attribute(function, "function_type", mlirTypeAttrGet(type));
  return function;
}

/* The program may itself have declared the function with other types. The call then goes through a
 * converted address. */
MlirValue hlfir_build_call(struct hlfir_place place, const char *name, MlirType result,
                           struct hlfir_values arguments) {
  MlirType *types = hlfir_allocate(arguments.count, sizeof *types);
  MlirValue *operands = hlfir_allocate(1 + arguments.count, sizeof *operands);
  for (size_t i = 0; i < arguments.count; i++) {
    types[i] = mlirValueGetType(arguments.items[i]);
    operands[1 + i] = arguments.items[i];
  }
  MlirType type = mlirFunctionTypeGet(context_of(place), (intptr_t)arguments.count, types,
                                      result.ptr != NULL, &result);
  MlirOperation module = enclosing_operation(place, "builtin.module"), call;
  MlirOperation function = hlfir_symbol(module, ref(name));
  MlirType declared = mlirTypeAttrGetValue(hlfir_attribute(
      function.ptr ? function : declare_function(module, name, type), "function_type"));
  MlirAttribute symbol = mlirFlatSymbolRefAttrGet(context_of(place), ref(name));
  if (mlirTypeEqual(declared, type)) {
    call = hlfir_build(place, "fir.call", result, arguments, NULL);
    hlfir_set_attribute(call, "callee", symbol);
  } else {
    MlirValue address = hlfir_build_value(place, "fir.address_of", declared, HLFIR_NO_VALUES, NULL);
    hlfir_set_attribute(hlfir_definition(address), "symbol", symbol);
    operands[0] = hlfir_build_convert(place, type, address);
    call = hlfir_build(place, "fir.call", result,
                       (struct hlfir_values){operands, 1 + arguments.count}, NULL);
  }
  free(operands);
  free(types);
  return result.ptr ? mlirOperationGetResult(call, 0) : (MlirValue){0};
}

/* The text is a global, since a copy on the stack would cost every thread of a GPU. */
static MlirValue build_text(struct hlfir_place place, const char *text) {
  static unsigned count;
  char name[64];
  size_t size = strlen(text) + 1;
  snprintf(name, sizeof name, "!fir.char<1,%zu>", size);
  MlirType type = hlfir_type(place, name);
  snprintf(name, sizeof name, "_QQlighter_text_%u", count++);
  MlirOperation global = hlfir_build_with_regions(
      hlfir_at_start(enclosing_operation(place, "builtin.module")), "fir.global", HLFIR_NO_VALUES,
      "{constant, linkName = \"internal\"}", 1);
  MlirAttribute symbol = mlirFlatSymbolRefAttrGet(context_of(place), ref(name));
  hlfir_set_attribute(global, "sym_name", mlirStringAttrGet(context_of(place), ref(name)));
  hlfir_set_attribute(global, "symref", symbol);
  hlfir_set_attribute(global, "type", mlirTypeAttrGet(type));

  struct hlfir_place inside = hlfir_at_start(global);
  MlirOperation literal = hlfir_build(inside, "fir.string_lit", type, HLFIR_NO_VALUES, NULL);
  hlfir_set_attribute(literal, "value",
                      mlirStringAttrGet(context_of(place), mlirStringRefCreate(text, size)));
  hlfir_set_attribute(literal, "size", mlirIntegerAttrGet(hlfir_type(place, "i64"), (int64_t)size));
  hlfir_build(inside, "fir.has_value", HLFIR_NO_TYPE,
              HLFIR_VALUES(mlirOperationGetResult(literal, 0)), NULL);

  MlirValue address =
      hlfir_build_value(place, "fir.address_of", hlfir_reference_to(type), HLFIR_NO_VALUES, NULL);
  hlfir_set_attribute(hlfir_definition(address), "symbol", symbol);
  return hlfir_build_convert(place, hlfir_type(place, "!fir.ref<i8>"), address);
}

void hlfir_build_fatal_error(struct hlfir_place place, const char *message) {
  /* flang's library takes the message as a format for printf, and a GPU's prints it as it is. */
  bool is_format = !hlfir_is_for_gpu(enclosing_operation(place, "builtin.module"));
  char *escaped = hlfir_allocate(2 * strlen(message) + 1, 1);
  for (char *to = escaped; *message; *to++ = *message++)
    if (is_format && *message == '%')
      *to++ = '%';
  MlirValue text = build_text(place, escaped);
  free(escaped);
  struct hlfir_line line = hlfir_line_of(hlfir_definition(text));
  hlfir_build_call(place, "_FortranAReportFatalUserError", HLFIR_NO_TYPE,
                   HLFIR_VALUES(text, build_text(place, line.file),
                                hlfir_build_integer(place, "i32", line.number)));
}

struct hlfir_dimension hlfir_build_dimension(struct hlfir_place place, MlirValue descriptor,
                                             int dimension) {
  MlirOperationState state = operation_state(
      place, "fir.box_dims",
      HLFIR_VALUES(descriptor, hlfir_build_integer(place, "index", dimension)), NULL);
  MlirType index = hlfir_type(place, "index");
  mlirOperationStateAddResults(&state, 3, (MlirType[]){index, index, index});
  MlirOperation query = insert(place, mlirOperationCreate(&state));
  return (struct hlfir_dimension){mlirOperationGetResult(query, 0),
                                  mlirOperationGetResult(query, 1),
                                  mlirOperationGetResult(query, 2)};
}
