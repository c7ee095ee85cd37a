/* The arrays in which the host's code describes a construct's maps, as clang fills them in. */
#pragma once
#include <llvm-c/Types.h>
#include <stdbool.h>
#include <stdint.h>

/* The stores are null where clang made none. */
struct ir_map_item {
  uint64_t type;                 /* as in omp/llvm/map_types.h */
  LLVMValueRef base_store;       /* of the address that offsets count from */
  LLVMValueRef begin_store;      /* of the first byte's address */
  LLVMValueRef dimensions_store; /* of a strided item's records, over the first byte's address */
  const char *name;              /* as ";a[0:n];file;line;column;;", or null */
};

struct ir_construct {
  bool is_update;
  LLVMValueRef ident; /* of an update */
  struct ir_map_item *items;
  unsigned count;
};

/* Calls `visit` for each construct that has maps, and writes back the types that it changes. */
void ir_each_construct(LLVMModuleRef host, void (*visit)(struct ir_construct *, void *),
                       void *state);
