/* The limits beyond which Lighter refuses an image. Each is far above what compilers produce.
 * Together they keep the work on any input in proportion to its size. */
#pragma once
#include "base/base.h"

/* A file, and also all the members of a container once they are unpacked. */
#define LT_MAX_IMAGE_SIZE (16 * LT_GIB)

/* A compressed member, before and after unpacking. LZ4 counts bytes in an int. */
#define LT_MAX_UNPACKED_SIZE (2 * LT_GIB - 1)

enum {
  /* Neither format can compress beyond these ratios, so only a false header is refused. */
  LT_MAX_LZ4_RATIO = 256,
  LT_MAX_ZSTD_RATIO = 32768,

  /* Members of all containers in one file, used or not. */
  LT_MAX_MEMBERS = 4096,
  /* Containers inside one another; a fatbin in a wrapper is two. */
  LT_MAX_NESTING = 8,
  /* Key and value pairs of one wrapper entry. */
  LT_MAX_WRAPPER_STRINGS = 256,

  /* PT_LOAD segments of a shared object. */
  LT_MAX_LOADED_SEGMENTS = 64,
  /* Names may share bytes; all of them together may be this many times their string table. */
  LT_MAX_NAME_SHARING = 64,

  LT_MIN_SM = 10,
  LT_MAX_SM = 9999,
};
