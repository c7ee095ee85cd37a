/* A kernel for test_jit.c, which some macros spoil. */
#include <lighter/kernel.h>

void nowhere(void);

LK_KERNEL(fill, float *out) {
  out[lk_global_id(LK_X)] = 1;
#ifdef MATHS
  *out = (float)__builtin_pow(__builtin_sin(out[1]), out[2]);
#endif
#ifdef UNDEFINED
  nowhere();
#endif
#ifdef REFUSED
  __asm__ volatile("no_such_instruction");
#endif
}
