/* Formats a finished call, with its arguments and its result, as one line for OFFLOAD_TRACE. */
#include "ol/trace.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "base/settings.h"
#include "base/text.h"

atomic_bool lt_ol_trace_may_be_on = true;

static void add_address(struct lt_text *line, uintptr_t address) {
  lt_text_add(line, address ? "0x%" PRIxPTR : "NULL", address);
}

static void add_enumerator(struct lt_text *line, const struct lt_ol_enumeration *enumeration,
                           size_t value) {
  if (value < enumeration->count)
    lt_text_add(line, "%s%s", enumeration->prefix, enumeration->names[value]);
  else
    lt_text_add(line, "%zu", value);
}

static void add_shape(struct lt_text *line, const ol_kernel_launch_size_args_t *shape) {
  ol_dimensions_t groups = shape->NumGroups, items = shape->GroupSize;
  lt_text_add(line, "{%zu, {%u, %u, %u}, {%u, %u, %u}, %zu}", shape->Dimensions, groups.x, groups.y,
              groups.z, items.x, items.y, items.z, shape->DynSharedMemory);
}

static void add_output(struct lt_text *line, enum lt_ol_format format, const void *output) {
  lt_text_add(line, "&");
  if (format == LT_OL_BOOL_OUT) {
    lt_text_add(line, *(const bool *)output ? "true" : "false");
    return;
  }
  int64_t value;
  memcpy(&value, output, sizeof value);
  if (format == LT_OL_NUMBER_OUT)
    lt_text_add(line, "%" PRId64, value);
  else
    add_address(line, (uintptr_t)value);
}

static void add_value(struct lt_text *line, const struct lt_ol_argument *argument,
                      lt_status outcome) {
  const void *pointer = (const void *)argument->value;
  /* A call outside a session reads none of its arguments, so they could be anything. */
  bool can_read = pointer && !(outcome && outcome->code == LT_ERR_UNINITIALIZED);
  void *device = NULL;
  if (argument->enumeration)
    add_enumerator(line, argument->enumeration, argument->value);
  else if (argument->kind == LT_OL_DEVICE && lt_ol_handle_find(argument->kind, pointer, &device))
    lt_text_add(line, "%s", device ? ((struct lt_device *)device)->label : "host");
  else if (argument->format == LT_OL_NUMBER)
    lt_text_add(line, "%" PRIuPTR, argument->value);
  else if (argument->format == LT_OL_STRING && can_read)
    lt_text_add(line, "\"%s\"", (const char *)pointer);
  else if (argument->format == LT_OL_SHAPE && can_read)
    add_shape(line, pointer);
  else if (argument->format >= LT_OL_ADDRESS_OUT && can_read && !outcome)
    add_output(line, argument->format, pointer);
  else
    add_address(line, argument->value);
}

static const char *or_unknown(const char *text) { return text ? text : "?"; }

/* One write keeps the lines of different threads and processes apart. */
static void write_line(struct lt_text *line) {
  for (size_t i = 0; i < line->length; i++)
    if (line->data[i] == '\n') /* as in a compiler's log */
      line->data[i] = ' ';
  lt_text_add(line, "\n");
  while (write(STDERR_FILENO, lt_text_get(line), line->length) < 0 && errno == EINTR) {
  }
}

void lt_ol_trace(const char *function, const struct lt_ol_argument *arguments, size_t count,
                 lt_status outcome, const ol_code_location_t *location) {
  lt_log_default_to_stderr(); /* reading the settings may warn, and olInit may not have run */
  if (!lt_settings()->offload_trace) {
    atomic_store(&lt_ol_trace_may_be_on, false);
    return;
  }
  struct lt_text line = {0};
  lt_text_add(&line, "---> %s(", function);
  for (size_t i = 0; i < count; i++) {
    lt_text_add(&line, "%s%s=", i ? ", " : "", arguments[i].name);
    add_value(&line, &arguments[i], outcome);
  }
  lt_text_add(&line, ") -> ");
  if (outcome) {
    add_enumerator(&line, &lt_ol_errc_t, outcome->code);
    lt_text_add(&line, " (%s)", outcome->text);
  } else {
    lt_text_add(&line, "OL_SUCCESS");
  }
  if (location)
    lt_text_add(&line, " in %s at %s:%u:%u", or_unknown(location->FunctionName),
                or_unknown(location->SourceFile), location->LineNumber, location->ColumnNumber);
  write_line(&line);
  lt_text_free(&line);
}
