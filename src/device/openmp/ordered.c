/* The `ordered` construct. Its loop runs one iteration at a time, so it has nothing to wait for. */
#include <gpuintrin.h>

#include "device/gpu.h"

void __kmpc_ordered(LT_CALLER) {}
void __kmpc_end_ordered(LT_CALLER) {}
