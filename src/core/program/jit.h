/* Compiles bitcode with the tools that are installed, through the user's cache. */
#pragma once
#include "image/image.h"

/* Replaces bitcode that lt_image_unpack gave with machine code for `device`, of which the same
 * holds. On failure the image is unchanged. Any thread may call; it blocks while tools run. */
lt_status lt_jit_replace(struct lt_image *image, const struct lt_target *device);
