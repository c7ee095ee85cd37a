/* The kernel that client.c launches. */
#include <lighter/kernel.h>

LK_KERNEL(put, int *to, size_t index, int value) { to[index] = value; }
