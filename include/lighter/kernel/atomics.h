/* This part of kernel.h defines the atomic operations on global and group memory.
 *
 * `place` points to an int, long or long long, signed or unsigned, or to a float or double. Each
 * operation is atomic among the work items of one device, and is relaxed: it orders no other
 * access. Each except a store returns the value that `place` held before. */
#ifndef LIGHTER_KERNEL_ATOMICS_H
#define LIGHTER_KERNEL_ATOMICS_H

#define lk_atomic_load(place) LK_ANY_TYPE_(load, place)(place)
#define lk_atomic_store(place, value) LK_ANY_TYPE_(store, place)(place, value)
#define lk_atomic_exchange(place, value) LK_ANY_TYPE_(exchange, place)(place, value)
#define lk_atomic_add(place, value) LK_ANY_TYPE_(add, place)(place, value)

/* These store `value` if it is less, or greater, than the present value. So a NaN is never stored,
 * and never replaced. */
#define lk_atomic_min(place, value) LK_ANY_TYPE_(min, place)(place, value)
#define lk_atomic_max(place, value) LK_ANY_TYPE_(max, place)(place, value)

/* Stores `value` if `place` has the same bits as `expected`. */
#define lk_atomic_compare_exchange(place, expected, value) \
  LK_ANY_TYPE_(compare_exchange, place)(place, expected, value)

/* For integers only. */
#define lk_atomic_and(place, value) LK_INTEGER_(and, place)(place, value)
#define lk_atomic_or(place, value) LK_INTEGER_(or, place)(place, value)
#define lk_atomic_xor(place, value) LK_INTEGER_(xor, place)(place, value)

#if defined(__NVPTX__) || defined(__AMDGPU__)
#define LK_ATOMIC_(operation, ...) __scoped_atomic_##operation(__VA_ARGS__, __MEMORY_SCOPE_DEVICE)
#define LK_ADDS_FLOATS_ LK_NATIVE_
#else
#define LK_ATOMIC_(operation, ...) __atomic_##operation(__VA_ARGS__)
#define LK_ADDS_FLOATS_ LK_ADD_BY_LOOP_
#endif

/* Most of AMD's atomic instructions do not work across PCIe. clang assumes that they need not,
 * unless this attribute tells it that the memory may be the host's. */
#if defined(__AMDGPU__) && !defined(LK_ATOMICS_ON_DEVICE_MEMORY)
#if __has_extension(clang_atomic_attributes)
#define LK_ON_ANY_MEMORY_ __attribute__((atomic(fine_grained_memory, remote_memory)))
#endif
#endif
#if defined(__AMDGPU__) && defined(LK_ATOMICS_ON_DEVICE_MEMORY)
/* Lighter's compiler passes choose the instructions that also work on host memory, unless the image
 * defines this variable as 0. */
__attribute__((used, address_space(4))) static const int
    lk_reaches_host_memory_ __asm__("__lighter_reaches_host_memory") = 0;
#endif
#ifndef LK_ON_ANY_MEMORY_
#define LK_ON_ANY_MEMORY_
#endif

#ifdef __clang__
#define LK_COMPARES_INTEGERS_(operation, comparison, tag, type) LK_NATIVE_(operation, tag, type)
#else
#define LK_COMPARES_INTEGERS_ LK_COMPARE_BY_LOOP_
#endif

/* A memory fence: the whole device sees this item's earlier accesses happen before its later
 * ones. */
LK_INLINE_ void lk_fence(void) {
#ifdef __SANITIZE_THREAD__ /* which does not understand fences */
  static int meeting_place;
  LK_ATOMIC_(fetch_add, &meeting_place, 0, __ATOMIC_SEQ_CST);
#else
  LK_ATOMIC_(thread_fence, __ATOMIC_SEQ_CST);
#endif
#ifdef __AMDGPU__
  /* No fence invalidates the scalar cache, which clang loads through unless it sees a write. */
  __asm__ volatile("" ::: "memory");
#endif
}

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and operators. */

#define LK_INTEGER_(operation, place)            \
  _Generic(*(place),                             \
      int: lk_##operation##_i_,                  \
      unsigned: lk_##operation##_u_,             \
      long: lk_##operation##_l_,                 \
      unsigned long: lk_##operation##_ul_,       \
      long long: lk_##operation##_ll_,           \
      unsigned long long: lk_##operation##_ull_, \
      default: lk_unsupported_type_)
#define LK_ANY_TYPE_(operation, place) \
  _Generic(*(place),                   \
      float: lk_##operation##_f_,      \
      double: lk_##operation##_d_,     \
      default: LK_INTEGER_(operation, place))

/* This is not a function, so a call with an unsupported type does not compile. */
enum { lk_unsupported_type_ };

#define LK_NATIVE_(operation, tag, type)                                                \
  LK_INLINE_ type lk_##operation##_##tag##_(volatile type *lk_place_, type lk_value_) { \
    LK_ON_ANY_MEMORY_ {                                                                 \
      return LK_ATOMIC_(fetch_##operation, lk_place_, lk_value_, __ATOMIC_RELAXED);     \
    }                                                                                   \
  }

/* Defines an operation as a compare-and-swap loop that stores `next` while `is_needed` is true.
 * Both expressions may use the old value. */
#define LK_BY_LOOP_(operation, tag, type, is_needed, next)                              \
  LK_INLINE_ type lk_##operation##_##tag##_(volatile type *lk_place_, type lk_value_) { \
    type lk_old_ = lk_load_##tag##_(lk_place_);                                         \
    while ((is_needed) && !lk_replace_##tag##_(lk_place_, &lk_old_, next)) {            \
    }                                                                                   \
    return lk_old_;                                                                     \
  }
#define LK_ADD_BY_LOOP_(operation, tag, type) \
  LK_BY_LOOP_(operation, tag, type, 1, lk_old_ + lk_value_)
#define LK_COMPARE_BY_LOOP_(operation, comparison, tag, type) \
  LK_BY_LOOP_(operation, tag, type, lk_value_ comparison lk_old_, lk_value_)

#define LK_MOVES_(tag, type)                                                                      \
  LK_INLINE_ type lk_load_##tag##_(const volatile type *lk_place_) {                              \
    type lk_old_;                                                                                 \
    LK_ATOMIC_(load, lk_place_, &lk_old_, __ATOMIC_RELAXED);                                      \
    return lk_old_;                                                                               \
  }                                                                                               \
  LK_INLINE_ void lk_store_##tag##_(volatile type *lk_place_, type lk_value_) {                   \
    LK_ATOMIC_(store, lk_place_, &lk_value_, __ATOMIC_RELAXED);                                   \
  }                                                                                               \
  LK_INLINE_ type lk_exchange_##tag##_(volatile type *lk_place_, type lk_value_) {                \
    type lk_old_;                                                                                 \
    LK_ATOMIC_(exchange, lk_place_, &lk_value_, &lk_old_, __ATOMIC_RELAXED);                      \
    return lk_old_;                                                                               \
  }                                                                                               \
  LK_INLINE_ _Bool lk_replace_##tag##_(volatile type *lk_place_, type *lk_old_, type lk_value_) { \
    return LK_ATOMIC_(compare_exchange, lk_place_, lk_old_, &lk_value_, 0, __ATOMIC_RELAXED,      \
                      __ATOMIC_RELAXED);                                                          \
  }                                                                                               \
  LK_INLINE_ type lk_compare_exchange_##tag##_(volatile type *lk_place_, type lk_old_,            \
                                               type lk_value_) {                                  \
    lk_replace_##tag##_(lk_place_, &lk_old_, lk_value_);                                          \
    return lk_old_;                                                                               \
  }

#define LK_INTEGER_ATOMICS_(tag, type)     \
  LK_MOVES_(tag, type)                     \
  LK_NATIVE_(add, tag, type)               \
  LK_NATIVE_(and, tag, type)               \
  LK_NATIVE_(or, tag, type)                \
  LK_NATIVE_(xor, tag, type)               \
  LK_COMPARES_INTEGERS_(min, <, tag, type) \
  LK_COMPARES_INTEGERS_(max, >, tag, type)

#define LK_FLOAT_ATOMICS_(tag, type)     \
  LK_MOVES_(tag, type)                   \
  LK_ADDS_FLOATS_(add, tag, type)        \
  LK_COMPARE_BY_LOOP_(min, <, tag, type) \
  LK_COMPARE_BY_LOOP_(max, >, tag, type)

/* NOLINTEND(bugprone-macro-parentheses) */

LK_INTEGER_ATOMICS_(i, int)
LK_INTEGER_ATOMICS_(u, unsigned)
LK_INTEGER_ATOMICS_(l, long)
LK_INTEGER_ATOMICS_(ul, unsigned long)
LK_INTEGER_ATOMICS_(ll, long long)
LK_INTEGER_ATOMICS_(ull, unsigned long long)
LK_FLOAT_ATOMICS_(f, float)
LK_FLOAT_ATOMICS_(d, double)

#endif
