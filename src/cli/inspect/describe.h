/* What the two outputs of `lighter inspect` share. */
#pragma once
#include "cli/common/devices.h"
#include "image/contents/contents.h"
#include "image/contents/readable.h"

/* The caller frees the name. */
struct lt_readable inspect_readable(const char *symbol);

const char *inspect_file_kind(const struct lt_contents *contents);
const char *inspect_format(const struct lt_image *image);
const char *inspect_compression(const struct lt_image *image); /* null if there is none */

/* False if it is too damaged to have a target or a format. */
static inline bool inspect_is_identified(const struct lt_listed_image *listed) {
  return listed->image.bytes;
}

/* What is in the way of a platform that the file has code for. */
struct cli_trouble inspect_trouble(const struct lt_contents *contents,
                                   struct lt_platform *platform);

void inspect_print_text(const char *path, const struct lt_contents *contents,
                        const struct cli_devices *devices);
void inspect_print_json(const char *path, const struct lt_contents *contents,
                        const struct cli_devices *devices);
