/* A GPU has none of the checking functions, such as __memcpy_chk, that _FORTIFY_SOURCE makes the C
 * library's headers call. They all include this file first. */
#if defined(__NVPTX__) || defined(__AMDGPU__)
#undef _FORTIFY_SOURCE
#endif

#include_next <features.h>
