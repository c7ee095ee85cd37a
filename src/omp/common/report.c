#include "omp/common/report.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/log.h"
#include "core/diagnostics.h"
#include "omp/libomp/exit.h"
#include "omp/program/library.h"
#include "mapping/table.h"

struct omp_field lt_omp_field(const char *record, int index) {
  for (int i = 0; record && i <= index; i++) {
    record = strchr(record, ';');
    if (record)
      record++;
  }
  if (!record || !strncmp(record, "unknown;", 8))
    return (struct omp_field){0, ""};
  return (struct omp_field){(int)strcspn(record, ";"), record};
}

struct omp_field lt_omp_file(const char *place) {
  struct omp_field first = lt_omp_field(place, 0);
  return strncmp(first.text, "FIRModule;", strlen("FIRModule;")) ? first : lt_omp_field(place, 1);
}

/* flang puts the file's absolute path first. */
struct omp_field lt_omp_expression(const char *name) {
  struct omp_field first = lt_omp_field(name, 0);
  return *first.text == '/' ? lt_omp_field(name, 1) : first;
}

struct omp_label lt_omp_place(const struct tgt_ident *where) {
  enum { LONGEST_PATH = 160 };
  struct omp_label label = {""};
  const char *source = where ? where->source : NULL;
  struct omp_field file = lt_omp_file(source), line = lt_omp_field(source, 2);
  int cut = file.length > LONGEST_PATH ? file.length - LONGEST_PATH : 0;
  if (file.length)
    snprintf(label.text, sizeof label.text, "%s%.*s:%.*s", cut ? "..." : "", file.length - cut,
             file.text + cut, line.length, line.text);
  return label;
}

struct omp_label lt_omp_data_label(const char *name, uintptr_t begin, size_t size) {
  enum { LONGEST_NAME = 100 };
  struct omp_label label;
  struct omp_field expression = lt_omp_expression(name);
  int length = expression.length < LONGEST_NAME ? expression.length : LONGEST_NAME;
  snprintf(label.text, sizeof label.text, "%s%.*s%s%zu bytes at 0x%" PRIxPTR " to 0x%" PRIxPTR "%s",
           length ? "'" : "", length, expression.text, length ? "' (" : "the ", size, begin,
           begin + size, length ? ")" : "");
  return label;
}

struct omp_label lt_omp_mapping_label(const struct omp_mapping *mapping) {
  struct omp_label place = lt_omp_place(mapping->where);
  struct omp_label label = lt_omp_data_label(mapping->name, mapping->host.begin,
                                             mapping->host.end - mapping->host.begin);
  size_t used = strlen(label.text), room = sizeof label.text - used;
  if (mapping->entry)
    snprintf(label.text + used, room, " of the declare-target '%.160s'", mapping->entry->name);
  else if (mapping->is_permanent)
    snprintf(label.text + used, room, " from omp_target_associate_ptr");
  else if (*place.text)
    snprintf(label.text + used, room, " mapped at %.180s", place.text);
  return label;
}

void lt_omp_stop(const struct tgt_ident *where, const char *format, ...) {
  lt_omp_ending_give_way();
  /* Other threads are likely to fail for the same reason. */
  static atomic_int stopping_process;
  if (atomic_exchange(&stopping_process, getpid()) == getpid())
    for (;;)
      pause();

  struct lt_message message;
  va_list args;
  va_start(args, format);
  const char *text = lt_message_format(&message, format, args);
  va_end(args);
  struct omp_label place = lt_omp_place(where);
  fflush(NULL);
  lt_log(LT_LOG_ERROR, "%s%s%s%s", place.text, *place.text ? ": " : "", text,
         where && !*place.text ? "\n  Build with -g to see source lines and variable names here."
                               : "");
  if (lt_diagnostics_are_on())
    lt_diagnostics->stopping();
  _exit(EXIT_FAILURE);
}

void lt_omp_warn(const struct tgt_ident *where, const char *format, ...) {
  struct lt_message message;
  va_list args;
  va_start(args, format);
  const char *text = lt_message_format(&message, format, args);
  va_end(args);
  struct omp_label place = lt_omp_place(where);
  lt_log(LT_LOG_WARN, "%s%s%s", place.text, *place.text ? ": " : "", text);
  free(message.whole);
}

int lt_omp_outcome(const char *routine, lt_status error) {
  if (error)
    lt_log(LT_LOG_ERROR, "%s: %s", routine, error->text);
  return error ? -1 : 0;
}
