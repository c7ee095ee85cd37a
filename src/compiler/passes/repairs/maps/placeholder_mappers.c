/* Completes the mappers that flang cannot write. flang/placeholders.h says what each stands for. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "compiler/flang/placeholders.h"
#include "compiler/passes/common/ir.h"
#include "compiler/passes/passes.h"

#define MAPPER ".omp_mapper."

enum { PARAMETERS = 6 };

/* The name of the mapper that a placeholder is for follows its prefix. */
static LLVMValueRef mapper_behind(LLVMValueRef placeholder, const char *prefix) {
  char *name;
  if (asprintf(&name, MAPPER "%s", ir_name(placeholder) + strlen(prefix)) < 0)
    abort();
  LLVMValueRef mapper = LLVMGetNamedFunction(LLVMGetGlobalParent(placeholder), name);
  free(name);
  return mapper;
}

/* A mapper begins by dividing its bytes into objects. */
static LLVMValueRef size_of_type(LLVMValueRef mapper) {
  LLVMValueRef at = ir_first_instruction(mapper);
  while (LLVMGetInstructionOpcode(at) != LLVMUDiv)
    at = ir_next_instruction(at);
  return LLVMGetOperand(at, 1);
}

/* The old code is left with no way in. */
static void call_for_each_element(LLVMValueRef placeholder, LLVMValueRef mapper) {
  LLVMValueRef arguments[PARAMETERS + 2];
  LLVMGetParams(placeholder, arguments);
  arguments[PARAMETERS] = mapper;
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

/* flang runs the passes twice on the host's code, so a finished placeholder loses its name. */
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
