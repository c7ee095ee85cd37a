/* The sizes and offsets, in bytes, that FIR's types have in the host's memory. The rules at the top
 * of operations.h apply. */
#pragma once
#include "compiler/flang/hlfir/operations.h"

/* The type's extents and lengths must be constants, as those of a component are. */
size_t hlfir_size_of(MlirType type);

size_t hlfir_component_offset(MlirType type, int index);
