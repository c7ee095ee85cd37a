/* Implements the functions that flang's code for `ieee_arithmetic` calls when an operation signals
 * an exception. A GPU has no exception flags, so there is nothing to set. A kernel that reads a
 * flag does not link. */
#include <gpuintrin.h>

#include "device/gpu.h"

uint32_t _FortranAMapException(uint32_t exceptions) { return exceptions; }
void _FortranAferaiseexcept(uint32_t exceptions LT_UNUSED) {}
