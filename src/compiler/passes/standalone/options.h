/* Stand-alone code is a whole image in one module: a kernel.h source, or bitcode that is compiled
 * at run time. No link follows, and whatever OpenMP runtime it has is already inside it. This
 * header gives access to the -mllvm options that come with such code. */
#pragma once
#include <stdbool.h>

/* Returns the FOLDER of -lighter-standalone=FOLDER, which LLVM owns: the CUDA toolkit, or a ROCm
 * installation or its bitcode folder. It is empty for the default ROCm, and null if the code is not
 * stand-alone. */
const char *lt_standalone_folder(void);

/* Whether -lighter-change-processor was given: the code was built for a different AMD processor
 * than -mcpu names. */
bool lt_standalone_changes_processor(void);
