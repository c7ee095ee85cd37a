/* Implements for GPUs Fortran's list-directed output, STOP, and the run-time errors that flang's
 * code reports. */
#include <gpuintrin.h>

#include "device/fortran/fortran.h"

/* The state of one output statement. Its pieces are buffered, so that other threads' output does
 * not split the line. */
struct statement {
  size_t size;
  size_t start; /* the size of the mark for standard error, which stays at the front; or 0 */
  bool follows_text;
  _Alignas(8) char pieces[1000];
};

static void flush(struct statement *statement) {
  if (statement->size > statement->start)
    lt_print_pieces(statement->pieces, statement->size);
  statement->size = statement->start;
}

/* The piece must fit in an empty buffer. */
static bool append(struct statement *statement, const char *format, ...) {
  va_list values;
  va_start(values, format);
  size_t size = lt_encode_piece(NULL, 0, format, values);
  if (size > sizeof statement->pieces - statement->size)
    flush(statement);
  statement->size += lt_encode_piece(statement->pieces + statement->size, size, format, values);
  va_end(values);
  statement->follows_text = false;
  return true;
}

struct statement *_FortranAioBeginExternalListOutput(int unit, LT_FILE_LINE) {
  enum { STANDARD_ERROR = 0, STANDARD_OUTPUT = 6 };
  if (unit != STANDARD_OUTPUT && unit != STANDARD_ERROR)
    lt_fail("%s:%d: a GPU cannot write to unit %d", file, line, unit);
  struct statement *statement = lt_heap_alloc_or_abort(sizeof *statement);
  __builtin_memcpy(statement->pieces, LT_GPU_TO_STANDARD_ERROR, sizeof LT_GPU_TO_STANDARD_ERROR);
  statement->size = statement->start = unit == STANDARD_ERROR ? sizeof LT_GPU_TO_STANDARD_ERROR : 0;
  statement->follows_text = false;
  return statement;
}

int _FortranAioEndIoStatement(struct statement *statement) {
  append(statement, "\n");
  flush(statement);
  lt_heap_free(statement, sizeof *statement);
  return 0;
}

bool _FortranAioOutputInteger64(struct statement *to, int64_t n) { return append(to, " %ld", n); }
bool _FortranAioOutputInteger32(struct statement *to, int32_t n) { return append(to, " %d", n); }
bool _FortranAioOutputInteger16(struct statement *to, int16_t n) { return append(to, " %d", n); }
bool _FortranAioOutputInteger8(struct statement *to, int8_t n) { return append(to, " %d", n); }
bool _FortranAioOutputReal32(struct statement *to, float x) { return append(to, " %r", x); }
bool _FortranAioOutputReal64(struct statement *to, double x) { return append(to, " %R", x); }
bool _FortranAioOutputLogical(struct statement *to, bool is) {
  return append(to, is ? " T" : " F");
}

bool _FortranAioOutputComplex32(struct statement *to, float x, float y) {
  return append(to, " (%r,%r)", x, y);
}

bool _FortranAioOutputComplex64(struct statement *to, double x, double y) {
  return append(to, " (%R,%R)", x, y);
}

bool _FortranAioOutputAscii(struct statement *to, const char *text, size_t length) {
  enum { LONGEST_PART = 960 };
  size_t done = 0;
  do {
    append(to, done || to->follows_text ? "%.*s" : " %.*s",
           (int)LT_MIN(length - done, LONGEST_PART), text + done);
    done += LONGEST_PART;
  } while (done < length);
  return to->follows_text = true;
}

static bool add_element(struct statement *to, const struct lt_array *array, size_t index) {
  const void *element = lt_array_element(array, index);
  const float *singles = element;
  const double *doubles = element;
  switch (array->type) {
  case LT_INTEGER_1 ... LT_INTEGER_8:
    return _FortranAioOutputInteger64(to, lt_array_integer(array, index));
  case LT_LOGICAL_1:
  case LT_LOGICAL_2 ... LT_LOGICAL_8:
    return _FortranAioOutputLogical(to, lt_array_integer(array, index));
  case LT_REAL_4:
    return _FortranAioOutputReal32(to, *singles);
  case LT_REAL_8:
    return _FortranAioOutputReal64(to, *doubles);
  case LT_COMPLEX_4:
    return _FortranAioOutputComplex32(to, singles[0], singles[1]);
  case LT_COMPLEX_8:
    return _FortranAioOutputComplex64(to, doubles[0], doubles[1]);
  case LT_CHARACTER:
    return _FortranAioOutputAscii(to, element, array->element_size);
  default:
    lt_fail("a GPU cannot print values of this type (%d in ISO_Fortran_binding.h)", array->type);
  }
}

bool _FortranAioOutputDescriptor(struct statement *to, const struct lt_array *array) {
  for (size_t i = 0, count = lt_array_count(array); i < count; i++)
    add_element(to, array, i);
  return true;
}

void _FortranAStopStatement(int code, bool is_error, bool is_quiet) {
  lt_abort(LT_GPU_STOPPED, code,
           is_quiet ? ""
           : code   ? "Fortran %sSTOP: code %d\n"
                    : "Fortran %sSTOP\n",
           is_error ? "ERROR " : "", code);
}

void _FortranAStopStatementText(const char *text, size_t length, bool is_error, bool is_quiet) {
  lt_abort(LT_GPU_STOPPED, is_error, is_quiet ? "" : "Fortran %sSTOP: %.*s\n",
           is_error ? "ERROR " : "", (int)LT_MIN(length, 1900), text);
}

void _FortranAReportFatalUserError(const char *message, LT_FILE_LINE) {
  lt_fail("%.500s:%d: %.1000s", file, line, message);
}
