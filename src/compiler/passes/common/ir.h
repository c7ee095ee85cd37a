/* What passes need of LLVM's IR beyond llvm-c. A pass runs inside a compiler, so running out of
 * memory ends the process, as it does in LLVM. */
#pragma once
#include <llvm-c/Core.h>
#include <llvm-c/Target.h>
#include <stdbool.h>
#include <stddef.h>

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

/* Both vendors number them alike. On NVIDIA an alloca is generic, and on AMD private. */
enum { IR_GENERIC_SPACE = 0, IR_GLOBAL_SPACE = 1, IR_SHARED_SPACE = 3, IR_PRIVATE_SPACE = 5 };

/* Loops. The body must not erase the current item: collect items in an ir_list for that. */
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

/* These go through all of a function's blocks, and give null at its end. */
LLVMValueRef ir_first_instruction(LLVMValueRef function);
LLVMValueRef ir_next_instruction(LLVMValueRef instruction);

/* Starts as {0}. IR_EACH also visits items that its body adds. */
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

/* Zeroed memory, never null. The caller frees it. */
__attribute__((returns_nonnull)) void *ir_allocate(size_t count, size_t size);

/* The direct calls of `function`, which may be null. The caller frees the list. */
struct ir_list ir_calls_of(LLVMValueRef function);

/* Visits the direct calls of every function whose name starts with `prefix`. */
void ir_each_call_starting(LLVMModuleRef module, const char *prefix,
                           void (*visit)(LLVMValueRef call));

/* `start` and the functions that it may come to call by name, or with `into_regions` that it names
 * at all. The caller frees the list. */
struct ir_list ir_functions_reached(LLVMValueRef start, bool into_regions);
bool ir_list_has_name(struct ir_list values, const char *name);

/* Null unless the value, which may be null, has exactly one use. */
LLVMValueRef ir_only_user(LLVMValueRef value);

/* Empty if the value has no name. */
const char *ir_name(LLVMValueRef value);
bool ir_name_starts(LLVMValueRef value, const char *prefix);

/* The function that the instruction calls directly; null for any other value. */
LLVMValueRef ir_callee(LLVMValueRef instruction);
bool ir_is_call_of(LLVMValueRef instruction, const char *name);

/* Whether it may run code of the user's that is not in the module, or is called by its address. */
bool ir_calls_unseen_code(LLVMValueRef instruction);

LLVMValueRef ir_function_of(LLVMValueRef instruction);
bool ir_is_kernel(LLVMValueRef function);

/* The value without the casts, or the casts and offsets, that lead from it to `pointer`. */
LLVMValueRef ir_strip_casts(LLVMValueRef pointer);
LLVMValueRef ir_underlying_object(LLVMValueRef pointer);

bool ir_is_private_pointer(LLVMValueRef value);
unsigned ir_operand_index(LLVMUseRef use);

/* Of the module that holds this instruction or function. */
LLVMTargetDataRef ir_layout_of(LLVMValueRef value);

/* The text of the constant C string that `pointer` is the start of, or null. */
const char *ir_string(LLVMValueRef pointer);

/* A new private global that holds `value`. */
LLVMValueRef ir_add_constant(LLVMModuleRef module, LLVMValueRef value);

unsigned ir_metadata_kind(LLVMModuleRef module, const char *name);

/* Metadata whose presence is all that it says. */
LLVMValueRef ir_empty_node(LLVMContextRef context);

/* A builder that inserts before the instruction, with its source location. The caller disposes of
 * it. */
LLVMBuilderRef ir_builder_before(LLVMValueRef instruction);

/* Calls the function of that name, which is declared with the arguments' types if it is new. */
LLVMValueRef ir_build_call(LLVMBuilderRef builder, const char *name, LLVMTypeRef result,
                           LLVMValueRef *arguments, unsigned count);

/* Calls an intrinsic, such as "llvm.maxnum", whose name lacks only its first argument's type. */
LLVMValueRef ir_build_intrinsic(LLVMBuilderRef builder, const char *name, LLVMValueRef *arguments,
                                unsigned count);

/* The value, passed through empty assembly, so that the back end knows nothing of it. The
 * constraints name its kind of register, as "=s,0" does. */
LLVMValueRef ir_build_opaque(LLVMBuilderRef builder, LLVMValueRef value, const char *constraints);

/* A stack slot at the start of the function, as a generic pointer. */
LLVMValueRef ir_add_local(LLVMValueRef function, LLVMTypeRef type, unsigned alignment);

/* Splits a block before the instruction, which is no phi. Returns the half that starts with it.
 * `*head` is the other half, which has no terminator yet. */
LLVMBasicBlockRef ir_split_block(LLVMValueRef instruction, LLVMBasicBlockRef *head);

/* A new internal function, for the same processor and with the same options as `model`. It has no
 * debug information, and is convergent. */
LLVMValueRef ir_add_function_like(LLVMValueRef model, const char *name, LLVMTypeRef type);

/* Attributes of a function or of a call as a whole: LLVM's, such as "noinline", or our own. */
bool ir_has_attribute(LLVMValueRef function_or_call, const char *name);
void ir_add_attribute(LLVMValueRef function_or_call, const char *name);
void ir_remove_attribute(LLVMValueRef function_or_call, const char *name);

/* The attribute of LLVM's that the call or its callee puts on an argument, or null. */
LLVMAttributeRef ir_argument_attribute(LLVMValueRef call, unsigned index, const char *name);

/* What the attributes of a call or of a function say about memory. */
bool ir_call_may_read(LLVMValueRef call);
bool ir_call_may_write(LLVMValueRef call);

/* A call that only informs the optimiser, as llvm.assume and the lifetime markers do. */
bool ir_is_hint(LLVMValueRef instruction);

/* If `model` has debug information, gives the finished function some at the same line. Code that is
 * inlined into a function that has none loses its lines. */
void ir_add_debug_scope(LLVMValueRef function, LLVMValueRef model);

/* Runs LLVM's passes, named as for `opt -passes`, with no knowledge of the target. */
void ir_run_llvm_passes(LLVMModuleRef module, const char *passes);
void ir_run_llvm_passes_on(LLVMValueRef function, const char *passes);

/* A line of a source file. The name has no terminator, and the line is 0 if it is unknown. */
struct ir_place {
  const char *file;
  unsigned file_length, line;
};

/* Of an instruction or a function. */
struct ir_place ir_place_of(LLVMValueRef where);

/* A target region's functions have its line in their names: __omp_offloading_1_2_main_l42. */
unsigned ir_line_in_name(LLVMValueRef function);

/* Stops the build: prints "lighter: error:", the source file and line of `where` (an instruction or
 * a function), and the message, which says what to write instead. The pass may go on. */
__attribute__((format(printf, 2, 3))) void ir_refuse(LLVMValueRef where, const char *format, ...);
__attribute__((format(printf, 2, 3))) void ir_refuse_at(struct ir_place place, const char *format,
                                                        ...);
unsigned ir_refusals(void);
