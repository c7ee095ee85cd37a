/* Implements list.h on the C library's allocator. */
#include "compiler/passes/common/list.h"

#include <stdio.h>
#include <stdlib.h>

static void *allocated(void *memory) {
  if (!memory) {
    fputs("lighter: error: the compiler ran out of memory\n", stderr);
    abort();
  }
  return memory;
}

void *ir_allocate(size_t count, size_t size) { return allocated(calloc(count + 1, size)); }

void ir_list_add(struct ir_list *list, LLVMValueRef value) {
  if (!(list->count & (list->count - 1))) /* the capacity doubles at each power of two */
    list->items = (LLVMValueRef *)allocated(
        realloc((void *)list->items, (2 * list->count + 1) * sizeof *list->items));
  list->items[list->count++] = value;
}

void ir_list_free(struct ir_list *list) {
  free((void *)list->items);
  *list = (struct ir_list){0};
}
