/* Adds functions from a bitcode library to a program whose link has already chosen its inputs. */
#pragma once
#include <llvm-c/Types.h>
#include <stdbool.h>

/* Defines, as internal ones, those of the library's functions that the module declares, and what
 * they use. False if the file cannot be read. */
bool ir_link_library(LLVMModuleRef module, const char *path);

/* The same for a file of src/device/support, by its name without ".c". */
void ir_link_support(LLVMModuleRef module, const char *name);
