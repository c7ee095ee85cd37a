/* Descriptions that the text and JSON output of `lighter inspect` share. The strings that are
 * returned are constants, unless a comment says otherwise. */
#pragma once
#include "cli/common/devices.h"
#include "image/contents/contents.h"
#include "image/contents/readable.h"

/* Returns a symbol's name and line as they are in the source. The caller frees the name. */
struct lt_demangled inspect_readable(const char *symbol);

const char *inspect_file_kind(const struct lt_contents *contents);
const char *inspect_format(const struct lt_image *image);
const char *inspect_compression(const struct lt_image *image); /* null if there is none */

/* Returns false if the image is too damaged to have a target or a format. */
static inline bool inspect_is_identified(const struct lt_listed_image *listed) {
  return listed->image.bytes;
}

/* Returns why `platform` has no devices, if the file has code for it. Otherwise both strings are
 * null. May start the driver. */
struct cli_problem inspect_problem(const struct lt_contents *contents,
                                   struct lt_platform *platform);
