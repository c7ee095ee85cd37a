/* The kernel that test_jit.c compiles. With UNDEFINED it fails to link, with REFUSED it fails to
 * compile, and with MATHS it needs the vendor's maths library. */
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
