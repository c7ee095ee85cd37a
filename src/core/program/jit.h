/* Compiles LLVM bitcode at run time with the installed tools, and caches the result on disk. */
#pragma once
#include "image/image.h"

/* Replaces a bitcode image from lt_image_unpack with machine code for `device`. It frees the old
 * bytes, and the caller frees the new ones, which are unpacked too. On failure the image is
 * unchanged. Any thread may call, and the call blocks while the tools run. */
lt_status lt_jit_replace(struct lt_image *image, const struct lt_target *device);
