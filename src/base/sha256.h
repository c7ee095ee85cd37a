/* Computes SHA-256 digests, as FIPS 180-4 defines them. Any thread may call. */
#pragma once
#include "base/base.h"

struct lt_digest {
  unsigned char bytes[32];
};

struct lt_digest lt_sha256(const void *bytes, size_t size);
