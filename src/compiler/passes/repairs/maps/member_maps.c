/* Repairs the map of a struct's member that is a reference. It is mapped as a pointer and what it
 * points to, whose base must be the pointer's address. clang 22 passes the struct's instead, which
 * is right only for the first member. The pass takes the address from the load of the reference.
 *
 * It also tells the runtime which pointers are not members. Under unified_shared_memory,
 * map(close: s.p[0:n]) looks the same as map(close: p[0:n]), but only the second may get a copy,
 * since kernels follow the host's s.p. The item that attaches a local variable gets `close` too. */
#include "compiler/passes/common/ir.h"
#include "compiler/passes/passes.h"
#include "compiler/passes/repairs/maps/map_arrays.h"
#include "omp/llvm/map_types.h"

enum { PUSH_BASE = 1, PUSH_BEGIN = 2 }; /* arguments of __tgt_push_mapper_component */

/* Returns the address of the reference that `begin` is loaded from, or null. Only a load of a
 * reference has `nonnull` metadata. */
static LLVMValueRef reference_behind(LLVMValueRef begin) {
  if (!LLVMIsALoadInst(begin))
    return NULL;
  LLVMModuleRef module = LLVMGetGlobalParent(ir_function_of(begin));
  return LLVMGetMetadata(begin, ir_metadata_kind(module, "nonnull")) ? LLVMGetOperand(begin, 0)
                                                                     : NULL;
}

/* For a.b.r, where b is a reference too, the base is the address of b and clang passes none for
 * r. */
static bool is_behind_another(LLVMValueRef reference, LLVMValueRef base) {
  LLVMValueRef outer = reference_behind(ir_underlying_object(reference));
  return outer && LLVMIsAGetElementPtrInst(outer) && LLVMIsAGetElementPtrInst(base) &&
         LLVMGetGEPSourceElementType(outer) == LLVMGetGEPSourceElementType(base);
}

static void repair_reference(const struct ir_map_item *item) {
  LLVMValueRef reference = reference_behind(LLVMGetOperand(item->begin_store, 0));
  if (!reference)
    return;
  if (is_behind_another(reference, LLVMGetOperand(item->base_store, 0)))
    ir_refuse(item->base_store, "clang 22 cannot map a reference member through another; bind a "
                                "local reference to the inner struct, and use that");
  LLVMSetOperand(item->base_store, 0, reference);
}

static void visit(struct ir_construct *construct, void *state) {
  (void)state;
  for (unsigned i = 0; i < construct->count; i++) {
    struct ir_map_item *item = &construct->items[i];
    if (!item->base_store || !item->begin_store)
      continue;
    if (tgt_map_is_members_pointee(item->type))
      repair_reference(item);
    LLVMValueRef base = LLVMGetOperand(item->base_store, 0);
    if (i && tgt_map_attaches(item->type) && LLVMIsAAllocaInst(base) &&
        LLVMGetTypeKind(LLVMGetAllocatedType(base)) == LLVMPointerTypeKind)
      item->type |= tgt_map_close_bit(construct->items[i - 1].type);
  }
}

void lt_repair_member_maps(LLVMModuleRef module) {
  ir_each_construct(module, visit, NULL);
  struct ir_list pushes = ir_calls_of(LLVMGetNamedFunction(module, "__tgt_push_mapper_component"));
  IR_EACH (push, pushes) {
    LLVMValueRef reference = reference_behind(LLVMGetOperand(push, PUSH_BEGIN));
    if (reference && LLVMIsAGetElementPtrInst(reference))
      LLVMSetOperand(push, PUSH_BASE, reference);
  }
  ir_list_free(&pushes);
}
