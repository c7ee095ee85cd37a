/* Links functions from a bitcode library into a module, for calls that a pass adds after the linker
 * has chosen its inputs. */
#pragma once
#include <llvm-c/Types.h>
#include <stdbool.h>

/* Defines, with internal linkage, the library's functions that the module declares, and whatever
 * those use. Returns false if the file cannot be read or linked. */
bool ir_link_library(LLVMModuleRef module, const char *path);

/* Does the same with one of the device's support libraries, such as "lookup", which are installed
 * beside the plugin. A failure is reported with ir_refuse. */
void ir_link_support(LLVMModuleRef module, const char *name);
