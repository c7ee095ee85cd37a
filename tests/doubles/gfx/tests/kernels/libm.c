/* Defines a kernel for each function of AMD's libm, in each precision. */
#include "../device.h"

#define PARAMETERS(T, ...) (T __VA_OPT__(, T))
#define TYPES(T, first, ...) PARAMETERS(T, __VA_ARGS__)
#define SPREAD(...) __VA_ARGS__
#define DECLARE(T, function, ...) T function TYPES(T, __VA_ARGS__);

#define PRECISION(T, name, arguments)                                        \
  DECLARE(T, __ocml_##name, SPREAD arguments)                                \
  KERNEL(name) {                                                             \
    T a, b;                                                                  \
    __builtin_memcpy(&a, in + 2 * ID, sizeof a);                             \
    __builtin_memcpy(&b, in + 2 * ID + 1, sizeof b);                         \
    out[ID] = __builtin_bit_cast(uint64_t, (double)__ocml_##name arguments); \
  }
#define FUNCTION(name, tolerance, arguments) \
  PRECISION(float, name##_f32, arguments) PRECISION(double, name##_f64, arguments)
#include "../libm.def"
