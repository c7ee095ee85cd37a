/* Checks and resolves the FILE of --profile and --trace, without creating or changing that file. */
#include "cli/run/output_file.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/common/util.h"

/* Creates a temporary file, because permissions do not restrict root or show a read-only mount. */
static lt_status check_folder(const char *folder, int length) {
  char *probe = cli_format("%.*s/.lighter-XXXXXX", length, folder);
  int file = mkstemp(probe);
  lt_status error = NULL;
  if (file < 0) {
    error = lt_fail(LT_ERR_HOST_IO, "the folder '%.*s/': %s", length, folder, strerror(errno));
  } else {
    close(file);
    unlink(probe);
  }
  free(probe);
  return error;
}

static bool is_program(const char *path) {
  char start[4] = {0};
  FILE *file = fopen(path, "rbe");
  if (!file)
    return false;
  size_t size = fread(start, 1, sizeof start, file);
  fclose(file);
  return size == sizeof start && (!memcmp(start, "\177ELF", 4) || !memcmp(start, "#!", 2));
}

static const char *find_placeholder(const char *name) {
  for (; (name = strchr(name, '%')); name += name[1] == '%' ? 2 : 1)
    if (name[1] == 'r' || name[1] == 'p')
      return name;
  return NULL;
}

static lt_status check(const char *name) {
  const char *slash = strrchr(name, '/'), *placeholder = find_placeholder(name);
  struct stat status;
  if (slash && memchr(name, '%', (size_t)(slash - name)))
    return NULL; /* only the runtime knows which folder that is */
  if (placeholder || stat(name, &status) != 0) {
    if (!placeholder && errno != ENOENT)
      return lt_fail(LT_ERR_HOST_IO, "%s", strerror(errno));
    return slash ? check_folder(name, (int)(slash - name)) : check_folder(".", 1);
  }
  if (S_ISDIR(status.st_mode))
    return lt_fail(LT_ERR_HOST_IO, "it is a folder");
  if (S_ISREG(status.st_mode) && is_program(name))
    return lt_fail(LT_ERR_HOST_IO, "it is a program, so the option's FILE is probably missing");
  return access(name, W_OK) == 0 ? NULL : lt_fail(LT_ERR_HOST_IO, "%s", strerror(errno));
}

/* Doubles each percent sign in the current folder's name, so that it is not read as %r or %p. */
static lt_status make_absolute(const char *name, char **out) {
  struct lt_text path = {0};
  if (*name != '/') {
    char *folder = getcwd(NULL, 0);
    if (!folder)
      return lt_fail(LT_ERR_HOST_IO, "the current folder: %s", strerror(errno));
    for (const char *at = folder; *at; at++)
      lt_text_add(&path, "%c%s", *at, *at == '%' ? "%" : "");
    lt_text_add(&path, "%s", folder[1] ? "/" : "");
    free(folder);
  }
  lt_text_add(&path, "%s", name);
  *out = cli_check_alloc(path.data);
  return NULL;
}

lt_status run_output_file_resolve(const char *typed, char **out) {
  /* A shell does not expand the tilde in --profile=~/file. */
  const char *home = getenv("HOME");
  char *name = home && !strncmp(typed, "~/", 2) ? cli_format("%s%s", home, typed + 1)
               : !strcmp(typed, "-")            ? cli_format("/dev/stdout")
                                                : cli_format("%s", typed);
  lt_status error = check(name);
  if (!error)
    error = make_absolute(name, out);
  free(name);
  return error;
}
