/* Implements the IR helpers of ir.h over llvm-c. Error reporting is in refuse.c. */
#include "compiler/passes/common/ir.h"

#include <llvm-c/DebugInfo.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <stdlib.h>
#include <string.h>

#include "compiler/passes/common/hash_map.h"

bool ir_is_openmp_device(LLVMModuleRef module) {
  static const char flag[] = "openmp-device";
  return LLVMGetModuleFlag(module, flag, strlen(flag));
}

enum ir_target ir_target_of(LLVMModuleRef module) {
  const char *triple = LLVMGetTarget(module);
  if (!strncmp(triple, "nvptx", strlen("nvptx")))
    return IR_NVIDIA;
  if (!strncmp(triple, "amdgcn", strlen("amdgcn")))
    return IR_AMD;
  return ir_is_openmp_device(module) ? IR_CPU_DEVICE : IR_HOST;
}

/* The first entry of llvm.ident names the module's own compiler. Later entries come from linked
 * libraries. */
bool ir_is_from_flang(LLVMModuleRef module) {
  unsigned count = LLVMGetNamedMetadataNumOperands(module, "llvm.ident"), length;
  if (!count)
    return false;
  LLVMValueRef *compilers = (LLVMValueRef *)ir_allocate(count, sizeof(LLVMValueRef)), text;
  LLVMGetNamedMetadataOperands(module, "llvm.ident", compilers);
  LLVMGetMDNodeOperands(compilers[0], &text);
  free((void *)compilers);
  const char *name = LLVMGetMDString(text, &length);
  return memmem(name, length, "flang", strlen("flang"));
}

static LLVMValueRef first_from(LLVMBasicBlockRef block) {
  while (block && !LLVMGetFirstInstruction(block))
    block = LLVMGetNextBasicBlock(block);
  return block ? LLVMGetFirstInstruction(block) : NULL;
}

LLVMValueRef ir_first_instruction(LLVMValueRef function) {
  return first_from(LLVMGetFirstBasicBlock(function));
}

LLVMValueRef ir_next_instruction(LLVMValueRef instruction) {
  LLVMValueRef next = LLVMGetNextInstruction(instruction);
  return next ? next : first_from(LLVMGetNextBasicBlock(LLVMGetInstructionParent(instruction)));
}

struct ir_list ir_calls_of(LLVMValueRef function) {
  struct ir_list calls = {0};
  if (!function)
    return calls;
  IR_EACH_USE (use, function) {
    LLVMValueRef user = LLVMGetUser(use);
    if (ir_callee(user) && use == LLVMGetOperandUse(user, LLVMGetNumOperands(user) - 1))
      ir_list_add(&calls, user);
  }
  return calls;
}

void ir_each_call_with_prefix(LLVMModuleRef module, const char *prefix,
                              void (*visit)(LLVMValueRef call)) {
  IR_EACH_FUNCTION (function, module) {
    if (!ir_name_starts(function, prefix))
      continue;
    struct ir_list calls = ir_calls_of(function);
    IR_EACH (call, calls)
      visit(call);
    ir_list_free(&calls);
  }
}

struct ir_list ir_reachable_functions(LLVMValueRef start, bool into_regions) {
  struct ir_list functions = {0};
  struct ir_map is_listed = {0};
  ir_list_add(&functions, start);
  IR_EACH (function, functions)
    IR_EACH_INSTRUCTION (at, function)
      for (int i = 0; i < LLVMGetNumOperands(at); i++) {
        LLVMValueRef named = LLVMIsAFunction(LLVMGetOperand(at, (unsigned)i));
        if (named && (into_regions || named == ir_callee(at)) && !ir_map_get(&is_listed, named)) {
          ir_map_set(&is_listed, named, true);
          ir_list_add(&functions, named);
        }
      }
  ir_map_free(&is_listed);
  return functions;
}

bool ir_calls_unknown_code(LLVMValueRef instruction) {
  if (!LLVMIsACallInst(instruction) && !LLVMIsAInvokeInst(instruction))
    return false;
  LLVMValueRef callee = ir_callee(instruction);
  return !callee || (LLVMIsDeclaration(callee) && ir_call_may_write(instruction) &&
                     !LLVMGetIntrinsicID(callee) && !ir_name_starts(callee, "__kmpc_") &&
                     !ir_name_starts(callee, "omp_"));
}

bool ir_list_has_name(struct ir_list values, const char *name) {
  IR_EACH (value, values)
    if (!strcmp(ir_name(value), name))
      return true;
  return false;
}

LLVMValueRef ir_only_user(LLVMValueRef value) {
  LLVMUseRef use = value ? LLVMGetFirstUse(value) : NULL;
  return use && !LLVMGetNextUse(use) ? LLVMGetUser(use) : NULL;
}

const char *ir_name(LLVMValueRef value) {
  size_t length;
  const char *name = LLVMGetValueName2(value, &length);
  return length ? name : "";
}

bool ir_name_starts(LLVMValueRef value, const char *prefix) {
  return !strncmp(ir_name(value), prefix, strlen(prefix));
}

LLVMValueRef ir_callee(LLVMValueRef instruction) {
  if (!LLVMIsACallInst(instruction) && !LLVMIsAInvokeInst(instruction))
    return NULL;
  return LLVMIsAFunction(LLVMGetCalledValue(instruction));
}

bool ir_is_call_of(LLVMValueRef instruction, const char *name) {
  LLVMValueRef callee = ir_callee(instruction);
  return callee && !strcmp(ir_name(callee), name);
}

LLVMValueRef ir_function_of(LLVMValueRef instruction) {
  return LLVMGetBasicBlockParent(LLVMGetInstructionParent(instruction));
}

bool ir_is_kernel(LLVMValueRef function) {
  unsigned convention = LLVMGetFunctionCallConv(function);
  return convention == LLVMPTXKernelCallConv || convention == LLVMAMDGPUKERNELCallConv;
}

static LLVMValueRef strip(LLVMValueRef pointer, bool offsets_too) {
  while (LLVMIsAInstruction(pointer) || LLVMIsAConstantExpr(pointer)) {
    LLVMOpcode opcode = LLVMIsAInstruction(pointer) ? LLVMGetInstructionOpcode(pointer)
                                                    : LLVMGetConstOpcode(pointer);
    if (opcode != LLVMAddrSpaceCast && !(offsets_too && opcode == LLVMGetElementPtr))
      break;
    pointer = LLVMGetOperand(pointer, 0);
  }
  return pointer;
}

LLVMValueRef ir_strip_casts(LLVMValueRef pointer) { return strip(pointer, false); }
LLVMValueRef ir_underlying_object(LLVMValueRef pointer) { return strip(pointer, true); }

const char *ir_string(LLVMValueRef pointer) {
  LLVMValueRef global = LLVMIsAGlobalVariable(ir_strip_casts(pointer));
  LLVMValueRef value = global ? LLVMGetInitializer(global) : NULL;
  if (!value || !LLVMIsAConstantDataArray(value) || !LLVMIsConstantString(value))
    return NULL;
  size_t size;
  const char *text = LLVMGetAsString(value, &size);
  return text[size - 1] ? NULL : text;
}

bool ir_is_private_pointer(LLVMValueRef value) {
  LLVMTypeRef type = LLVMTypeOf(value);
  return LLVMGetTypeKind(type) == LLVMPointerTypeKind &&
         LLVMGetPointerAddressSpace(type) == IR_PRIVATE_SPACE;
}

unsigned ir_operand_index(LLVMUseRef use) {
  unsigned index = 0;
  while (LLVMGetOperandUse(LLVMGetUser(use), index) != use)
    index++;
  return index;
}

LLVMTargetDataRef ir_layout_of(LLVMValueRef value) {
  return LLVMGetModuleDataLayout(
      LLVMGetGlobalParent(LLVMIsAInstruction(value) ? ir_function_of(value) : value));
}

LLVMValueRef ir_add_constant(LLVMModuleRef module, LLVMValueRef value) {
  LLVMValueRef global = LLVMAddGlobalInAddressSpace(
      module, LLVMTypeOf(value), "",
      ir_target_of(module) == IR_AMD ? IR_GLOBAL_SPACE : IR_GENERIC_SPACE);
  LLVMSetInitializer(global, value);
  LLVMSetGlobalConstant(global, true);
  LLVMSetLinkage(global, LLVMPrivateLinkage);
  return global;
}

unsigned ir_metadata_kind(LLVMModuleRef module, const char *name) {
  return LLVMGetMDKindIDInContext(LLVMGetModuleContext(module), name, (unsigned)strlen(name));
}

LLVMValueRef ir_empty_node(LLVMContextRef context) {
  return LLVMMetadataAsValue(context, LLVMMDNodeInContext2(context, NULL, 0));
}

static LLVMContextRef context_of(LLVMValueRef value) {
  return LLVMGetTypeContext(LLVMTypeOf(value));
}

/* In a function with debug information, a call that may be inlined must have a location. */
LLVMBuilderRef ir_builder_before(LLVMValueRef instruction) {
  LLVMContextRef context = context_of(instruction);
  LLVMBuilderRef builder = LLVMCreateBuilderInContext(context);
  LLVMPositionBuilderBefore(builder, instruction);
  LLVMMetadataRef location = LLVMInstructionGetDebugLoc(instruction);
  LLVMMetadataRef scope = LLVMGetSubprogram(ir_function_of(instruction));
  if (!location && scope)
    location = LLVMDIBuilderCreateDebugLocation(context, 0, 0, scope, NULL);
  LLVMSetCurrentDebugLocation2(builder, location);
  return builder;
}

LLVMValueRef ir_build_call(LLVMBuilderRef builder, const char *name, LLVMTypeRef result,
                           LLVMValueRef *arguments, unsigned count) {
  LLVMModuleRef module = LLVMGetGlobalParent(LLVMGetBasicBlockParent(LLVMGetInsertBlock(builder)));
  LLVMValueRef function = LLVMGetNamedFunction(module, name);
  LLVMTypeRef *types = (LLVMTypeRef *)ir_allocate(count, sizeof(LLVMTypeRef));
  for (unsigned i = 0; i < count; i++)
    types[i] = LLVMTypeOf(arguments[i]);
  LLVMTypeRef type = LLVMFunctionType(result, types, count, false);
  free((void *)types);
  if (!function) {
    function = LLVMAddFunction(module, name, type);
    if (!LLVMGetIntrinsicID(function)) {
      ir_add_attribute(function, "nounwind");
      if (ir_target_of(module) & IR_GPU)
        ir_add_attribute(function, "convergent");
    }
  }
  LLVMValueRef call = LLVMBuildCall2(builder, type, function, arguments, count, "");
  LLVMSetInstructionCallConv(call, LLVMGetFunctionCallConv(function));
  return call;
}

LLVMValueRef ir_build_intrinsic(LLVMBuilderRef builder, const char *name, LLVMValueRef *arguments,
                                unsigned count) {
  LLVMModuleRef module = LLVMGetGlobalParent(LLVMGetBasicBlockParent(LLVMGetInsertBlock(builder)));
  LLVMTypeRef type = LLVMTypeOf(arguments[0]);
  LLVMValueRef function =
      LLVMGetIntrinsicDeclaration(module, LLVMLookupIntrinsicID(name, strlen(name)), &type, 1);
  return LLVMBuildCall2(builder, LLVMGlobalGetValueType(function), function, arguments, count, "");
}

LLVMValueRef ir_build_opaque(LLVMBuilderRef builder, LLVMValueRef value, const char *constraints) {
  LLVMTypeRef kind = LLVMTypeOf(value), type = LLVMFunctionType(kind, &kind, 1, false);
  LLVMValueRef code = LLVMGetInlineAsm(type, "", 0, constraints, strlen(constraints), false, false,
                                       LLVMInlineAsmDialectATT, false);
  return LLVMBuildCall2(builder, type, code, &value, 1, "");
}

LLVMValueRef ir_add_local(LLVMValueRef function, LLVMTypeRef type, unsigned alignment) {
  LLVMBuilderRef builder = LLVMCreateBuilderInContext(context_of(function));
  LLVMBasicBlockRef entry = LLVMGetEntryBasicBlock(function);
  LLVMPositionBuilder(builder, entry, LLVMGetFirstInstruction(entry));
  LLVMSetCurrentDebugLocation2(builder, NULL);
  LLVMValueRef slot = LLVMBuildAlloca(builder, type, "");
  if (alignment > LLVMGetAlignment(slot))
    LLVMSetAlignment(slot, alignment);
  /* The cast goes after all the allocas, because only those at the very start of the entry block
   * stay static when the function is inlined. */
  LLVMValueRef next = LLVMGetNextInstruction(slot);
  while (next && LLVMIsAAllocaInst(next))
    next = LLVMGetNextInstruction(next);
  LLVMPositionBuilder(builder, entry, next);
  LLVMSetCurrentDebugLocation2(builder, NULL);
  LLVMValueRef pointer = LLVMBuildPointerCast(
      builder, slot, LLVMPointerTypeInContext(context_of(function), IR_GENERIC_SPACE), "");
  LLVMDisposeBuilder(builder);
  return pointer;
}

/* llvm-c cannot change a phi's incoming block. So the old block keeps the tail, which is what the
 * successors' phis must name, and the head moves to a new block that takes over the old one's
 * predecessors. */
LLVMBasicBlockRef ir_split_block(LLVMValueRef instruction, LLVMBasicBlockRef *head) {
  LLVMBasicBlockRef tail = LLVMGetInstructionParent(instruction);
  *head = LLVMInsertBasicBlockInContext(context_of(instruction), tail, "");
  LLVMBuilderRef builder = LLVMCreateBuilderInContext(context_of(instruction));
  LLVMPositionBuilderAtEnd(builder, *head);
  for (LLVMValueRef moved; (moved = LLVMGetFirstInstruction(tail)) != instruction;) {
    LLVMInstructionRemoveFromParent(moved);
    LLVMInsertIntoBuilder(builder, moved);
  }
  LLVMDisposeBuilder(builder);
  for (LLVMUseRef use = LLVMGetFirstUse(LLVMBasicBlockAsValue(tail)), next; use; use = next) {
    next = LLVMGetNextUse(use);
    LLVMValueRef user = LLVMGetUser(use);
    for (int i = 0; LLVMIsAInstruction(user) && i < LLVMGetNumOperands(user); i++)
      if (LLVMGetOperandUse(user, (unsigned)i) == use)
        LLVMSetOperand(user, (unsigned)i, LLVMBasicBlockAsValue(*head));
  }
  return tail;
}

LLVMValueRef ir_add_function_like(LLVMValueRef model, const char *name, LLVMTypeRef type) {
  static const char *const options[] = {"target-cpu", "target-features", "denormal-fp-math",
                                        "denormal-fp-math-f32", "frame-pointer"};
  LLVMModuleRef module = LLVMGetGlobalParent(model);
  LLVMValueRef function = LLVMAddFunction(module, name, type);
  LLVMSetLinkage(function, LLVMInternalLinkage);
  for (size_t i = 0; i < sizeof options / sizeof *options; i++) {
    LLVMAttributeRef option = LLVMGetStringAttributeAtIndex(
        model, LLVMAttributeFunctionIndex, options[i], (unsigned)strlen(options[i]));
    if (option)
      LLVMAddAttributeAtIndex(function, LLVMAttributeFunctionIndex, option);
  }
  if (ir_target_of(module) & IR_GPU) {
    ir_add_attribute(function, "convergent");
    ir_add_attribute(function, "nounwind");
  }
  return function;
}

/* Lighter's own attributes are strings, for which `kind` is 0. */
struct attribute {
  unsigned kind, length;
};

static struct attribute attribute_named(const char *name) {
  size_t length = strlen(name);
  return (struct attribute){LLVMGetEnumAttributeKindForName(name, length), (unsigned)length};
}

bool ir_has_attribute(LLVMValueRef function_or_call, const char *name) {
  struct attribute attribute = attribute_named(name);
  LLVMAttributeIndex whole = LLVMAttributeFunctionIndex;
  if (LLVMIsAFunction(function_or_call))
    return attribute.kind
               ? LLVMGetEnumAttributeAtIndex(function_or_call, whole, attribute.kind)
               : LLVMGetStringAttributeAtIndex(function_or_call, whole, name, attribute.length);
  return attribute.kind
             ? LLVMGetCallSiteEnumAttribute(function_or_call, whole, attribute.kind)
             : LLVMGetCallSiteStringAttribute(function_or_call, whole, name, attribute.length);
}

void ir_add_attribute(LLVMValueRef function_or_call, const char *name) {
  struct attribute attribute = attribute_named(name);
  LLVMContextRef context = context_of(function_or_call);
  LLVMAttributeRef added = attribute.kind
                               ? LLVMCreateEnumAttribute(context, attribute.kind, 0)
                               : LLVMCreateStringAttribute(context, name, attribute.length, "", 0);
  if (LLVMIsAFunction(function_or_call))
    LLVMAddAttributeAtIndex(function_or_call, LLVMAttributeFunctionIndex, added);
  else
    LLVMAddCallSiteAttribute(function_or_call, LLVMAttributeFunctionIndex, added);
}

void ir_remove_attribute(LLVMValueRef function_or_call, const char *name) {
  struct attribute attribute = attribute_named(name);
  LLVMAttributeIndex whole = LLVMAttributeFunctionIndex;
  bool is_function = LLVMIsAFunction(function_or_call);
  if (attribute.kind && is_function)
    LLVMRemoveEnumAttributeAtIndex(function_or_call, whole, attribute.kind);
  else if (attribute.kind)
    LLVMRemoveCallSiteEnumAttribute(function_or_call, whole, attribute.kind);
  else if (is_function)
    LLVMRemoveStringAttributeAtIndex(function_or_call, whole, name, attribute.length);
  else
    LLVMRemoveCallSiteStringAttribute(function_or_call, whole, name, attribute.length);
}

static LLVMAttributeRef attribute_at(LLVMValueRef function_or_call, LLVMAttributeIndex index,
                                     const char *name) {
  unsigned kind = attribute_named(name).kind;
  if (LLVMIsAFunction(function_or_call))
    return LLVMGetEnumAttributeAtIndex(function_or_call, index, kind);
  LLVMAttributeRef own = LLVMGetCallSiteEnumAttribute(function_or_call, index, kind);
  LLVMValueRef callee = ir_callee(function_or_call);
  return own || !callee ? own : LLVMGetEnumAttributeAtIndex(callee, index, kind);
}

LLVMAttributeRef ir_argument_attribute(LLVMValueRef call, unsigned index, const char *name) {
  return attribute_at(call, index + 1, name);
}

/* The result has two bits for each kind of memory: the lower for reading, and the upper for
 * writing. */
static uint64_t memory_effects(LLVMValueRef call) {
  LLVMAttributeRef effects = attribute_at(call, LLVMAttributeFunctionIndex, "memory");
  return effects ? LLVMGetEnumAttributeValue(effects) : UINT64_MAX;
}

bool ir_call_may_read(LLVMValueRef call) { return memory_effects(call) & 0x5555555555555555; }
bool ir_call_may_write(LLVMValueRef call) { return memory_effects(call) & 0xaaaaaaaaaaaaaaaa; }

bool ir_is_hint(LLVMValueRef instruction) {
  static const char *const hints[] = {
      "llvm.lifetime.",    "llvm.assume",   "llvm.invariant.",           "llvm.stacksave",
      "llvm.stackrestore", "llvm.fake.use", "llvm.experimental.noalias."};
  LLVMValueRef callee = ir_callee(instruction);
  for (size_t i = 0; callee && i < sizeof hints / sizeof *hints; i++)
    if (ir_name_starts(callee, hints[i]))
      return true;
  return false;
}

/* llvm-c's DIBuilder can only use a compile unit that it created, so this sets the subprogram's
 * unit operand directly. */
void ir_add_debug_scope(LLVMValueRef function, LLVMValueRef model) {
  enum { UNIT = 5 }; /* among a DISubprogram's operands */
  LLVMMetadataRef model_scope = LLVMGetSubprogram(model);
  if (!model_scope)
    return;
  LLVMContextRef context = context_of(function);
  LLVMDIBuilderRef builder = LLVMCreateDIBuilder(LLVMGetGlobalParent(function));
  LLVMMetadataRef file = LLVMDIScopeGetFile(model_scope);
  unsigned line = LLVMDISubprogramGetLine(model_scope);
  LLVMMetadataRef scope = LLVMDIBuilderCreateFunction(
      builder, file, ir_name(function), strlen(ir_name(function)), "", 0, file, line,
      LLVMDIBuilderCreateSubroutineType(builder, file, NULL, 0, LLVMDIFlagZero), true, true, line,
      LLVMDIFlagArtificial, true);
  LLVMDIBuilderFinalizeSubprogram(builder, scope);
  LLVMDisposeDIBuilder(builder);
  LLVMReplaceMDNodeOperandWith(
      LLVMMetadataAsValue(context, scope), UNIT,
      LLVMValueAsMetadata(LLVMGetOperand(LLVMMetadataAsValue(context, model_scope), UNIT)));
  LLVMSetSubprogram(function, scope);
  LLVMMetadataRef location = LLVMDIBuilderCreateDebugLocation(context, line, 0, scope, NULL);
  IR_EACH_INSTRUCTION (instruction, function)
    LLVMInstructionSetDebugLoc(instruction, location);
}

void ir_run_llvm_passes(LLVMModuleRef module, const char *passes) {
  LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
  LLVMCantFail(LLVMRunPasses(module, passes, NULL, options));
  LLVMDisposePassBuilderOptions(options);
}

void ir_run_llvm_passes_on(LLVMValueRef function, const char *passes) {
  LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
  LLVMCantFail(LLVMRunPassesOnFunction(function, passes, NULL, options));
  LLVMDisposePassBuilderOptions(options);
}
