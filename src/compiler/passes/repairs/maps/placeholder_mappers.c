/* Completes the mappers that flang cannot generate. Lighter's HLFIR edits declare a placeholder for
 * each, and flang/placeholders.h says what each kind stands for. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "compiler/flang/placeholders.h"
#include "compiler/passes/common/ir.h"
#include "compiler/passes/passes.h"

#define MAPPER ".omp_mapper."

enum { PARAMETERS = 6 };

/* Returns the mapper that a placeholder stands for, whose name follows the placeholder's prefix.
 * Returns null if there is none. */
static LLVMValueRef mapper_behind(LLVMValueRef placeholder, const char *prefix) {
  char *name;
  if (asprintf(&name, MAPPER "%s", ir_name(placeholder) + strlen(prefix)) < 0)
    abort();
  LLVMValueRef mapper = LLVMGetNamedFunction(LLVMGetGlobalParent(placeholder), name);
  free(name);
  return mapper;
}

/* A mapper begins by dividing its size in bytes by the size of its type. */
static LLVMValueRef size_of_type(LLVMValueRef mapper) {
  LLVMValueRef at = ir_first_instruction(mapper);
  while (LLVMGetInstructionOpcode(at) != LLVMUDiv)
    at = ir_next_instruction(at);
  return LLVMGetOperand(at, 1);
}

/* Gives the placeholder a new entry block, which leaves its old body unreachable. */
static void call_for_each_element(LLVMValueRef placeholder, LLVMValueRef mapper) {
  LLVMValueRef arguments[PARAMETERS + 2];
  LLVMGetParams(placeholder, arguments);
  arguments[PARAMETERS] = mapper ? mapper : LLVMConstNull(LLVMTypeOf(placeholder));
  arguments[PARAMETERS + 1] = size_of_type(placeholder);
  LLVMContextRef context = LLVMGetTypeContext(LLVMTypeOf(placeholder));
  LLVMBuilderRef builder = LLVMCreateBuilderInContext(context);
  LLVMPositionBuilderAtEnd(
      builder, LLVMInsertBasicBlockInContext(context, LLVMGetEntryBasicBlock(placeholder), ""));
  ir_build_call(builder, "__lighter_map_elements", LLVMVoidTypeInContext(context), arguments,
                PARAMETERS + 2);
  LLVMBuildRetVoid(builder);
  LLVMDisposeBuilder(builder);
}

/* flang runs the passes twice on the host's code, so a completed placeholder is renamed. */
static void complete(LLVMModuleRef module, const char *prefix,
                     void (*rewrite)(LLVMValueRef placeholder, LLVMValueRef mapper)) {
  static const char name[] = MAPPER "lighter";
  IR_EACH_FUNCTION (function, module)
    if (ir_name_starts(function, prefix)) {
      rewrite(function, mapper_behind(function, prefix));
      LLVMSetValueName2(function, name, strlen(name));
    }
}

void lt_complete_mappers(LLVMModuleRef module) {
  complete(module, MAPPER EACH_ELEMENT_PREFIX, call_for_each_element);
  complete(module, MAPPER RECURSION_PREFIX, LLVMReplaceAllUsesWith);
}
