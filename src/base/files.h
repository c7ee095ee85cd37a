/* Builds paths, reads and writes whole files, and makes scratch folders. Any thread may call, and
 * all but lt_path may block. */
#pragma once
#include <limits.h>

#include "base/error.h"

struct lt_path {
  char text[PATH_MAX];
};

/* Formats a path. One that is too long comes out empty, which names no file. */
LT_API LT_PRINTF(1, 2) struct lt_path lt_path(const char *format, ...);

/* Resolves `path` as realpath does, and removes its last `levels` components. The result is empty
 * if the path does not exist. */
LT_API struct lt_path lt_path_above(const char *path, unsigned levels);

/* Whether users other than the file's owner and root could have created or changed it, judged by
 * the modes of the file and its folder. In a sticky folder such as /tmp, the caller's and root's
 * files are safe. A file that does not exist counts as exposed. */
bool lt_file_is_untrusted(const char *path);

/* The same, but it trusts the groups of the file and its folder. */
bool lt_file_is_open_to_all(const char *path);

/* Whether `path` is a regular file that this user may execute. */
LT_API bool lt_file_is_runnable(const char *path);

/* Reads an open file to its end, and appends a NUL that *size does not count. The caller frees the
 * bytes. On failure, returns null and sets errno. The file stays open in either case. */
char *lt_file_read_open(int file, size_t *size);

/* Writes all the bytes. On failure, returns false and sets errno; some may have been written. */
LT_API bool lt_file_write_open(int file, const void *bytes, size_t size);

/* These do the same by name, and close the file. A failed read allocates nothing. Writing truncates
 * the file, or creates it with access for its owner alone, and a failed write may leave part of
 * it. */
LT_API lt_status lt_file_read(const char *path, char **bytes, size_t *size);
lt_status lt_file_write(const char *path, const void *bytes, size_t size);

/* Makes a new folder, under TMPDIR or /tmp, that only its owner can enter or replace. The caller
 * removes it. After a failure there is no folder, and *out means nothing. */
LT_API lt_status lt_scratch_make(struct lt_path *out);

/* Removes a scratch folder and the files in it. It must have no subfolders. */
LT_API void lt_scratch_remove(const char *folder);
