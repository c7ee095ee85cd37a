/* Implements the `ordered` construct. dispatch.c runs an ordered loop one chunk at a time, so the
 * construct has nothing to wait for. */
#include <gpuintrin.h>

#include "device/gpu.h"

void __kmpc_ordered(LT_LOC_GTID) {}
void __kmpc_end_ordered(LT_LOC_GTID) {}
