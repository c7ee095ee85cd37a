/* Turns symbols back into the names that the programmer wrote. Any thread may call. */
#pragma once
#include "base/base.h"

struct lt_demangled {
  char *name;    /* the caller frees it; for a target region, that of the function around it */
  unsigned line; /* of a target region, or else 0 */
};

/* Undoes the mangling of target regions, Fortran and, if libstdc++ is installed, C++. The name is
 * null if memory has run out. */
struct lt_demangled lt_demangle(const char *symbol);
