/* Helpers for reading and editing LLVM IR, beyond what llvm-c offers.
 *
 * These rules hold for every header of the passes. Values, blocks and names belong to their module,
 * and stay valid until they are erased or renamed. A module is used by one thread at a time, and
 * nothing takes a lock. Running out of memory ends the process. */
#pragma once
#include <llvm-c/Core.h>
#include <llvm-c/Target.h>
#include <stdbool.h>
#include <stddef.h>

#include "compiler/passes/common/list.h"

/* What a module is compiled for. The values are bits, so that a pass can name several. */
enum ir_target {
  IR_HOST = 1,
  IR_CPU_DEVICE = 2,
  IR_NVIDIA = 4,
  IR_AMD = 8,
  IR_GPU = IR_NVIDIA | IR_AMD,
  IR_DEVICE = IR_CPU_DEVICE | IR_GPU,
};

enum ir_target ir_target_of(LLVMModuleRef module);
bool ir_is_openmp_device(LLVMModuleRef module);
bool ir_is_from_flang(LLVMModuleRef module);

/* Address spaces, which NVIDIA and AMD number alike. An alloca is generic on NVIDIA, and private on
 * AMD. */
enum { IR_GENERIC_SPACE = 0, IR_GLOBAL_SPACE = 1, IR_SHARED_SPACE = 3, IR_PRIVATE_SPACE = 5 };

/* Loops over the IR. The body must not erase the current item: collect items in an ir_list
 * first. */
#define IR_EACH_FUNCTION(function, module)                             \
  for (LLVMValueRef function = LLVMGetFirstFunction(module); function; \
       (function) = LLVMGetNextFunction(function))
#define IR_EACH_GLOBAL(global, module)                           \
  for (LLVMValueRef global = LLVMGetFirstGlobal(module); global; \
       (global) = LLVMGetNextGlobal(global))
#define IR_EACH_BLOCK(block, function)                                    \
  for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block; \
       (block) = LLVMGetNextBasicBlock(block))
#define IR_EACH_INSTRUCTION(instruction, function)                             \
  for (LLVMValueRef instruction = ir_first_instruction(function); instruction; \
       (instruction) = ir_next_instruction(instruction))
#define IR_EACH_USE(use, value) \
  for (LLVMUseRef use = LLVMGetFirstUse(value); use; (use) = LLVMGetNextUse(use))

/* These two walk through all of a function's blocks, and return null at its end. */
LLVMValueRef ir_first_instruction(LLVMValueRef function);
LLVMValueRef ir_next_instruction(LLVMValueRef instruction);

/* Returns the direct calls of `function`, which may be null. The caller frees the list. */
struct ir_list ir_calls_of(LLVMValueRef function);

/* Visits the direct calls of every function whose name starts with `prefix`. `visit` may erase the
 * call that it is given. */
void ir_each_call_with_prefix(LLVMModuleRef module, const char *prefix,
                              void (*visit)(LLVMValueRef call));

/* Returns `start` and every function that it calls directly, transitively. With `into_regions`,
 * functions that are merely operands count too, such as the outlined body of a parallel region. The
 * caller frees the list. */
struct ir_list ir_reachable_functions(LLVMValueRef start, bool into_regions);
bool ir_list_has_name(struct ir_list values, const char *name);

/* Returns the user of a value that has exactly one use, and otherwise null. `value` may be null. */
LLVMValueRef ir_only_user(LLVMValueRef value);

/* Returns "" if the value has no name. */
const char *ir_name(LLVMValueRef value);
bool ir_name_starts(LLVMValueRef value, const char *prefix);

/* Returns the function that the instruction calls directly, or null if the value is not such a
 * call. */
LLVMValueRef ir_callee(LLVMValueRef instruction);
bool ir_is_call_of(LLVMValueRef instruction, const char *name);

/* Whether the instruction is an indirect call, or may run user code that is not in the module. */
bool ir_calls_unknown_code(LLVMValueRef instruction);

LLVMValueRef ir_function_of(LLVMValueRef instruction);
bool ir_is_kernel(LLVMValueRef function);

/* Return `pointer` without its address space casts, and without its casts and offsets,
 * respectively. */
LLVMValueRef ir_strip_casts(LLVMValueRef pointer);
LLVMValueRef ir_underlying_object(LLVMValueRef pointer);

bool ir_is_private_pointer(LLVMValueRef value);
unsigned ir_operand_index(LLVMUseRef use);

/* Returns the data layout of the module that holds this instruction or function. */
LLVMTargetDataRef ir_layout_of(LLVMValueRef value);

/* Returns the text of the constant C string that `pointer` points to the start of, or null. */
const char *ir_string(LLVMValueRef pointer);

/* Adds a private global constant that holds `value`. */
LLVMValueRef ir_add_constant(LLVMModuleRef module, LLVMValueRef value);

unsigned ir_metadata_kind(LLVMModuleRef module, const char *name);

/* Returns an empty metadata node, for use as a flag. */
LLVMValueRef ir_empty_node(LLVMContextRef context);

/* Returns a builder that inserts before the instruction, with the instruction's source location.
 * The caller disposes of the builder. */
LLVMBuilderRef ir_builder_before(LLVMValueRef instruction);

/* Builds a call of the named function, and declares it from the arguments' types if necessary. */
LLVMValueRef ir_build_call(LLVMBuilderRef builder, const char *name, LLVMTypeRef result,
                           LLVMValueRef *arguments, unsigned count);

/* Builds a call of an intrinsic, such as "llvm.maxnum", that is overloaded only on its first
 * argument's type. */
LLVMValueRef ir_build_intrinsic(LLVMBuilderRef builder, const char *name, LLVMValueRef *arguments,
                                unsigned count);

/* Passes the value through empty inline assembly, so that the back end knows nothing about the
 * result. `constraints` names the register class, as in "=s,0". */
LLVMValueRef ir_build_opaque(LLVMBuilderRef builder, LLVMValueRef value, const char *constraints);

/* Adds an alloca at the start of the function, and returns a generic pointer to it. `alignment` is
 * a minimum, and may be 0. */
LLVMValueRef ir_add_local(LLVMValueRef function, LLVMTypeRef type, unsigned alignment);

/* Splits a block before the instruction, which must not be a phi. Returns the second half. `*head`
 * receives the first half, to which the caller must add a terminator. */
LLVMBasicBlockRef ir_split_block(LLVMValueRef instruction, LLVMBasicBlockRef *head);

/* Adds an internal function with the same processor and code generation options as `model`. It has
 * no body and no debug information. On a GPU it is convergent. */
LLVMValueRef ir_add_function_like(LLVMValueRef model, const char *name, LLVMTypeRef type);

/* Attributes of a function or of a call as a whole: LLVM's, such as "noinline", or Lighter's own
 * string attributes. */
bool ir_has_attribute(LLVMValueRef function_or_call, const char *name);
void ir_add_attribute(LLVMValueRef function_or_call, const char *name);
void ir_remove_attribute(LLVMValueRef function_or_call, const char *name);

/* Returns the named LLVM attribute that the call or its callee puts on an argument, or null. */
LLVMAttributeRef ir_argument_attribute(LLVMValueRef call, unsigned index, const char *name);

/* Whether the attributes of a call, or of a function, allow it to read or to write memory. */
bool ir_call_may_read(LLVMValueRef call);
bool ir_call_may_write(LLVMValueRef call);

/* Whether the instruction is a call that only informs the optimiser, such as llvm.assume or a
 * lifetime marker. */
bool ir_is_hint(LLVMValueRef instruction);

/* If `model` has debug information, gives `function` a subprogram at the same line, and puts all
 * its instructions there. Call this once the body is complete. Without it, code that is inlined
 * into `function` loses its lines. */
void ir_add_debug_scope(LLVMValueRef function, LLVMValueRef model);

/* Run LLVM's passes, named as for `opt -passes`, without a target machine. */
void ir_run_llvm_passes(LLVMModuleRef module, const char *passes);
void ir_run_llvm_passes_on(LLVMValueRef function, const char *passes);

/* A line of a source file. `file` is borrowed and has no terminator, and the line is 0 if it is
 * unknown. */
struct ir_location {
  const char *file;
  unsigned file_length, line;
};

/* Returns the line in the name of a target region's function, such as 42 for
 * __omp_offloading_1_2_main_l42, or 0 for any other function. */
unsigned ir_line_in_name(LLVMValueRef function);

/* Reports an error in the user's code. It prints "lighter: error:", the file and line of `where`
 * (an instruction or a function), and the message, which should say what to write instead. The call
 * returns, and the build fails once the pass has finished. */
__attribute__((format(printf, 2, 3))) void ir_refuse(LLVMValueRef where, const char *format, ...);
__attribute__((format(printf, 2, 3))) void ir_refuse_at(struct ir_location location,
                                                        const char *format, ...);

/* Returns how many errors the calling thread has reported so far. */
unsigned ir_refusal_count(void);
