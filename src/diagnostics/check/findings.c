/* Prints the check's findings and its summary. Each finding has a counter in the statistics, which
 * is how a repeat is recognised, and how a forked child starts afresh. */
#include "diagnostics/check/findings.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "diagnostics/common/output.h"
#include "diagnostics/common/statistics.h"

/* The check's counter kinds are KERNELS_CHECKED and then, for each kind of finding, a group of
 * COUNTERS_PER_KIND: one for each severity, and one for lt_finding_search_is_due. */
enum { SEARCHES = LT_SEVERITIES, COUNTERS_PER_KIND, KERNELS_CHECKED = LT_COUNTER_CHECK };

#define DEFINITION(kind, name, severity, advice) {name, LT_SEVERITY_##severity, advice},
static const struct {
  const char *name;
  enum lt_severity severity;
  const char *advice;
} definitions[] = {LT_FINDINGS(DEFINITION)};

static const char *const severities[] = {"error", "warning", "note"};

/* Increments the counter at `index` in the kind's group, and returns its new count. */
static uint64_t count(enum lt_finding_kind kind, unsigned index, struct lt_variable variable) {
  uintptr_t counter_kind = KERNELS_CHECKED + 1 + kind * COUNTERS_PER_KIND + index;
  return lt_counter_increment(
      lt_counter_get((struct lt_counter_key){counter_kind, variable.place, variable.name, NULL}),
      0);
}

void lt_finding_report(enum lt_finding_kind kind, enum lt_certainty certainty,
                       struct lt_variable variable, const char *format, ...) {
  enum lt_severity severity = definitions[kind].severity;
  if (certainty == LT_POSSIBLE && severity == LT_SEVERITY_ERROR)
    severity = LT_SEVERITY_WARNING;
  if (count(kind, severity, variable) > 1)
    return;
  char text[1024];
  va_list args;
  va_start(args, format);
  vsnprintf(text, sizeof text, format, args);
  va_end(args);
  struct lt_place_text place = lt_place_text(variable.place, true);
  const char *quote = strncmp(variable.name, "the ", 4) ? "'" : "";
  const char *advice = definitions[kind].advice;
  fprintf(stderr, "lighter: %s: %s%s%s%s%s %s [%s]\n%s%s%s", severities[severity], place.text,
          *place.text ? ": " : "", quote, variable.name, quote, text, definitions[kind].name,
          advice ? "  " : "", advice ? advice : "", advice ? "\n" : "");
}

bool lt_finding_search_is_due(enum lt_finding_kind kind, struct lt_variable variable,
                              uint64_t initial_runs) {
  uint64_t number = count(kind, SEARCHES, variable);
  return number <= initial_runs || !(number & (number - 1));
}

void lt_findings_count_kernel(void) {
  static const struct lt_place no_place;
  lt_counter_increment(
      lt_counter_get((struct lt_counter_key){KERNELS_CHECKED, &no_place, "", NULL}), 0);
}

static const char *plural(uint64_t count) { return count == 1 ? "" : "s"; }

uint64_t lt_findings_finish(bool is_forked, bool was_stopped) {
  uint64_t found[COUNTERS_PER_KIND] = {0}, kernels = 0;
  lt_statistics_lock();
  for (const struct lt_counter *counter = lt_counter_first(); counter; counter = counter->next)
    if (counter->key.kind == KERNELS_CHECKED)
      kernels = counter->totals.count;
    else if (counter->key.kind > KERNELS_CHECKED && counter->totals.count)
      found[(counter->key.kind - KERNELS_CHECKED - 1) % COUNTERS_PER_KIND]++;
  lt_statistics_unlock();
  bool any = found[LT_SEVERITY_ERROR] || found[LT_SEVERITY_WARNING] || found[LT_SEVERITY_NOTE];
  if (is_forked && !any && !kernels)
    return 0;

  struct lt_text text = {0};
  lt_text_add(&text, "lighter: checked %" PRIu64 " kernel launch%s of %s: ", kernels,
              kernels == 1 ? "" : "es", lt_process_name());
  for (size_t i = 0, listed = 0; i < LT_SEVERITIES; i++)
    if (found[i])
      lt_text_add(&text, "%s%" PRIu64 " %s%s", listed++ ? ", " : "", found[i], severities[i],
                  plural(found[i]));
  if (!any)
    lt_text_add(&text, was_stopped ? "it was stopped by the error above" : "no mistakes found");
  fprintf(stderr, "%s\n%s", lt_text_get(&text),
          any && lt_lacks_debug_information
              ? "  Build with -g to see source lines and variable names here.\n"
              : "");
  lt_text_free(&text);
  return found[LT_SEVERITY_ERROR];
}
