/* What edits need of flang's HLFIR beyond MLIR's C API. They run inside a compiler, so running out
 * of memory ends the process, as it does in MLIR.
 *
 * To see a file's HLFIR: flang-22 -fc1 -fopenmp -emit-hlfir -mmlir --mlir-print-op-generic FILE */
#pragma once
#include <mlir-c/BuiltinAttributes.h>
#include <mlir-c/BuiltinTypes.h>
#include <mlir-c/IR.h>

#include "compiler/flang/hlfir/types.h"

/* Operations */

/* `names` are separated by spaces. False for a null operation. */
bool hlfir_is(MlirOperation operation, const char *names);

/* Null for the argument of a block. */
MlirOperation hlfir_definition(MlirValue value);

/* The nearest operation round this one that has one of the names, or null. */
MlirOperation hlfir_enclosing(MlirOperation operation, const char *names);

/* The entry block of the first region. */
MlirBlock hlfir_body(MlirOperation operation);

/* Whether the value is defined somewhere inside the operation. */
bool hlfir_is_inside(MlirValue value, MlirOperation operation);

bool hlfir_is_for_device(MlirOperation module);
bool hlfir_is_for_gpu(MlirOperation module);
/* Whether the module's target triple starts with that. */
bool hlfir_is_for(MlirOperation module, const char *architecture);

/* Of a function or a global. Marking leaves alone what is marked already. */
bool hlfir_is_declare_target(MlirOperation symbol);
void hlfir_declare_target(MlirOperation symbol);

/* The global or function of that name, or null. */
MlirOperation hlfir_symbol(MlirOperation module, MlirStringRef name);

/* Starts as {0}. HLFIR_EACH also visits items that its body adds. */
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

/* The operations inside `root` that have one of the names, outer ones first. Null names match all.
 * The caller frees the list. */
struct hlfir_list hlfir_find(MlirOperation root, const char *names);

/* The operations that use the value, once for each use. The caller frees the list. */
struct hlfir_list hlfir_users(MlirValue value);

/* Zeroed memory, never null. The caller frees it. */
__attribute__((returns_nonnull)) void *hlfir_allocate(size_t count, size_t size);

/* Attributes. Those that are given as text are in MLIR's syntax. */

/* Null if the operation lacks it. */
MlirAttribute hlfir_attribute(MlirOperation operation, const char *name);
bool hlfir_has(MlirOperation operation, const char *name);
bool hlfir_attribute_is(MlirOperation operation, const char *name, const char *text);
/* The text of a string or of a symbol's reference; empty if the operation lacks it. */
MlirStringRef hlfir_string(MlirOperation operation, const char *name);
/* The name that the source gives the variable of an hlfir.declare. */
MlirStringRef hlfir_source_name(MlirOperation declaration);
void hlfir_set(MlirOperation operation, const char *name, MlirAttribute value);
void hlfir_set_text(MlirOperation operation, const char *name, const char *text);
void hlfir_unset(MlirOperation operation, const char *name);

/* Operands. An operation with several lists of them, such as one for each clause, numbers the
 * lists from 0. */

int hlfir_count(MlirOperation operation, int list);
/* Null beyond the list's end. */
MlirValue hlfir_operand(MlirOperation operation, int list, int index);
void hlfir_set_operand(MlirOperation operation, int list, int index, MlirValue value);
void hlfir_append_operand(MlirOperation operation, int list, MlirValue value);
void hlfir_remove_operand(MlirOperation operation, int list, int index);

/* Whether the value is an integer constant, perhaps converted. */
bool hlfir_is_constant(MlirValue value, int64_t *out);

/* Makes the operations inside `within` use `new_value` instead of `old_value`. */
void hlfir_replace_inside(MlirOperation within, MlirValue old_value, MlirValue new_value);
