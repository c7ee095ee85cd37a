/* Implements operations.h over MLIR's C API: finding operations, and reading and changing their
 * attributes and operands. */
#include "compiler/flang/hlfir/operations.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/array.h"

static MlirStringRef ref(const char *text) { return mlirStringRefCreateFromCString(text); }

static void *checked(void *memory) {
  if (!memory) {
    fputs("lighter: error: out of memory\n", stderr);
    exit(1);
  }
  return memory;
}

void *hlfir_allocate(size_t count, size_t size) { return checked(calloc(count + 1, size)); }

bool hlfir_is(MlirOperation operation, const char *names) {
  if (!operation.ptr)
    return false;
  MlirStringRef name = mlirIdentifierStr(mlirOperationGetName(operation));
  for (size_t length; *names; names += length + (names[length] == ' ')) {
    length = strcspn(names, " ");
    if (length == name.length && !memcmp(names, name.data, length))
      return true;
  }
  return false;
}

MlirOperation hlfir_definition(MlirValue value) {
  return value.ptr && mlirValueIsAOpResult(value) ? mlirOpResultGetOwner(value)
                                                  : (MlirOperation){0};
}

MlirOperation hlfir_enclosing(MlirOperation operation, const char *names) {
  do
    operation = mlirOperationGetParentOperation(operation);
  while (operation.ptr && !hlfir_is(operation, names));
  return operation;
}

MlirBlock hlfir_body(MlirOperation operation) {
  return mlirRegionGetFirstBlock(mlirOperationGetRegion(operation, 0));
}

static bool contains(MlirOperation outer, MlirOperation inner) {
  while (inner.ptr && inner.ptr != outer.ptr)
    inner = mlirOperationGetParentOperation(inner);
  return inner.ptr;
}

bool hlfir_is_inside(MlirValue value, MlirOperation operation) {
  return contains(operation, mlirValueIsAOpResult(value)
                                 ? mlirOperationGetParentOperation(mlirOpResultGetOwner(value))
                                 : mlirBlockGetParentOperation(mlirBlockArgumentGetOwner(value)));
}

bool hlfir_is_for_device(MlirOperation module) {
  return hlfir_attribute_is(module, "omp.is_target_device", "true");
}

bool hlfir_is_for(MlirOperation module, const char *architecture) {
  MlirStringRef triple = hlfir_string_attribute(module, "llvm.target_triple");
  return triple.length >= strlen(architecture) &&
         !memcmp(triple.data, architecture, strlen(architecture));
}

bool hlfir_is_for_gpu(MlirOperation module) {
  return hlfir_is_for(module, "nvptx") || hlfir_is_for(module, "amdgcn");
}

bool hlfir_is_declare_target(MlirOperation symbol) {
  return hlfir_has_attribute(symbol, "omp.declare_target");
}

void hlfir_mark_declare_target(MlirOperation symbol) {
  if (!hlfir_is_declare_target(symbol))
    hlfir_set_attribute_text(
        symbol, "omp.declare_target",
        "#omp.declaretarget<device_type = (any), capture_clause = (to), automap = false>");
}

MlirOperation hlfir_symbol(MlirOperation module, MlirStringRef name) {
  MlirOperation symbol = mlirBlockGetFirstOperation(hlfir_body(module));
  while (symbol.ptr && !mlirStringRefEqual(hlfir_string_attribute(symbol, "sym_name"), name))
    symbol = mlirOperationGetNextInBlock(symbol);
  return symbol;
}

void hlfir_list_add(struct hlfir_list *list, MlirOperation operation) {
  list->items = checked(lt_array_grow(list->items, list->count, sizeof *list->items));
  list->items[list->count++] = operation;
}

void hlfir_list_free(struct hlfir_list *list) {
  free(list->items);
  *list = (struct hlfir_list){0};
}

struct search {
  MlirOperation root;
  const char *names;
  struct hlfir_list found;
};

static MlirWalkResult collect(MlirOperation operation, void *argument) {
  struct search *search = argument;
  if (operation.ptr != search->root.ptr && (!search->names || hlfir_is(operation, search->names)))
    hlfir_list_add(&search->found, operation);
  return MlirWalkResultAdvance;
}

struct hlfir_list hlfir_find(MlirOperation root, const char *names) {
  struct search search = {.root = root, .names = names};
  mlirOperationWalk(root, collect, &search, MlirWalkPreOrder);
  return search.found;
}

struct hlfir_list hlfir_users(MlirValue value) {
  struct hlfir_list users = {0};
  for (MlirOpOperand use = mlirValueGetFirstUse(value); use.ptr; use = mlirOpOperandGetNextUse(use))
    hlfir_list_add(&users, mlirOpOperandGetOwner(use));
  return users;
}

MlirAttribute hlfir_attribute(MlirOperation operation, const char *name) {
  return mlirOperationGetAttributeByName(operation, ref(name));
}

bool hlfir_has_attribute(MlirOperation operation, const char *name) {
  return hlfir_attribute(operation, name).ptr;
}

static MlirAttribute parse(MlirOperation operation, const char *text) {
  return mlirAttributeParseGet(mlirOperationGetContext(operation), ref(text));
}

bool hlfir_attribute_is(MlirOperation operation, const char *name, const char *text) {
  MlirAttribute attribute = hlfir_attribute(operation, name);
  return attribute.ptr && mlirAttributeEqual(attribute, parse(operation, text));
}

MlirStringRef hlfir_string_attribute(MlirOperation operation, const char *name) {
  MlirAttribute attribute = hlfir_attribute(operation, name);
  return !attribute.ptr                      ? ref("")
         : mlirAttributeIsAString(attribute) ? mlirStringAttrGetValue(attribute)
                                             : mlirSymbolRefAttrGetRootReference(attribute);
}

/* In flang's mangled name the variable's own name comes last, in lower case, after an E. */
MlirStringRef hlfir_source_name(MlirOperation declaration) {
  MlirStringRef name = hlfir_string_attribute(declaration, "uniq_name");
  const char *mark = memrchr(name.data, 'E', name.length);
  return mark ? mlirStringRefCreate(mark + 1, (size_t)(name.data + name.length - mark - 1)) : name;
}

void hlfir_set_attribute(MlirOperation operation, const char *name, MlirAttribute value) {
  mlirOperationSetAttributeByName(operation, ref(name), value);
}

void hlfir_set_attribute_text(MlirOperation operation, const char *name, const char *text) {
  hlfir_set_attribute(operation, name, parse(operation, text));
}

void hlfir_remove_attribute(MlirOperation operation, const char *name) {
  mlirOperationRemoveAttributeByName(operation, ref(name));
}

#define SIZES "operandSegmentSizes"

int hlfir_operand_count(MlirOperation operation, int segment) {
  return mlirDenseI32ArrayGetElement(hlfir_attribute(operation, SIZES), segment);
}

static int start_of(MlirOperation operation, int segment) {
  int start = 0;
  while (segment--)
    start += hlfir_operand_count(operation, segment);
  return start;
}

MlirValue hlfir_operand(MlirOperation operation, int segment, int index) {
  return index < hlfir_operand_count(operation, segment)
             ? mlirOperationGetOperand(operation, start_of(operation, segment) + index)
             : (MlirValue){0};
}

void hlfir_set_operand(MlirOperation operation, int segment, int index, MlirValue value) {
  mlirOperationSetOperand(operation, start_of(operation, segment) + index, value);
}

/* Inserts the value at that index of the segment, or removes the operand there if the value is
 * null. */
static void resize(MlirOperation operation, int segment, int index, MlirValue value) {
  intptr_t count = mlirOperationGetNumOperands(operation), kept = 0;
  intptr_t at = start_of(operation, segment) + index;
  MlirValue *operands = hlfir_allocate((size_t)count + 1, sizeof *operands);
  for (intptr_t i = 0; i <= count; i++) {
    if (i == at && value.ptr)
      operands[kept++] = value;
    if (i < count && (i != at || value.ptr))
      operands[kept++] = mlirOperationGetOperand(operation, i);
  }
  intptr_t segments = mlirDenseArrayGetNumElements(hlfir_attribute(operation, SIZES));
  int32_t *sizes = hlfir_allocate((size_t)segments, sizeof *sizes);
  for (int i = 0; i < segments; i++)
    sizes[i] = hlfir_operand_count(operation, i) + (i == segment ? (int32_t)(kept - count) : 0);
  mlirOperationSetOperands(operation, kept, operands);
  hlfir_set_attribute(operation, SIZES,
                      mlirDenseI32ArrayGet(mlirOperationGetContext(operation), segments, sizes));
  free(sizes);
  free(operands);
}

void hlfir_append_operand(MlirOperation operation, int segment, MlirValue value) {
  resize(operation, segment, hlfir_operand_count(operation, segment), value);
}

void hlfir_remove_operand(MlirOperation operation, int segment, int index) {
  resize(operation, segment, index, (MlirValue){0});
}

bool hlfir_is_constant(MlirValue value, int64_t *out) {
  MlirOperation definition = hlfir_definition(value);
  if (hlfir_is(definition, "fir.convert"))
    return hlfir_is_constant(mlirOperationGetOperand(definition, 0), out);
  if (!hlfir_is(definition, "arith.constant") ||
      !mlirAttributeIsAInteger(hlfir_attribute(definition, "value")))
    return false;
  *out = mlirIntegerAttrGetValueInt(hlfir_attribute(definition, "value"));
  return true;
}

void hlfir_replace_inside(MlirOperation within, MlirValue old_value, MlirValue new_value) {
  struct hlfir_list users = hlfir_users(old_value);
  HLFIR_EACH (user, users)
    if (contains(within, mlirOperationGetParentOperation(user)))
      mlirOperationReplaceUsesOfWith(user, old_value, new_value);
  hlfir_list_free(&users);
}
