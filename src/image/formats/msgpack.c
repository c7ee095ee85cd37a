/* Decodes MessagePack, the encoding of AMD's kernel metadata, from a table of its tags. */
#include "image/formats/msgpack.h"

enum { FIRST_TAGGED = 0xc0, NEVER_USED = 0xc1, TRUE_TAG = 0xc3 };
enum { FIRST_SIGNED = 0xd0, LAST_SIGNED = 0xd3, FIRST_NEGATIVE = 0xe0 };

/* What follows a tag: a big-endian number of `width` bytes, then `fixed` bytes, then as many more
 * as the number says if it `is_length`. */
struct layout {
  unsigned char type, width, fixed, is_length;
};

#define OTHER LT_MSGPACK_OTHER
static const struct layout layouts[FIRST_NEGATIVE - FIRST_TAGGED] = {
    {OTHER, 0, 0, 0},
    {OTHER, 0, 0, 0},
    {LT_MSGPACK_BOOLEAN, 0, 0, 0},
    {LT_MSGPACK_BOOLEAN, 0, 0, 0},
    {OTHER, 1, 0, 1}, /* binary */
    {OTHER, 2, 0, 1},
    {OTHER, 4, 0, 1},
    {OTHER, 1, 1, 1}, /* extensions */
    {OTHER, 2, 1, 1},
    {OTHER, 4, 1, 1},
    {OTHER, 0, 4, 0}, /* floating point */
    {OTHER, 0, 8, 0},
    {LT_MSGPACK_UNSIGNED, 1, 0, 0},
    {LT_MSGPACK_UNSIGNED, 2, 0, 0},
    {LT_MSGPACK_UNSIGNED, 4, 0, 0},
    {LT_MSGPACK_UNSIGNED, 8, 0, 0},
    {LT_MSGPACK_UNSIGNED, 1, 0, 0}, /* signed, accepted unless negative */
    {LT_MSGPACK_UNSIGNED, 2, 0, 0},
    {LT_MSGPACK_UNSIGNED, 4, 0, 0},
    {LT_MSGPACK_UNSIGNED, 8, 0, 0},
    {OTHER, 0, 2, 0}, /* extensions of fixed size */
    {OTHER, 0, 3, 0},
    {OTHER, 0, 5, 0},
    {OTHER, 0, 9, 0},
    {OTHER, 0, 17, 0},
    {LT_MSGPACK_STRING, 1, 0, 1},
    {LT_MSGPACK_STRING, 2, 0, 1},
    {LT_MSGPACK_STRING, 4, 0, 1},
    {LT_MSGPACK_ARRAY, 2, 0, 0},
    {LT_MSGPACK_ARRAY, 4, 0, 0},
    {LT_MSGPACK_MAP, 2, 0, 0},
    {LT_MSGPACK_MAP, 4, 0, 0},
};

/* Small values are in the tag itself. */
static struct layout layout_of(unsigned tag, uint64_t *number) {
  *number = tag < 0x80           ? tag
            : tag < 0xa0         ? tag & 15
            : tag < FIRST_TAGGED ? tag & 31
                                 : tag == TRUE_TAG;
  if (tag >= FIRST_NEGATIVE)
    return (struct layout){.type = OTHER};
  if (tag >= FIRST_TAGGED)
    return layouts[tag - FIRST_TAGGED];
  if (tag >= 0xa0)
    return (struct layout){.type = LT_MSGPACK_STRING, .is_length = true};
  return (struct layout){.type = tag < 0x80   ? LT_MSGPACK_UNSIGNED
                                 : tag < 0x90 ? LT_MSGPACK_MAP
                                              : LT_MSGPACK_ARRAY};
}

static uint64_t values_within(const struct lt_msgpack *value) {
  return value->type == LT_MSGPACK_MAP     ? 2 * value->number
         : value->type == LT_MSGPACK_ARRAY ? value->number
                                           : 0;
}

static lt_status read_any(struct lt_bytes *rest, struct lt_msgpack *out) {
  static const struct lt_error cut_short = {.code = LT_ERR_INVALID_BINARY,
                                            .text = "it is cut short"};
  if (!rest->size)
    return &cut_short;
  unsigned tag = rest->data[0];
  if (tag == NEVER_USED)
    return LT_MALFORMED("it is not MessagePack");
  struct layout layout = layout_of(tag, &out->number);
  size_t head = 1u + layout.width + layout.fixed;
  if (head > rest->size)
    return &cut_short;
  for (unsigned i = 1; i <= layout.width; i++)
    out->number = out->number << 8 | rest->data[i];
  bool is_negative = tag >= FIRST_SIGNED && tag <= LAST_SIGNED && rest->data[1] & 0x80;
  out->type = is_negative ? OTHER : (enum lt_msgpack_type)layout.type;

  uint64_t length = layout.is_length ? out->number : 0;
  if (!lt_bytes_hold(*rest, head, length + values_within(out)))
    return &cut_short;
  out->text = lt_bytes_slice(*rest, head, length);
  *rest = lt_bytes_from(*rest, head + length);
  return NULL;
}

lt_status lt_msgpack_read(struct lt_bytes *rest, enum lt_msgpack_type type,
                          struct lt_msgpack *out) {
  static const char names[][12] = {"a number", "a boolean", "a string", "an array", "a map"};
  LT_TRY(read_any(rest, out));
  return out->type == type ? NULL
                           : LT_MALFORMED("something else is in the place of %s", names[type]);
}

/* Counting the values that remain avoids recursion, so deep nesting costs nothing. */
lt_status lt_msgpack_skip(struct lt_bytes *rest) {
  for (uint64_t remaining = 1; remaining; remaining--) {
    struct lt_msgpack value;
    LT_TRY(read_any(rest, &value));
    remaining += values_within(&value);
  }
  return NULL;
}
