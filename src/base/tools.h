/* Finds and runs the installed compilers. Any thread may call, and the calls may block. */
#pragma once
#include "base/files.h"

#define LT_LLVM_VERSION "22"

enum lt_tool { LT_TOOL_CLANG, LT_TOOL_FLANG, LT_TOOL_PTXAS };

/* Finds the program that the tool's setting names. With no setting, searches the absolute folders
 * of PATH (and for ptxas, the CUDA toolkit), warning of each file that it skips (trust.h).
 * Fails with LT_ERR_HOST_TOOL_NOT_FOUND, and then *out means nothing. */
LT_API lt_status lt_tool_find(enum lt_tool tool, struct lt_path *out);

/* Returns the folder that holds bin and lib for the LLVM that `compiler` belongs to. The result is
 * empty if that LLVM is not LT_LLVM_VERSION, or if `compiler` is a wrapper. */
LT_API struct lt_path lt_tool_llvm_root(const char *compiler);

/* Fails with LT_ERR_HOST_TOOL_NOT_FOUND, naming Debian's `package`, if the compiler's LLVM lacks
 * the file `part`, such as "bin/ld.lld". Succeeds if the compiler's root is unknown. */
LT_API lt_status lt_tool_require(const char *compiler, const char *part, const char *package);

/* Returns the extra option that clang needs to write PTX for a processor such as "sm_110", or
 * null. */
LT_API const char *lt_tool_ptx_option(const char *processor);

/* Runs the program at `arguments[0]`, with no shell, and waits for it to exit. The program inherits
 * no signal state. If `log` is not null, its output goes to that file and it inherits no open
 * files. If the program fails or leaves no file `product`, this fails with `code` and quotes the
 * log. The caller removes both files in either case. Works however the process handles SIGCHLD. */
LT_API lt_status lt_tool_run(const char *const *arguments, const char *product, const char *log,
                             enum lt_error_code code);
