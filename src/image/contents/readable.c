/* Demangles the names of target regions and of Fortran itself, and those of C++ with libstdc++'s
 * __cxa_demangle, which is loaded on demand. */
#include "image/contents/readable.h"

#include <ctype.h>
#include <dlfcn.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "base/library.h"
#include "base/text.h"

static char *demangle_cpp(const char *symbol) {
  static _Atomic(void *) address;
  static atomic_bool has_looked;
  if (!has_looked) {
    void *library;
    address = lt_library_open("libstdc++.so.6", &library) ? NULL : dlsym(library, "__cxa_demangle");
    has_looked = true;
  }
  char *(*demangle)(const char *, char *, size_t *, int *) = address;
  int status;
  return demangle ? demangle(symbol, NULL, NULL, &status) : NULL;
}

/* flang writes each scope as a capital and then its name: _QMgridPrelax is grid::relax. */
static char *demangle_fortran(const char *symbol) {
  struct lt_text text = {0};
  for (const char *at = symbol + strlen("_Q"); *at; at++)
    if (!isupper((unsigned char)*at))
      lt_text_add(&text, "%s%c", text.length && isupper((unsigned char)at[-1]) ? "::" : "", *at);
  return text.data;
}

static char *demangle(const char *symbol) {
  char *name = !strncmp(symbol, "_Z", 2)   ? demangle_cpp(symbol)
               : !strncmp(symbol, "_Q", 2) ? demangle_fortran(symbol)
                                           : NULL;
  return name ? name : strdup(symbol);
}

/* A region is __omp_offloading_<device>_<file>_<function>_l<line>, and then _<number> if the line
 * has several. */
struct lt_demangled lt_demangle(const char *symbol) {
  static const char prefix[] = "__omp_offloading_";
  const char *function = strncmp(symbol, prefix, strlen(prefix)) ? NULL : symbol + strlen(prefix);
  for (int field = 0; field < 2 && function; field++) {
    const char *gap = strchr(function, '_');
    function = gap ? gap + 1 : NULL;
  }
  const char *end = NULL;
  for (const char *at = function; at && (at = strstr(at, "_l")); at++)
    if (isdigit((unsigned char)at[2]))
      end = at;
  if (!end)
    return (struct lt_demangled){demangle(symbol), 0};
  char *mangled = strndup(function, (size_t)(end - function));
  struct lt_demangled readable = {mangled ? demangle(mangled) : NULL,
                                  (unsigned)strtoul(end + 2, NULL, 10)};
  free(mangled);
  return readable;
}
