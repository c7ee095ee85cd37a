/* This private part of kernel.h holds the macros that take a kernel's parameter list apart, for all
 * targets. */
#ifndef LIGHTER_KERNEL_PARAMETERS_H
#define LIGHTER_KERNEL_PARAMETERS_H

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are declarations. */

#define LK_APPLY_(macro, ...) macro(__VA_ARGS__)
#define LK_SECOND_(first, second, ...) second
#define LK_PICK_(...) LK_SECOND_(__VA_ARGS__)

/* Turns `name, parameters...` into `name, count, parameters...`. An empty list becomes `void`. */
#define LK_SIGNATURE_(...) LK_COUNTED_(LK_COUNT_(__VA_ARGS__), __VA_ARGS__)
#define LK_COUNTED_(count, ...) LK_BY_COUNT_(count, __VA_ARGS__)
#define LK_BY_COUNT_(count, ...) LK_PICK_(LK_IF_##count##_, LK_MANY_, ~)(count, __VA_ARGS__)
#define LK_IF_0_ ~, LK_NONE_
#define LK_IF_1_ ~, LK_ONE_
#define LK_IF_void() ~, 0
#define LK_NONE_(count, name) name, 0, void
#define LK_ONE_(count, name, parameter) name, LK_PICK_(LK_IF_##parameter(), 1, ~), parameter
#define LK_MANY_(count, name, ...) name, count, __VA_ARGS__

#define LK_COUNT_(...)                                                                             \
  LK_NTH_(__VA_ARGS__, 32, 31, 30, 29, 28, 27, 26, 25, 24, 23, 22, 21, 20, 19, 18, 17, 16, 15, 14, \
          13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0, ~)
#define LK_NTH_(name, p1, p2, p3, p4, p5, p6, p7, p8, p9, p10, p11, p12, p13, p14, p15, p16, p17, \
                p18, p19, p20, p21, p22, p23, p24, p25, p26, p27, p28, p29, p30, p31, p32, count, \
                ...)                                                                              \
  count

/* LK_EACH_n_(f, kernel, parameters...) is f(kernel, n, first) ... f(kernel, 1, last). */
#define LK_EACH_0_(f, k, p)
#define LK_EACH_1_(f, k, p) f(k, 1, p)
#define LK_EACH_2_(f, k, p, ...) f(k, 2, p) LK_EACH_1_(f, k, __VA_ARGS__)
#define LK_EACH_3_(f, k, p, ...) f(k, 3, p) LK_EACH_2_(f, k, __VA_ARGS__)
#define LK_EACH_4_(f, k, p, ...) f(k, 4, p) LK_EACH_3_(f, k, __VA_ARGS__)
#define LK_EACH_5_(f, k, p, ...) f(k, 5, p) LK_EACH_4_(f, k, __VA_ARGS__)
#define LK_EACH_6_(f, k, p, ...) f(k, 6, p) LK_EACH_5_(f, k, __VA_ARGS__)
#define LK_EACH_7_(f, k, p, ...) f(k, 7, p) LK_EACH_6_(f, k, __VA_ARGS__)
#define LK_EACH_8_(f, k, p, ...) f(k, 8, p) LK_EACH_7_(f, k, __VA_ARGS__)
#define LK_EACH_9_(f, k, p, ...) f(k, 9, p) LK_EACH_8_(f, k, __VA_ARGS__)
#define LK_EACH_10_(f, k, p, ...) f(k, 10, p) LK_EACH_9_(f, k, __VA_ARGS__)
#define LK_EACH_11_(f, k, p, ...) f(k, 11, p) LK_EACH_10_(f, k, __VA_ARGS__)
#define LK_EACH_12_(f, k, p, ...) f(k, 12, p) LK_EACH_11_(f, k, __VA_ARGS__)
#define LK_EACH_13_(f, k, p, ...) f(k, 13, p) LK_EACH_12_(f, k, __VA_ARGS__)
#define LK_EACH_14_(f, k, p, ...) f(k, 14, p) LK_EACH_13_(f, k, __VA_ARGS__)
#define LK_EACH_15_(f, k, p, ...) f(k, 15, p) LK_EACH_14_(f, k, __VA_ARGS__)
#define LK_EACH_16_(f, k, p, ...) f(k, 16, p) LK_EACH_15_(f, k, __VA_ARGS__)
#define LK_EACH_17_(f, k, p, ...) f(k, 17, p) LK_EACH_16_(f, k, __VA_ARGS__)
#define LK_EACH_18_(f, k, p, ...) f(k, 18, p) LK_EACH_17_(f, k, __VA_ARGS__)
#define LK_EACH_19_(f, k, p, ...) f(k, 19, p) LK_EACH_18_(f, k, __VA_ARGS__)
#define LK_EACH_20_(f, k, p, ...) f(k, 20, p) LK_EACH_19_(f, k, __VA_ARGS__)
#define LK_EACH_21_(f, k, p, ...) f(k, 21, p) LK_EACH_20_(f, k, __VA_ARGS__)
#define LK_EACH_22_(f, k, p, ...) f(k, 22, p) LK_EACH_21_(f, k, __VA_ARGS__)
#define LK_EACH_23_(f, k, p, ...) f(k, 23, p) LK_EACH_22_(f, k, __VA_ARGS__)
#define LK_EACH_24_(f, k, p, ...) f(k, 24, p) LK_EACH_23_(f, k, __VA_ARGS__)
#define LK_EACH_25_(f, k, p, ...) f(k, 25, p) LK_EACH_24_(f, k, __VA_ARGS__)
#define LK_EACH_26_(f, k, p, ...) f(k, 26, p) LK_EACH_25_(f, k, __VA_ARGS__)
#define LK_EACH_27_(f, k, p, ...) f(k, 27, p) LK_EACH_26_(f, k, __VA_ARGS__)
#define LK_EACH_28_(f, k, p, ...) f(k, 28, p) LK_EACH_27_(f, k, __VA_ARGS__)
#define LK_EACH_29_(f, k, p, ...) f(k, 29, p) LK_EACH_28_(f, k, __VA_ARGS__)
#define LK_EACH_30_(f, k, p, ...) f(k, 30, p) LK_EACH_29_(f, k, __VA_ARGS__)
#define LK_EACH_31_(f, k, p, ...) f(k, 31, p) LK_EACH_30_(f, k, __VA_ARGS__)
#define LK_EACH_32_(f, k, p, ...) f(k, 32, p) LK_EACH_31_(f, k, __VA_ARGS__)

/* Declares a type for one parameter. The preprocessor cannot separate a declaration's type from its
 * name, but a second declarator gets the same specifiers: after `const float *x, *base`, base
 * points to const float. Either that is the parameter's type, which comparing two function types
 * reveals, or the parameter is a pointer, which can be passed as void *. No parameter can have the
 * type void, so char replaces it. */
#define LK_TYPE_(kernel, n, parameter)                                                \
  struct lk_probe_##kernel##_##n##_ {                                                 \
    parameter, *lk_base_;                                                             \
  };                                                                                  \
  typedef LK_POINTEE_(((struct lk_probe_##kernel##_##n##_ *)0)->lk_base_)             \
      lk_base_##kernel##_##n##_;                                                      \
  typedef LK_VALUE_(__builtin_choose_expr(                                            \
      __builtin_types_compatible_p(void(parameter), void(lk_base_##kernel##_##n##_)), \
      (lk_base_##kernel##_##n##_ *)0, (void **)0)) lk_type_##kernel##_##n##_;
#define LK_POINTEE_(pointer)                \
  __typeof__(*_Generic((pointer),           \
                 void *: "",                \
                 const void *: "",          \
                 volatile void *: "",       \
                 const volatile void *: "", \
                 default: (pointer)))

/* The comma drops qualifiers and turns an array into a pointer, as passing it would. */
#define LK_VALUE_(pointer) __typeof__((void)0, *(pointer))

/* A parameter list in which `f` declares each parameter. */
#define LK_DECLARE_(f, kernel, count, ...) \
  LK_PICK_(LK_VOID_IF_##count##_, , ~) LK_EACH_##count##_(f, kernel, __VA_ARGS__)
#define LK_VOID_IF_0_ ~, void

/* The parameters' private names, as a list. */
#define LK_NAME_(kernel, n, parameter) lk_##n##_ LK_SEPARATOR_(n)
#define LK_FORMAL_(kernel, n, parameter) lk_type_##kernel##_##n##_ LK_NAME_(kernel, n, parameter)
#define LK_SEPARATOR_(n) LK_PICK_(LK_LAST_##n##_, LK_COMMA_, ~)()
#define LK_LAST_1_ ~, LK_NOTHING_
#define LK_COMMA_() ,
#define LK_NOTHING_()

/* The bounds are signed, so that one such as `width - 2` leaves nothing to run if the width is
 * 1. */
struct lk_bounds_ {
  int64_t below[3];
};

LK_INLINE_ struct lk_bounds_ lk_make_bounds_(int64_t x, int64_t y, int64_t z) {
  return (struct lk_bounds_){{x, y, z}};
}

#define LK_NO_BOUND_ INT64_MAX
#define LK_PAD_BOUNDS_(...) LK_THREE_BOUNDS_(__VA_ARGS__, LK_NO_BOUND_, LK_NO_BOUND_, ~)
#define LK_THREE_BOUNDS_(x, y, z, ...) lk_make_bounds_((int64_t)(x), (int64_t)(y), (int64_t)(z))

/* The declarator of a function that has the kernel's parameters. They are marked as possibly
 * unused, because the bounds and the body may each use only some. */
#define LK_HEADING_(result, role, kernel, count, ...) \
  LK_INLINE_ result lk_##role##_##kernel##_(          \
      LK_DECLARE_(LK_MAYBE_UNUSED_, kernel, count, __VA_ARGS__))
#define LK_MAYBE_UNUSED_(kernel, n, parameter) parameter __attribute__((unused)) LK_SEPARATOR_(n)

/* Defines the parameters' types and a function from them to the bounds, and declares the body. */
#define LK_PROLOGUE_(limits, kernel, count, ...)                           \
  LK_EACH_##count##_(LK_TYPE_, kernel, __VA_ARGS__)                        \
      LK_HEADING_(struct lk_bounds_, bounds, kernel, count, __VA_ARGS__) { \
    return LK_PAD_BOUNDS_ limits;                                          \
  }                                                                        \
  LK_HEADING_(void, body, kernel, count, __VA_ARGS__)

/* Calls a function that has the kernel's parameters, and passes the variables with their private
 * names. */
#define LK_CALL_(function, kernel, count, ...) \
  function(LK_EACH_##count##_(LK_NAME_, kernel, __VA_ARGS__))

/* NOLINTEND(bugprone-macro-parentheses) */

#endif
