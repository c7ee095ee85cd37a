/* Reads MessagePack from untrusted bytes. Each call removes what it reads from the front of `rest`,
 * which is of no further use after a failure. Nothing recurses or allocates. Private
 * to src/image. */
#pragma once
#include "image/bytes.h"

enum lt_msgpack_type {
  LT_MSGPACK_UNSIGNED,
  LT_MSGPACK_BOOLEAN,
  LT_MSGPACK_STRING,
  LT_MSGPACK_ARRAY,
  LT_MSGPACK_MAP,
  LT_MSGPACK_OTHER
};

struct lt_msgpack {
  enum lt_msgpack_type type;
  uint64_t number; /* the value, or how many elements or pairs follow */
  struct lt_bytes text;
};

/* Reads a value, which must have that type. Of an array or a map it reads only the count, which
 * never exceeds the number of bytes that are left. */
lt_status lt_msgpack_read(struct lt_bytes *rest, enum lt_msgpack_type type, struct lt_msgpack *out);

/* Steps over one value of any type, with all that it holds. */
lt_status lt_msgpack_skip(struct lt_bytes *rest);
