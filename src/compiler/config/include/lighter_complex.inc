/* The functions of complex.h for the type __REAL. Infinities and NaNs give what C's annex G says.
 */
#define __COMPLEX __REAL _Complex
#define __DEFINE(type, name) static __inline__ __attribute__((nothrow)) type __NAME(name)
#define __MAKE(x, y) __builtin_complex((__REAL)(x), (__REAL)(y))
#define __X (__real__ __z)
#define __Y (__imag__ __z)
#define __HAS_ANGLE __builtin_isfinite(__Y) /* if not, __Y - __Y is a NaN */

__DEFINE(__REAL, creal)(__COMPLEX __z) { return __X; }
__DEFINE(__REAL, cimag)(__COMPLEX __z) { return __Y; }
__DEFINE(__REAL, cabs)(__COMPLEX __z) { return __NAME(hypot)(__X, __Y); }
__DEFINE(__REAL, carg)(__COMPLEX __z) { return __NAME(atan2)(__Y, __X); }
__DEFINE(__COMPLEX, conj)(__COMPLEX __z) { return __MAKE(__X, -__Y); }

__DEFINE(__COMPLEX, cexp)(__COMPLEX __z) {
  __REAL __size = __NAME(exp)(__X);
  if (!__HAS_ANGLE && __builtin_isinf(__X))
    return __MAKE(__size, __X < 0 ? 0 : __Y - __Y);
  return __MAKE(__size * __NAME(cos)(__Y), __Y == 0 ? __Y : __size * __NAME(sin)(__Y));
}

__DEFINE(__COMPLEX, clog)(__COMPLEX __z) {
  __REAL __size = __NAME(cabs)(__z);
  if (__builtin_isinf(__size)) /* perhaps only by overflow */
    return __MAKE(__NAME(log)(__NAME(hypot)(__X / 2, __Y / 2)) + __NAME(log)(2), __NAME(carg)(__z));
  return __MAKE(__NAME(log)(__size), __NAME(carg)(__z));
}

__DEFINE(__COMPLEX, cpow)(__COMPLEX __z, __COMPLEX __power) {
  if (__z == 0 && __real__ __power > 0)
    return 0;
  return __NAME(cexp)(__power * __NAME(clog)(__z));
}

/* The larger part is found first, since the sum for the smaller would cancel. */
__DEFINE(__COMPLEX, csqrt)(__COMPLEX __z) {
  if (__builtin_isinf(__Y))
    return __MAKE(__NAME(fabs)(__Y), __Y);
  __REAL __large = __NAME(sqrt)(__NAME(fabs)(__X) / 2 + __NAME(cabs)(__z) / 2);
  __REAL __small = __large == 0 ? 0 : __NAME(fabs)(__Y) / (2 * __large);
  return __MAKE(__X < 0 ? __small : __large, __NAME(copysign)(__X < 0 ? __large : __small, __Y));
}

__DEFINE(__COMPLEX, csinh)(__COMPLEX __z) {
  if (__Y == 0)
    return __MAKE(__NAME(sinh)(__X), __Y);
  if (!__HAS_ANGLE && (__X == 0 || __builtin_isinf(__X)))
    return __MAKE(__X, __Y - __Y);
  return __MAKE(__NAME(sinh)(__X) * __NAME(cos)(__Y), __NAME(cosh)(__X) * __NAME(sin)(__Y));
}

__DEFINE(__COMPLEX, ccosh)(__COMPLEX __z) {
  if (__Y == 0)
    return __MAKE(__NAME(cosh)(__X), __NAME(copysign)(0, __X) * __Y);
  if (!__HAS_ANGLE && __X == 0)
    return __MAKE(__Y - __Y, 0);
  if (!__HAS_ANGLE && __builtin_isinf(__X))
    return __MAKE(__NAME(fabs)(__X), __Y - __Y);
  return __MAKE(__NAME(cosh)(__X) * __NAME(cos)(__Y), __NAME(sinh)(__X) * __NAME(sin)(__Y));
}

/* This uses the addition formula, whose terms cannot overflow as sinh and cosh would. */
__DEFINE(__COMPLEX, ctanh)(__COMPLEX __z) {
  if (__Y == 0)
    return __MAKE(__NAME(tanh)(__X), __Y);
  if (!__HAS_ANGLE && (__X == 0 || __builtin_isinf(__X)))
    return __MAKE(__NAME(tanh)(__X), __X == 0 ? __Y - __Y : __NAME(copysign)(0, __Y));
  __REAL __a = __NAME(tanh)(__X), __b = __NAME(tan)(__Y), __sech = 1 / __NAME(cosh)(__X);
  __REAL __below = 1 + __a * __a * __b * __b;
  return __MAKE(__a * (1 + __b * __b) / __below, __b * __sech * __sech / __below);
}

__DEFINE(__COMPLEX, ccos)(__COMPLEX __z) { return __NAME(ccosh)(__MAKE(-__Y, __X)); }

__DEFINE(__COMPLEX, csin)(__COMPLEX __z) {
  __z = __NAME(csinh)(__MAKE(-__Y, __X));
  return __MAKE(__Y, -__X);
}

__DEFINE(__COMPLEX, ctan)(__COMPLEX __z) {
  __z = __NAME(ctanh)(__MAKE(-__Y, __X));
  return __MAKE(__Y, -__X);
}

#undef __COMPLEX
#undef __DEFINE
#undef __HAS_ANGLE
#undef __MAKE
#undef __NAME
#undef __REAL
#undef __X
#undef __Y
