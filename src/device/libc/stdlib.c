/* Implements for GPUs the part of <stdlib.h> that kernels can use, `assert`, and the runtime
 * functions that C++ needs. All are weak, so a program may define its own. */
#include <gpuintrin.h>

#include "device/services/services.h"

void *malloc(size_t size);
void free(void *address);

#ifdef __AMDGPU__ /* NVIDIA's driver supplies these two. */
LT_WEAK void *malloc(size_t size) { return lt_allocate(size, 1); }
LT_WEAK void free(void *address) { lt_free(address); }
#endif

/* Without no_builtin, the optimiser would turn the body into a call of calloc itself. */
LT_WEAK __attribute__((no_builtin)) void *calloc(size_t count, size_t each) {
  size_t size;
  void *address = __builtin_mul_overflow(count, each, &size) ? NULL : malloc(size);
  return address ? __builtin_memset(address, 0, size) : NULL;
}

LT_WEAK int abs(int x) { return x < 0 ? -x : x; }
LT_WEAK long labs(long x) { return x < 0 ? -x : x; }
LT_WEAK long long llabs(long long x) { return x < 0 ? -x : x; }

/* operator new and delete, for a file that does not get them from clang's <new>. */
LT_WEAK void *_Znwm(size_t size) {
  void *address = malloc(LT_MAX(size, 1));
  if (!address)
    lt_fail("`new` has no room for %zu bytes; LIBOMPTARGET_HEAP_SIZE sets the heap's size", size);
  return address;
}
LT_WEAK void *_Znam(size_t size) { return _Znwm(size); }
LT_WEAK void _ZdlPv(void *address) { free(address); }
LT_WEAK void _ZdaPv(void *address) { free(address); }
LT_WEAK void _ZdlPvm(void *address, size_t size LT_UNUSED) { free(address); }
LT_WEAK void _ZdaPvm(void *address, size_t size LT_UNUSED) { free(address); }

LT_WEAK void __assert_fail(const char *condition, const char *file, unsigned line,
                           const char *function) {
  lt_fail("%.500s:%u: %.500s: assertion `%.900s' failed", file, line, function, condition);
}

/* std::__glibcxx_assert_fail, for _GLIBCXX_ASSERTIONS */
LT_WEAK void _ZSt21__glibcxx_assert_failPKciS0_S0_(const char *file, int line, const char *function,
                                                   const char *condition) {
  __assert_fail(condition ? condition : "", file ? file : "", line, function ? function : "");
}

LT_WEAK _Noreturn void abort(void) { lt_fail("abort was called"); }
LT_WEAK _Noreturn void exit(int status) { lt_abort(LT_GPU_STOPPED, status, ""); }
LT_WEAK void __cxa_pure_virtual(void) { lt_fail("a pure virtual function was called"); }
