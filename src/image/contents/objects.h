/* Finds the targets that object files were built for, so that `lighter cc` can link for them.
 *
 * As in image.h, the bytes are untrusted and any thread may call. Nothing here fails: damage only
 * ends the reading, and is left for the linker to report. */
#pragma once
#include "image/image.h"

enum { LT_MOST_OBJECT_TARGETS = 64 };

/* An object for the host, as machine code or as bitcode. */
struct lt_object {
  const char *member; /* its name in the archive, or null */
  bool is_elsewhere;  /* a thin archive's member: `member` is a path from the archive's folder */
  struct lt_target targets[LT_MOST_OBJECT_TARGETS];
  size_t target_count;
  /* How the names of its kernels start, which identifies its source file. Empty if it has none. */
  struct lt_name kernel_prefix;
};

/* Calls `visit` for an object file, or for each member of an archive, if it has device code or
 * `is_elsewhere`. The lt_object is valid only during that call. */
void lt_objects_visit(const void *bytes, size_t size,
                      void (*visit)(const struct lt_object *object, void *data), void *data);

/* Whether the host's code in a linked program or library has kernels with that prefix. */
bool lt_program_has_kernels(const void *bytes, size_t size, const char *kernel_prefix);
