/* Defines code that uses thread-local storage, for test_thread_locals.c. clang builds it with
 * AVX-512. */
#include "thread_locals.h"

#include <lighter/kernel.h>

/* clang 22 reads `a` into xmm16 before it looks up the item's ids. */
LK_BOUNDED_KERNEL(saxpy, (n), float a, const float *x, float *y, size_t n) {
  size_t i = lk_global_id(LK_X);
  y[i] += a * x[i];
}

/* Exported, so that each is looked up by itself and at least one has an offset. */
_Thread_local uint32_t ones, tens;

__attribute__((noinline)) void count(uint32_t *total) {
  ones += 1;
  tens += 10;
  *total = ones + tens;
}

#define EACH_VECTOR ".irp n, 16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31\n"
#define EACH_MASK ".irp n, 0,1,2,3,4,5,6,7\n"

void count_while_holding(const struct registers *given, struct registers *kept, uint32_t *total) {
  __asm__ volatile(EACH_VECTOR "vmovdqu64 (\\n - 16) * 64(%0), %%zmm\\n\n.endr\n" //
                   EACH_MASK "kmovq \\n * 8(%1), %%k\\n\n.endr"
                   :
                   : "r"(given->vectors), "r"(given->masks)
                   : "memory");
  count(total);
  __asm__ volatile(EACH_VECTOR "vmovdqu64 %%zmm\\n, (\\n - 16) * 64(%0)\n.endr\n" //
                   EACH_MASK "kmovq %%k\\n, \\n * 8(%1)\n.endr"
                   :
                   : "r"(kept->vectors), "r"(kept->masks)
                   : "memory");
}
