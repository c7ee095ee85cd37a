/* A printf for the host that takes its format and values from a kernel's buffer. */
#include "omp/program/format.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "device/protocol.h"

struct reader {
  const char *at, *end;
};

static const char *take(struct reader *reader, size_t size) {
  size = lt_align_up(size, sizeof(uint64_t));
  if (size > (size_t)(reader->end - reader->at))
    return NULL;
  reader->at += size;
  return reader->at - size;
}

static const char *take_string(struct reader *reader) {
  return take(reader, strnlen(reader->at, (size_t)(reader->end - reader->at)) + 1);
}

static bool take_number(struct reader *reader, void *out) {
  const char *bytes = take(reader, sizeof(uint64_t));
  return bytes && memcpy(out, bytes, sizeof(uint64_t));
}

/* As flang does on the host: the fewest digits that read back the same. */
static void print_fortran_real(FILE *to, double value, bool is_single) {
  if (!isfinite(value)) {
    fputs(isnan(value) ? "NaN" : value < 0 ? "-Inf" : "Inf", to);
    return;
  }
  char text[32], digits[32] = "";
  double size = fabs(value);
  for (int more = 0; more < 17; more++) {
    snprintf(text, sizeof text, "%.*e", more, size);
    if ((is_single ? strtof(text, NULL) : strtod(text, NULL)) == size)
      break;
  }
  int count = 0;
  const char *at = text;
  for (; *at != 'e'; at++)
    if (*at >= '0' && *at <= '9')
      digits[count++] = *at;
  int before_point = (int)strtol(at + 1, NULL, 10) + 1;
  fputs(signbit(value) ? "-" : "", to);
  if (before_point < 0 || before_point > (is_single ? 6 : 15)) {
    fprintf(to, "%c.%.*sE%+03d", digits[0], count - 1, digits + 1, before_point - 1);
    return;
  }
  while (count < before_point)
    digits[count++] = '0';
  fprintf(to, "%.*s.%.*s", before_point, digits, count - before_point, digits + before_point);
}

enum { LONGEST_CONVERSION = 24, ROOM = 3 * LONGEST_CONVERSION };

/* Copies a conversion's flags, width and precision, with each `*` replaced by its value. Returns
 * the end of the copy, or null if a value is missing. */
static char *copy_options(const char *at, const struct lt_gpu_conversion *conversion,
                          struct reader *reader, char *to) {
  for (; at < conversion->modifier; at++) {
    int64_t star;
    bool is_precision = at[0] == '.' && at[1] == '*';
    at += is_precision;
    if (*at != '*')
      *to++ = *at;
    else if (!take_number(reader, &star))
      return NULL;
    else if (!is_precision || (int)star >= 0) /* a negative precision is none */
      to += sprintf(to, is_precision ? ".%d" : "%d", (int)star);
  }
  return to;
}

/* Whether a width or precision is so large that printf would run out of memory, as it allocates
 * several bytes for each digit. A string's precision is only an upper limit, and may
 * be anything. */
static bool asks_too_much(const char *format, char letter) {
  enum { LONGEST_FIELD = 1 << 20 };
  for (char *end; (format = strpbrk(format, "123456789.")); format = end) {
    bool is_precision = *format == '.';
    if (strtoll(format + is_precision, &end, 10) > LONGEST_FIELD &&
        !(is_precision && letter == 's'))
      return true;
  }
  return false;
}

static bool print_conversion(FILE *to, const char *at, const struct lt_gpu_conversion *conversion,
                             struct reader *reader) {
  char format[ROOM], letter = conversion->letter;
  if (conversion->end - at > LONGEST_CONVERSION || conversion->stars > 2)
    return false;
  char *end = copy_options(at, conversion, reader, format);
  if (!end)
    return false;
  union {
    long long integer;
    double real;
    void *pointer;
  } value;
  sprintf(end, "%c", letter);
  if (asks_too_much(format, letter))
    return false;
  if (letter == 's') {
    const char *text = take_string(reader);
    return text && (fprintf(to, format, text), true);
  }
  if (!lt_gpu_is_among(letter, LT_GPU_REAL_LETTERS LT_GPU_INTEGER_LETTERS)) {
    fprintf(to, "%.*s", letter == '%' ? 1 : (int)(conversion->end - at), at);
    return true;
  }
  if (!take_number(reader, &value))
    return false;
  if (letter == LT_GPU_REAL_4 || letter == LT_GPU_REAL_8) {
    print_fortran_real(to, value.real, letter == LT_GPU_REAL_4);
  } else if (lt_gpu_is_among(letter, LT_GPU_REAL_LETTERS)) {
    fprintf(to, format, value.real);
  } else if (letter == 'p') {
    fprintf(to, format, value.pointer);
  } else if (letter == 'c') {
    fprintf(to, format, (int)value.integer);
  } else if (letter != 'n' && conversion->is_wide) {
    sprintf(end, "ll%c", letter);
    fprintf(to, format, value.integer);
  } else if (letter != 'n') {
    sprintf(end, "%.*s", (int)(conversion->end - conversion->modifier), conversion->modifier);
    fprintf(to, format, (int)value.integer);
  }
  return true;
}

bool lt_omp_format_pieces(FILE *to, const char *pieces, size_t size) {
  for (struct reader reader = {pieces, pieces + size}; reader.at < reader.end;) {
    const char *at = take_string(&reader);
    if (!at)
      return false;
    for (const char *sign; (sign = strchr(at, '%'));) {
      fwrite(at, 1, (size_t)(sign - at), to);
      struct lt_gpu_conversion conversion = lt_gpu_read_conversion(sign);
      if (!print_conversion(to, sign, &conversion, &reader))
        return false;
      at = conversion.end;
    }
    fputs(at, to);
  }
  return true;
}
