/* Finds, reads and changes HLFIR operations: what the edits need beyond MLIR's C API.
 *
 * These rules hold for every header in this folder. Only the compiler's main thread calls the
 * functions. Operations, values, types, attributes and MlirStringRefs belong to the module or its
 * context; the caller frees something only where a comment says so. A "null" handle has a null
 * `ptr`. No function reports failure: running out of memory ends the process, as it does in MLIR.
 *
 * To see a file's HLFIR:
 *   flang-22 -fc1 -fopenmp -emit-hlfir -mmlir --mlir-print-op-generic FILE */
#pragma once
#include <mlir-c/BuiltinAttributes.h>
#include <mlir-c/BuiltinTypes.h>
#include <mlir-c/IR.h>

#include "compiler/flang/hlfir/types.h"

/* Operations */

/* Whether the operation has one of the `names`, which are separated by spaces. False for a null
 * operation. */
bool hlfir_is(MlirOperation operation, const char *names);

/* Returns the operation that defines the value, or null if the value is null or a block
 * argument. */
MlirOperation hlfir_definition(MlirValue value);

/* Returns the innermost enclosing operation that has one of the names, or null. */
MlirOperation hlfir_enclosing(MlirOperation operation, const char *names);

/* Returns the entry block of the operation's first region, or null if that region is empty. */
MlirBlock hlfir_body(MlirOperation operation);

/* Whether the value is defined somewhere inside the operation. */
bool hlfir_is_inside(MlirValue value, MlirOperation operation);

bool hlfir_is_for_device(MlirOperation module);
bool hlfir_is_for_gpu(MlirOperation module);
/* Whether the module's target triple starts with `architecture`, such as "nvptx" or "amdgcn". */
bool hlfir_is_for(MlirOperation module, const char *architecture);

/* These test and set `declare target` on a function or a global. A symbol that is already marked
 * keeps its clauses. */
bool hlfir_is_declare_target(MlirOperation symbol);
void hlfir_mark_declare_target(MlirOperation symbol);

/* Returns the module's symbol of that name, such as a global or a function, or null. */
MlirOperation hlfir_symbol(MlirOperation module, MlirStringRef name);

/* A growable list of operations, which starts as {0}. HLFIR_EACH also visits the items that its
 * body adds. Freeing a list leaves its operations alone. */
struct hlfir_list {
  MlirOperation *items;
  size_t count;
};
#define HLFIR_EACH(item, list)                                                                     \
  for (MlirOperation item, *item##_index = NULL;                                                   \
       (size_t)item##_index < (list).count && ((item) = (list).items[(size_t)item##_index], true); \
       item##_index = (MlirOperation *)((size_t)item##_index + 1))
void hlfir_list_add(struct hlfir_list *list, MlirOperation operation);
void hlfir_list_free(struct hlfir_list *list);

/* Returns the operations inside `root` that have one of the names, outer ones first, or all of them
 * if `names` is null. The caller frees the list. */
struct hlfir_list hlfir_find(MlirOperation root, const char *names);

/* Returns the operations that use the value, once for each use. The caller frees the list. */
struct hlfir_list hlfir_users(MlirValue value);

/* Returns zeroed memory, never null. The caller frees it. */
__attribute__((returns_nonnull)) void *hlfir_allocate(size_t count, size_t size);

/* Attributes. A `text` parameter is an attribute in MLIR's syntax. */

/* Returns null if the operation lacks the attribute. */
MlirAttribute hlfir_attribute(MlirOperation operation, const char *name);
bool hlfir_has_attribute(MlirOperation operation, const char *name);
bool hlfir_attribute_is(MlirOperation operation, const char *name, const char *text);
/* Returns the text of a string or symbol reference attribute, or an empty string if the operation
 * lacks the attribute. */
MlirStringRef hlfir_string_attribute(MlirOperation operation, const char *name);
/* Returns the source name, in lower case, of the variable that an hlfir.declare declares. */
MlirStringRef hlfir_source_name(MlirOperation declaration);
void hlfir_set_attribute(MlirOperation operation, const char *name, MlirAttribute value);
void hlfir_set_attribute_text(MlirOperation operation, const char *name, const char *text);
void hlfir_remove_attribute(MlirOperation operation, const char *name);

/* Operands. MLIR divides the operands of some operations into segments, such as one for each
 * clause, and records their sizes in `operandSegmentSizes`. Segments are numbered from 0. */

int hlfir_operand_count(MlirOperation operation, int segment);
/* Returns null if the index is beyond the segment's end. */
MlirValue hlfir_operand(MlirOperation operation, int segment, int index);
void hlfir_set_operand(MlirOperation operation, int segment, int index, MlirValue value);
void hlfir_append_operand(MlirOperation operation, int segment, MlirValue value);
void hlfir_remove_operand(MlirOperation operation, int segment, int index);

/* Whether the value is an integer constant, possibly converted. If so, `*out` receives it. */
bool hlfir_is_constant(MlirValue value, int64_t *out);

/* Makes the operations inside `within` use `new_value` instead of `old_value`. */
void hlfir_replace_inside(MlirOperation within, MlirValue old_value, MlirValue new_value);
