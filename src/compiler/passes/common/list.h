/* Growable lists of LLVM values, and the passes' memory allocation. Passes run inside a compiler,
 * so running out of memory ends the process, as it does in LLVM. */
#pragma once
#include <llvm-c/Types.h>
#include <stdbool.h>
#include <stddef.h>

/* Initialise with {0}. IR_EACH also visits the items that its body adds, so a list can be a work
 * list. Freeing a list does not touch its values. */
struct ir_list {
  LLVMValueRef *items;
  size_t count;
};
#define IR_EACH(item, list)                                                                        \
  for (LLVMValueRef item, item##_index = NULL;                                                     \
       (size_t)item##_index < (list).count && ((item) = (list).items[(size_t)item##_index], true); \
       item##_index = (LLVMValueRef)((size_t)item##_index + 1))
void ir_list_add(struct ir_list *list, LLVMValueRef value);
void ir_list_free(struct ir_list *list);

/* Returns zeroed memory with room for `count + 1` items, so that a string has its terminator. The
 * caller frees it. */
__attribute__((returns_nonnull)) void *ir_allocate(size_t count, size_t size);
