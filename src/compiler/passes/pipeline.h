/* Which passes run, when, and on which modules. */
#pragma once
#include <llvm-c/Types.h>
#include <stdbool.h>

enum lt_stage {
  LT_STAGE_COMPILE, /* one file, unoptimised. Some compilers run this stage twice. */
  LT_STAGE_LINK,    /* a device's whole program with its runtime, before the link optimises it */
  LT_STAGE_EMIT,    /* optimised code that is about to become machine code */
};

struct lt_pass {
  const char *name;           /* without `run`, passes of LLVM's as `opt -passes` takes them */
  void (*run)(LLVMModuleRef); /* must leave alone what it has already done */
  unsigned targets;           /* the enum ir_target bits of the modules that `run` is for */
  unsigned least_level;       /* the lowest -O at which LLVM's passes run */
};

/* The stage's passes in order. The last entry has no name. */
const struct lt_pass *lt_pipeline(enum lt_stage stage);

/* Null if none of Lighter's has that name. */
const struct lt_pass *lt_pass_named(const char *name);

bool lt_pass_applies(const struct lt_pass *pass, LLVMModuleRef module);

bool lt_is_device_code(LLVMModuleRef module);

/* Whether the pass of LLVM's with that class name has to be left out for a device. */
bool lt_miscompiles_device_code(const char *pass);

/* False if the pass refused the code, in which case it has printed why. */
bool lt_pass_run(const struct lt_pass *pass, LLVMModuleRef module);
