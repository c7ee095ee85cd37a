/* Walks the members of a static archive, as GNU's and LLVM's ar write it on Linux. */
#include "image/contents/internal.h"

#include <limits.h>

/* A member's header is text, in fields that are padded with spaces. */
enum { NAME_LENGTH = 16, SIZE_AT = 48, SIZE_DIGITS = 10, MARK_AT = 58, HEADER_END = 60 };

static bool read_decimal(struct lt_bytes field, size_t *out) {
  size_t digits = 0;
  for (*out = 0; digits < field.size && field.data[digits] - (unsigned)'0' < 10; digits++)
    *out = *out * 10 + (field.data[digits] - '0');
  return digits > 0;
}

/* A name ends in a slash. "/N" stands for the long one at byte N of the member "//". */
static struct lt_bytes read_name(struct lt_bytes field, struct lt_bytes long_names) {
  size_t at, length = 0;
  bool is_long = field.data[0] == '/' && read_decimal(lt_bytes_from(field, 1), &at);
  if (is_long && at < long_names.size)
    field = lt_bytes_from(long_names, at);
  while (length < lt_min(field.size, NAME_MAX) && field.data[length] != (is_long ? '\n' : '/'))
    length++;
  field.size = length;
  field.size -= lt_bytes_end_with(field, "/");
  return field;
}

lt_status lt_archive_read(struct lt_file_reader *reader, struct lt_bytes bytes,
                          lt_status (*visit)(struct lt_file_reader *, struct lt_bytes)) {
  struct lt_bytes long_names = {0};
  for (size_t at = strlen(LT_MAGIC_ARCHIVE), size; at < bytes.size; at += lt_align_up(size, 2)) {
    LT_TRY(lt_bytes_require(bytes, at, HEADER_END, "archive", "member's header"));
    struct lt_bytes header = lt_bytes_slice(bytes, at, HEADER_END);
    if (!lt_bytes_equal(lt_bytes_from(header, MARK_AT), "`\n") ||
        !read_decimal(lt_bytes_slice(header, SIZE_AT, SIZE_DIGITS), &size))
      return LT_MALFORMED("the archive is corrupt: no member starts at byte %zu", at);
    at += HEADER_END;
    reader->member = read_name(lt_bytes_slice(header, 0, NAME_LENGTH), long_names);
    if (reader->member.size && lt_bytes_start_with(bytes, LT_MAGIC_THIN_ARCHIVE))
      size = 0;
    LT_TRY(lt_bytes_require(bytes, at, size, "archive", "member"));
    struct lt_bytes member = lt_bytes_slice(bytes, at, size);
    if (lt_bytes_start_with(header, "// "))
      long_names = member;
    else if (reader->member.size)
      LT_TRY(visit(reader, member));
  }
  return NULL;
}
