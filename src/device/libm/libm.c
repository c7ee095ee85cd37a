/* Implements libm for GPU code that does not go through clang's <math.h>, such as Fortran code and
 * calls of builtins like __builtin_erf. Each function forwards to the vendor's library or to an
 * intrinsic. */

#ifdef __NVPTX__
#define DOUBLE(name) __nv_##name
#define SINGLE(name) __nv_##name##f
#else
#define DOUBLE(name) __ocml_##name##_f64
#define SINGLE(name) __ocml_##name##_f32
#endif

/* The functions are weak, because a program may define its own under any of these names. */
#define FORWARD(type, name, callee, parameters, arguments) \
  __attribute__((weak)) type name parameters { return callee arguments; }
#define DEFINE(type, name, vendor, parameters, arguments) \
  type vendor parameters;                                 \
  FORWARD(type, name, vendor, parameters, arguments)

#define UNARY(name)                                   \
  DEFINE(double, name, DOUBLE(name), (double x), (x)) \
  DEFINE(float, name##f, SINGLE(name), (float x), (x))
#define BINARY(name)                                               \
  DEFINE(double, name, DOUBLE(name), (double x, double y), (x, y)) \
  DEFINE(float, name##f, SINGLE(name), (float x, float y), (x, y))
#define WITH_EXPONENT(name)                                     \
  DEFINE(double, name, DOUBLE(name), (double x, int n), (x, n)) \
  DEFINE(float, name##f, SINGLE(name), (float x, int n), (x, n))

UNARY(acos)
UNARY(acosh)
UNARY(asin)
UNARY(asinh)
UNARY(atan)
UNARY(atanh)
UNARY(cbrt)
UNARY(cos)
UNARY(cosh)
UNARY(erf)
UNARY(erfc)
UNARY(exp)
UNARY(exp10)
UNARY(exp2)
UNARY(expm1)
UNARY(j0)
UNARY(j1)
UNARY(lgamma)
UNARY(log)
UNARY(log10)
UNARY(logb)
UNARY(log1p)
UNARY(log2)
UNARY(sin)
UNARY(sinh)
UNARY(tan)
UNARY(tanh)
UNARY(tgamma)
UNARY(y0)
UNARY(y1)
BINARY(atan2)
BINARY(fdim)
BINARY(fmod)
BINARY(hypot)
BINARY(nextafter)
BINARY(pow)
BINARY(remainder)
WITH_EXPONENT(ldexp)
WITH_EXPONENT(scalbn)
DEFINE(int, ilogb, DOUBLE(ilogb), (double x), (x))
DEFINE(int, ilogbf, SINGLE(ilogb), (float x), (x))

#define BUILTIN(type, name, parameters, arguments) \
  FORWARD(type, name, __builtin_##name, parameters, arguments)
#define BUILTINS(type, suffix)                                         \
  BUILTIN(type, ceil##suffix, (type x), (x))                           \
  BUILTIN(type, copysign##suffix, (type x, type y), (x, y))            \
  BUILTIN(type, fabs##suffix, (type x), (x))                           \
  BUILTIN(type, floor##suffix, (type x), (x))                          \
  BUILTIN(type, fma##suffix, (type x, type y, type z), (x, y, z))      \
  BUILTIN(type, fmax##suffix, (type x, type y), (x, y))                \
  BUILTIN(type, fmin##suffix, (type x, type y), (x, y))                \
  BUILTIN(type, frexp##suffix, (type x, int *exponent), (x, exponent)) \
  BUILTIN(long long, llrint##suffix, (type x), (x))                    \
  BUILTIN(long long, llround##suffix, (type x), (x))                   \
  BUILTIN(long, lrint##suffix, (type x), (x))                          \
  BUILTIN(long, lround##suffix, (type x), (x))                         \
  BUILTIN(type, modf##suffix, (type x, type whole[1]), (x, whole))     \
  BUILTIN(type, nearbyint##suffix, (type x), (x))                      \
  BUILTIN(type, rint##suffix, (type x), (x))                           \
  BUILTIN(type, round##suffix, (type x), (x))                          \
  BUILTIN(type, sqrt##suffix, (type x), (x))                           \
  BUILTIN(type, trunc##suffix, (type x), (x))
BUILTINS(double, )
BUILTINS(float, f)

#ifdef __NVPTX__
#define WITH_ORDER(name)                                        \
  DEFINE(double, name, DOUBLE(name), (int n, double x), (n, x)) \
  DEFINE(float, name##f, SINGLE(name), (int n, float x), (n, x))
WITH_ORDER(jn)
WITH_ORDER(yn)
#endif

/* The Fortran intrinsics on reals that flang leaves to its runtime library. */
#define FORTRAN(type, kind, suffix, vendor, limits)                                           \
  type vendor(erfcx)(type x);                                                                 \
  int vendor(ilogb)(type x);                                                                  \
  type _FortranAModReal##kind(type x, type y, const char *file, int line) {                   \
    (void)file, (void)line;                                                                   \
    return fmod##suffix(x, y);                                                                \
  }                                                                                           \
  type _FortranAModuloReal##kind(type x, type y, const char *file, int line) {                \
    type rest = _FortranAModReal##kind(x, y, file, line);                                     \
    return rest != 0 && (rest < 0) != (y < 0) ? rest + y : rest;                              \
  }                                                                                           \
  type _FortranAScale##kind(type x, long n) {                                                 \
    return ldexp##suffix(x, n > 100000 ? 100000 : n < -100000 ? -100000 : (int)n);            \
  }                                                                                           \
  type _FortranAErfcScaled##kind(type x) { return vendor(erfcx)(x); }                         \
  int _FortranAExponent##kind##_4(type x) {                                                   \
    return x == 0 ? 0 : __builtin_isfinite(x) ? vendor(ilogb)(x) + 1 : __INT_MAX__;           \
  }                                                                                           \
  type _FortranAFraction##kind(type x) {                                                      \
    return __builtin_isfinite(x) ? ldexp##suffix(x, -_FortranAExponent##kind##_4(x)) : x - x; \
  }                                                                                           \
  type _FortranASetExponent##kind(type x, long n) {                                           \
    return _FortranAScale##kind(_FortranAFraction##kind(x), n);                               \
  }                                                                                           \
  type _FortranARRSpacing##kind(type x) {                                                     \
    return _FortranASetExponent##kind(x < 0 ? -x : x, limits##_MANT_DIG__);                   \
  }                                                                                           \
  type _FortranASpacing##kind(type x) {                                                       \
    if (!__builtin_isfinite(x))                                                               \
      return x - x;                                                                           \
    type gap = ldexp##suffix(1, _FortranAExponent##kind##_4(x) - limits##_MANT_DIG__);        \
    return x == 0 || gap < limits##_MIN__ ? limits##_MIN__ : gap;                             \
  }
FORTRAN(double, 8, , DOUBLE, __DBL)
FORTRAN(float, 4, f, SINGLE, __FLT)
