/* Lists the kernels and globals of LLVM bitcode, from its module's records and its string table. */
#include "image/contents/internal.h"
#include "image/formats/bits.h"

enum { LITERAL, FIXED, VARIABLE, ARRAY, CHARACTER, BLOB };
enum { MOST_ABBREVIATIONS = 32, MOST_FIELDS = 32 };

enum { RECORD_VARIABLE = 7, RECORD_FUNCTION = 8 };
/* Indices of the values in those records. The first value is the record's code. */
enum { CODE, NAME_AT, NAME_SIZE, LINKAGE = 6, KEPT_VALUES };
enum { VARIABLE_FLAGS = 4, VARIABLE_INITIALIZER, FUNCTION_CONVENTION = 4, FUNCTION_IS_DECLARED };
enum { CONVENTION_PTX_KERNEL = 71, CONVENTION_AMDGPU_KERNEL = 91 };
enum { LINKAGE_INTERNAL = 3, LINKAGE_PRIVATE = 9, SPACE_SHIFT = 2, SPACE_SHARED = 3 };

struct abbreviation {
  struct field {
    uint64_t encoding, value;
  } fields[MOST_FIELDS];
  size_t count;
};

struct record {
  uint64_t values[KEPT_VALUES];
  size_t count;
  struct lt_bytes blob;
};

/* Yields the records of one block, and steps over the blocks inside it. */
struct reader {
  struct bits bits;
  uint64_t item_width;
  struct abbreviation abbreviations[MOST_ABBREVIATIONS];
  size_t abbreviation_count;
};

static void read_abbreviation(struct reader *reader) {
  struct bits *bits = &reader->bits;
  struct abbreviation abbreviation = {.count = read_variable(bits, 5)};
  bits->failed |=
      abbreviation.count > MOST_FIELDS || reader->abbreviation_count == MOST_ABBREVIATIONS;
  for (size_t i = 0; !bits->failed && i < abbreviation.count; i++) {
    struct field *field = &abbreviation.fields[i];
    if (read_fixed(bits, 1)) {
      field->value = read_variable(bits, 8);
      continue;
    }
    field->encoding = read_fixed(bits, 3);
    if (field->encoding == FIXED || field->encoding == VARIABLE)
      field->value = read_variable(bits, 5);
    bits->failed |= field->encoding > BLOB || field->value > 32;
  }
  if (!bits->failed)
    reader->abbreviations[reader->abbreviation_count++] = abbreviation;
}

static void read_value(struct bits *bits, struct field field, struct record *record) {
  uint64_t value = field.value;
  if (field.encoding == VARIABLE && field.value > 0)
    value = read_variable(bits, (unsigned)field.value);
  else if (field.encoding != LITERAL)
    value = read_fixed(bits, field.encoding == CHARACTER ? 6 : field.value);
  if (record->count < KEPT_VALUES)
    record->values[record->count++] = value;
}

static void read_array(struct bits *bits, struct field element, struct record *record) {
  for (uint64_t left = read_variable(bits, 6); left > 0 && !bits->failed; left--) {
    size_t start = bits->at;
    read_value(bits, element, record);
    if (bits->at == start)
      return; /* the elements take no bits, and their count could be huge */
  }
}

static void read_blob(struct bits *bits, struct record *record) {
  uint64_t size = read_variable(bits, 6);
  size_t start = lt_align_up(bits->at, 32) / 8;
  bits->failed |= !lt_bytes_hold(bits->bytes, start, size);
  if (bits->failed)
    return;
  record->blob = lt_bytes_slice(bits->bytes, start, size);
  bits->at = lt_align_up(start + size, 4) * 8;
}

static void read_fields(struct bits *bits, const struct abbreviation *form, struct record *record) {
  for (size_t i = 0; i < form->count; i++)
    if (form->fields[i].encoding == BLOB)
      read_blob(bits, record);
    else if (form->fields[i].encoding == ARRAY && i + 1 < form->count)
      read_array(bits, form->fields[++i], record);
    else
      read_value(bits, form->fields[i], record);
}

static bool next_record(struct reader *reader, struct record *record) {
  static const struct abbreviation plain = {{{VARIABLE, 6}, {ARRAY, 0}, {VARIABLE, 6}}, 3};
  struct bits *bits = &reader->bits;
  for (uint64_t item; (item = read_fixed(bits, reader->item_width)) != ITEM_END;) {
    uint64_t index = item - FIRST_ABBREVIATED_ITEM;
    if (item == ITEM_BLOCK) {
      read_block(bits);
    } else if (item == ITEM_ABBREVIATION) {
      read_abbreviation(reader);
    } else if (item == ITEM_PLAIN_RECORD || index < reader->abbreviation_count) {
      *record = (struct record){0};
      read_fields(bits, item == ITEM_PLAIN_RECORD ? &plain : &reader->abbreviations[index], record);
      return !bits->failed;
    } else {
      bits->failed = true;
    }
  }
  return false;
}

static void enter(struct reader *reader, struct lt_bytes bytes, uint64_t id) {
  struct bits bits = {.bytes = bytes, .at = 8 * strlen(LT_MAGIC_BITCODE)};
  *reader = (struct reader){.bits.failed = true};
  while (read_fixed(&bits, OUTERMOST_WIDTH) == ITEM_BLOCK) {
    struct block block = read_block(&bits);
    if (block.id == id) {
      reader->bits = enter_block(&bits, &block);
      reader->item_width = block.item_width;
      return;
    }
  }
}

static lt_status add_symbol(struct lt_listing *listing, const uint64_t *values,
                            struct lt_bytes strings) {
  if (!lt_bytes_hold(strings, values[NAME_AT], values[NAME_SIZE]))
    return LT_MALFORMED("the bitcode is corrupt: a name lies outside its string table");
  struct lt_bytes name = lt_bytes_slice(strings, values[NAME_AT], values[NAME_SIZE]);
  if (values[LINKAGE] == LINKAGE_INTERNAL || values[LINKAGE] == LINKAGE_PRIVATE)
    return NULL;
  if (values[CODE] == RECORD_VARIABLE)
    return !values[VARIABLE_INITIALIZER] || values[VARIABLE_FLAGS] >> SPACE_SHIFT == SPACE_SHARED
               ? NULL
               : lt_listing_add(listing, name, LT_LISTED_GLOBAL, LT_SIZE_UNKNOWN);
  bool is_kernel = values[FUNCTION_CONVENTION] == CONVENTION_PTX_KERNEL ||
                   values[FUNCTION_CONVENTION] == CONVENTION_AMDGPU_KERNEL;
  return values[FUNCTION_IS_DECLARED]
             ? NULL
             : lt_listing_add(listing, name, is_kernel ? LT_LISTED_KERNEL : LT_LISTED_FUNCTION, 0);
}

lt_status lt_bitcode_list(struct lt_listing *listing, struct lt_bytes bytes) {
  struct reader reader;
  struct record record;
  enter(&reader, bytes, BLOCK_STRING_TABLE);
  if (!next_record(&reader, &record))
    return LT_MALFORMED("the bitcode has no string table that can be read");
  struct lt_bytes strings = record.blob;

  enter(&reader, bytes, BLOCK_MODULE);
  while (next_record(&reader, &record))
    if (record.values[CODE] == RECORD_VARIABLE || record.values[CODE] == RECORD_FUNCTION)
      LT_TRY(add_symbol(listing, record.values, strings));
  return reader.bits.failed ? LT_MALFORMED("the bitcode is corrupt: its module cannot be read")
                            : NULL;
}
