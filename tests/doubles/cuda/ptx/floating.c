/* Implements floating-point operations and conversions. The caller sets the rounding mode around
 * each. Approximate instructions get the host's results, which are correctly rounded or nearly
 * so. */
#include "code.h"

#include <float.h>
#include <string.h>
#include <tgmath.h>

static inline double saturate(double value) { return value > 0 ? (value < 1 ? value : 1) : 0; }

static inline float flush(const ptx_instruction *instruction, float value) {
  return instruction->flushes && fabs(value) < FLT_MIN ? copysign(0.0f, value) : value;
}

static inline float read_float(const ptx_instruction *instruction, uint64_t bits) {
  float value;
  memcpy(&value, &bits, sizeof value);
  return flush(instruction, value);
}

static inline double read_double(const ptx_instruction *instruction, uint64_t bits) {
  (void)instruction;
  double value;
  memcpy(&value, &bits, sizeof value);
  return value;
}

static inline uint64_t write_float(const ptx_instruction *instruction, float value) {
  uint32_t bits;
  value = flush(instruction, instruction->saturates ? (float)saturate(value) : value);
  memcpy(&bits, &value, sizeof bits);
  return bits;
}

static inline uint64_t write_double(const ptx_instruction *instruction, double value) {
  uint64_t bits;
  value = instruction->saturates ? saturate(value) : value;
  memcpy(&bits, &value, sizeof bits);
  return bits;
}

/* X(function, name, inputs, result), in terms of the inputs a to c. */
#define ARITHMETIC(X)                                              \
  X(add, "add", 2, a + b)                                          \
  X(sub, "sub", 2, a - b)                                          \
  X(mul, "mul", 2, (a * b))                                        \
  X(div, "div", 2, a / b)                                          \
  X(fused, "fma", 3, fma(a, b, c))                                 \
  X(mad, "mad", 3, fma(a, b, c))                                   \
  X(neg, "neg", 1, -a)                                             \
  X(abs, "abs", 1, fabs(a))                                        \
  X(min, "min", 2, a == b ? (signbit(a) ? a : b) : fmin(a, b))     \
  X(max, "max", 2, a == b ? (signbit(a) ? b : a) : fmax(a, b))     \
  X(min_nan, "min.NaN", 2, isunordered(a, b) ? a + b : fmin(a, b)) \
  X(max_nan, "max.NaN", 2, isunordered(a, b) ? a + b : fmax(a, b)) \
  X(sign, "copysign", 2, copysign(b, a))                           \
  X(rcp, "rcp", 1, 1 / a)                                          \
  X(root, "sqrt", 1, sqrt(a))                                      \
  X(rsqrt, "rsqrt", 1, 1 / sqrt(a))                                \
  X(sine, "sin", 1, sin(a))                                        \
  X(cosine, "cos", 1, cos(a))                                      \
  X(ex2, "ex2", 1, exp2(a))                                        \
  X(lg2, "lg2", 1, log2(a))                                        \
  X(hyperbolic, "tanh", 1, tanh(a))

#define TESTS(X)                                      \
  X(eq, "setp.eq", 2, a == b)                         \
  X(ne, "setp.ne", 2, islessgreater(a, b))            \
  X(lt, "setp.lt", 2, a < b)                          \
  X(le, "setp.le", 2, a <= b)                         \
  X(gt, "setp.gt", 2, a > b)                          \
  X(ge, "setp.ge", 2, a >= b)                         \
  X(equ, "setp.equ", 2, !islessgreater(a, b))         \
  X(neu, "setp.neu", 2, a != b)                       \
  X(ltu, "setp.ltu", 2, !(a >= b))                    \
  X(leu, "setp.leu", 2, !(a > b))                     \
  X(gtu, "setp.gtu", 2, !(a <= b))                    \
  X(geu, "setp.geu", 2, !(a < b))                     \
  X(num, "setp.num", 2, !isunordered(a, b))           \
  X(nan, "setp.nan", 2, isunordered(a, b))            \
  X(finite, "testp.finite", 1, isfinite(a))           \
  X(infinite, "testp.infinite", 1, isinf(a))          \
  X(number, "testp.number", 1, !isnan(a))             \
  X(notanumber, "testp.notanumber", 1, isnan(a))      \
  X(normal, "testp.normal", 1, isnormal(a) || a == 0) \
  X(subnormal, "testp.subnormal", 1, fpclassify(a) == FP_SUBNORMAL)

#define DEFINE(function, real, result)                                                        \
  static void function##_##real(const ptx_instruction *instruction, const ptx_lanes *lanes) { \
    const ptx_lanes rows = *lanes;                                                            \
    for (size_t lane = rows.first; lane < rows.end; lane++) {                                 \
      const real a = read_##real(instruction, rows.in[0][lane]);                              \
      const real b = read_##real(instruction, rows.in[1][lane]);                              \
      const real c = read_##real(instruction, rows.in[2][lane]);                              \
      (void)b, (void)c;                                                                       \
      rows.out[lane] = (result);                                                              \
    }                                                                                         \
  }
#define DEFINE_ARITHMETIC(function, name, inputs, result)   \
  DEFINE(function, float, write_float(instruction, result)) \
  DEFINE(function, double, write_double(instruction, result))
#define DEFINE_TEST(function, name, inputs, result) \
  DEFINE(function, float, (bool)(result))           \
  DEFINE(function, double, (bool)(result))
ARITHMETIC(DEFINE_ARITHMETIC)
TESTS(DEFINE_TEST)

const ptx_operation *ptx_floating_operation(const char *name) {
#define ROW(function, name, inputs, result) {(name), (inputs), function##_float, function##_double},
  static const ptx_operation operations[] = {ARITHMETIC(ROW) TESTS(ROW)};
  for (size_t i = 0; i < COUNT_OF(operations); i++)
    if (strcmp(operations[i].name, name) == 0)
      return &operations[i];
  return NULL;
}

/* A long double holds every source exactly, so that only the result is rounded. */
static long double read_any(const ptx_instruction *instruction, uint64_t bits) {
  ptx_type type = instruction->source_type;
  if (type.kind == 'f')
    return type.bits == 32 ? read_float(instruction, bits) : read_double(instruction, bits);
  bits = ptx_extend(bits, type);
  return type.kind == 's' ? (long double)(int64_t)bits : (long double)bits;
}

static uint64_t write_integer(const ptx_instruction *instruction, long double value) {
  ptx_type type = instruction->type;
  if (isnan(value))
    return type.bits == 64 || instruction->source_type.bits == 64
               ? ptx_extend((uint64_t)1 << (type.bits - 1), type)
               : 0;
  uint64_t largest = ptx_mask(type) ^ ptx_sign(type);
  if (value >= (long double)largest)
    return largest;
  if (value <= -(long double)ptx_sign(type))
    return -ptx_sign(type);
  return value < 0 ? (uint64_t)(int64_t)value : (uint64_t)value;
}

void ptx_convert(const ptx_instruction *instruction, const ptx_lanes *lanes) {
  ptx_type type = instruction->type;
  for (size_t lane = lanes->first; lane < lanes->end; lane++) {
    long double value = read_any(instruction, lanes->in[0][lane]);
    if (instruction->rounds_to_integer)
      value = rint(value);
    lanes->out[lane] = type.kind != 'f'  ? write_integer(instruction, value)
                       : type.bits == 32 ? write_float(instruction, (float)value)
                                         : write_double(instruction, (double)value);
  }
}
