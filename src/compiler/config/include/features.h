/* Turns off _FORTIFY_SOURCE in GPU code, which has none of the checking functions, such as
 * __memcpy_chk, that it needs. All of the C library's headers include this file first. */
#if defined(__NVPTX__) || defined(__AMDGPU__)
#undef _FORTIFY_SOURCE
#endif

#include_next <features.h>
