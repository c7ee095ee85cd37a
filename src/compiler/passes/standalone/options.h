/* Stand-alone code is a whole image in one module: a kernel.h source, or bitcode that is compiled
 * at run time. No link follows, and whatever OpenMP runtime it has is already inside it. These are
 * the options that come with such code, each after -mllvm. */
#pragma once
#include <stdbool.h>

/* -lighter-standalone=FOLDER: the CUDA toolkit, or a ROCm or its folder of bitcode. Empty for the
 * usual ROCm. Null if the code is not stand-alone. */
const char *lt_standalone_folder(void);

/* -lighter-change-processor: the code was made for another AMD processor than -mcpu names. */
bool lt_standalone_changes_processor(void);
