/* Says which passes run at each stage, and on which modules. The tables are constant, so any thread
 * may call. */
#pragma once
#include <llvm-c/Types.h>
#include <stdbool.h>

enum lt_stage {
  LT_STAGE_COMPILE, /* one file, unoptimised. Some compilers run this stage twice. */
  LT_STAGE_LINK,    /* a device's whole program with its runtime, before the link optimises it */
  LT_STAGE_EMIT,    /* optimised code that is about to become machine code */
};

struct lt_pass {
  const char *name;           /* if `run` is null, LLVM passes as for `opt -passes` */
  void (*run)(LLVMModuleRef); /* must be safe to run twice on a module */
  unsigned targets;           /* the enum ir_target bits of the modules that `run` is for */
  unsigned min_level;         /* the lowest -O at which LLVM's passes run */
};

/* Returns the stage's passes in order. The last entry has a null name. */
const struct lt_pass *lt_pipeline(enum lt_stage stage);

/* Returns null if none of Lighter's passes has that name. */
const struct lt_pass *lt_pass_named(const char *name);

bool lt_pass_applies(const struct lt_pass *pass, LLVMModuleRef module);

bool lt_is_device_code(LLVMModuleRef module);

/* Whether the LLVM pass with that class name must be skipped for device code. */
bool lt_miscompiles_device_code(const char *pass);

/* Runs the pass. Returns false if it refused the code, in which case it has printed why, and the
 * module may be partly rewritten. */
bool lt_pass_run(const struct lt_pass *pass, LLVMModuleRef module);
