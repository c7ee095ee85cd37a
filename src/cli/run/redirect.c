/* This is an audit library for the dynamic loader, which `lighter run` names in LD_AUDIT. Whenever
 * the process asks for one of LLVM's offload runtimes, it answers with Lighter's, whatever run path
 * or full name was used; LD_LIBRARY_PATH cannot do that. Unlike LD_PRELOAD, it adds nothing to a
 * process that does not ask, and leaves the order of libomp and libomptarget as it was linked.
 *
 * It uses no C library, since the loader would load a second copy of libc for it. */
#include <link.h>
#include <linux/limits.h>

#include "cli/run/redirect.h"

static char path[PATH_MAX];
static char *name_in_path; /* null until the folder is known */

/* Returns what follows `prefix` in `text`, or null if `text` does not start with it. */
static const char *skip_prefix(const char *text, const char *prefix) {
  for (; *prefix; prefix++)
    if (*text++ != *prefix)
      return NULL;
  return text;
}

/* Finds the entry of LD_AUDIT's list that names this library, and leaves its folder in `path`. */
static void find_folder(const char *list) {
  char *end = path, *name = path;
  for (; *list && end < path + sizeof path - NAME_MAX; list++) {
    const char *rest = skip_prefix(list, CLI_REDIRECT_LIBRARY);
    if (end == name && rest && (!*rest || *rest == ':')) {
      name_in_path = name;
      return;
    }
    *end++ = *list;
    if (*list == ':')
      end = name = path;
    else if (*list == '/')
      name = end;
  }
}

__attribute__((constructor)) static void on_load(int argc, char **argv, char **environment) {
  (void)argc, (void)argv;
  for (; environment && *environment && !name_in_path; environment++) {
    const char *list = skip_prefix(*environment, "LD_AUDIT=");
    if (list)
      find_folder(list);
  }
}

LT_API unsigned la_version(unsigned version) {
  return version < LAV_CURRENT ? version : LAV_CURRENT;
}

/* One buffer is enough: the loader holds its lock, and is done with a result before the
 * next call. */
LT_API char *la_objsearch(const char *name, uintptr_t *cookie, unsigned flag) {
  (void)cookie;
  const char *file = name;
  for (const char *at = name; *at; at++)
    if (*at == '/')
      file = at + 1;
  for (size_t i = 0; flag == LA_SER_ORIG && name_in_path && i < LT_COUNT(cli_replaced_libraries);
       i++) {
    const char *rest = skip_prefix(file, cli_replaced_libraries[i]);
    if (rest && !*rest) {
      for (char *to = name_in_path; (*to++ = *file++);)
        ;
      return path;
    }
  }
  return (char *)name;
}
