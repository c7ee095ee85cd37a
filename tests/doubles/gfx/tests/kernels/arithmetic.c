/* Defines a kernel for each case that test_arithmetic.c checks. */
#include "../cases.h"
#include "../device.h"

#define CASE(name, ...) \
  KERNEL(name) { out[ID] = compute_##name(in + 3 * ID); }
#define INTEGER_CASE(name, ...) \
  CASE(name, )                  \
  KERNEL(name##_uniform) { out[GROUP] = compute_##name(in + 3 * GROUP); }
#include "../cases.def"
