/* Reads and edits the arrays in which clang's host code describes a construct's maps. */
#pragma once
#include <llvm-c/Types.h>
#include <stdbool.h>
#include <stdint.h>

/* One map. A store is null if clang emitted none. */
struct ir_map_item {
  uint64_t type;                 /* as in omp/llvm/map_types.h */
  LLVMValueRef base_store;       /* of the address that offsets count from */
  LLVMValueRef begin_store;      /* of the first byte's address */
  LLVMValueRef dimensions_store; /* of a strided item's records, over the first byte's address */
  const char *name;              /* as ";a[0:n];file;line;column;;", or null */
};

struct ir_construct {
  bool is_update;
  LLVMValueRef ident; /* null unless `is_update` */
  struct ir_map_item *items;
  unsigned count;
};

/* Calls `visit` for each construct that has maps, and writes back the map types that it changes.
 * The construct is valid only during the call. */
void ir_each_construct(LLVMModuleRef host, void (*visit)(struct ir_construct *, void *),
                       void *state);
