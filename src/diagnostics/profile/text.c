/* The profile for people. */
#include "diagnostics/profile/report.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "diagnostics/trace/span.h"

enum { MOST_BRIEF_ROWS = 12, WIDEST_PLACE = 40 };

struct figure {
  char text[24];
};

/* To three digits, in steps of 1000. */
static struct figure scaled(uint64_t amount, const char *const units[4]) {
  struct figure figure;
  double value = (double)amount;
  size_t unit = 0;
  for (; value >= 999.5 && unit < 3; unit++)
    value /= 1000;
  int decimals = !unit || value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2;
  snprintf(figure.text, sizeof figure.text, "%.*f %s", decimals, value, units[unit]);
  return figure;
}

static struct figure duration(uint64_t nanoseconds) {
  return scaled(nanoseconds, (const char *const[]){"ns", "us", "ms", "s"});
}

static struct figure size(uint64_t bytes) {
  return scaled(bytes, (const char *const[]){"B", "kB", "MB", "GB"});
}

static int place_width(const struct lt_rows *rows, size_t shown) {
  size_t width = strlen("where");
  for (size_t i = 0; i < shown; i++)
    width = lt_max(width, strlen(lt_place_text(rows->rows[i].subject->place, false).text));
  return (int)lt_min(width, WIDEST_PLACE);
}

static void add_subject(struct lt_text *out, const struct lt_subject *subject, int width) {
  struct lt_place_text place = lt_place_text(subject->place, false);
  lt_text_add(out, "  %-7s  %-*s  %s\n", subject->device->label, width,
              *place.text ? place.text : "-", subject->name);
}

static void add_kernels(struct lt_text *out, const struct lt_rows *rows) {
  int width = place_width(rows, rows->count);
  lt_text_add(out, "\nKernels\n  %8s  %8s  %5s  %8s  %-7s  %-*s  %s\n", "time", "launches", "share",
              "each", "device", width, "where", "name");
  for (const struct lt_row *row = rows->rows; row < rows->rows + rows->count; row++) {
    const struct lt_totals *totals = &row->totals;
    lt_text_add(out, "  %8s  %8" PRIu64 "  %4.0f%%  %8s", duration(totals->time).text,
                totals->count, 100 * (double)totals->time / (double)lt_max(rows->sum.time, 1),
                totals->timed ? duration(totals->time / totals->timed).text : "-");
    add_subject(out, row->subject, width);
  }
  if (rows->sum.timed < rows->sum.count)
    lt_text_add(out, "  Launches that failed or never finished have no time: %" PRIu64 ".\n",
                rows->sum.count - rows->sum.timed);
}

static const char *waste_name(uintptr_t topic) {
  return topic == LT_TOPIC_TO_DEVICE     ? "same bytes sent again"
         : topic == LT_TOPIC_FROM_DEVICE ? "came back unchanged"
                                         : "mapped anew in a loop";
}

struct table {
  const char *title, *count_heading, *kind_heading;
  const char *(*kind_of)(uintptr_t topic);
};

static void add_data(struct lt_text *out, struct table table, const struct lt_rows *rows,
                     bool is_brief) {
  size_t shown = is_brief && rows->count > MOST_BRIEF_ROWS + 1 ? MOST_BRIEF_ROWS : rows->count;
  int width = place_width(rows, shown), kind_width = (int)strlen(table.kind_heading);
  for (size_t i = 0; i < shown; i++)
    kind_width =
        (int)lt_max((size_t)kind_width, strlen(table.kind_of(rows->rows[i].subject->topic)));
  lt_text_add(out, "\n%s\n  %8s  %8s  %8s  %-*s  %-7s  %-*s  %s\n", table.title, "bytes",
              table.count_heading, "time", kind_width, table.kind_heading, "device", width, "where",
              "variable");
  uint64_t rest = rows->sum.bytes;
  for (const struct lt_row *row = rows->rows; row < rows->rows + shown; row++) {
    lt_text_add(out, "  %8s  %8" PRIu64 "  %8s  %-*s", size(row->totals.bytes).text,
                row->totals.count, duration(row->totals.time).text, kind_width,
                table.kind_of(row->subject->topic));
    add_subject(out, row->subject, width);
    rest -= row->totals.bytes;
  }
  if (shown < rows->count)
    lt_text_add(out, "  %8s in %zu more rows, which --profile=FILE lists\n", size(rest).text,
                rows->count - shown);
}

static void add_advice(struct lt_text *out, const struct lt_rows *waste) {
  static const char *const advice[] = {
      [LT_TOPIC_TO_DEVICE] = "Sent again: keep it on the device, and copy it only when the host "
                             "has changed it.",
      [LT_TOPIC_FROM_DEVICE] = "Unchanged: if kernels only read it, map it `to`, or leave out "
                               "the copy back.",
      [LT_TOPIC_MAPPING] = "Mapped anew: put `target data` round the loop. The time includes its "
                           "copies."};
  for (size_t topic = 0; topic < LT_COUNT(advice); topic++) {
    bool applies = false;
    for (size_t i = 0; i < waste->count; i++)
      applies |= waste->rows[i].subject->topic == topic;
    if (applies)
      lt_text_add(out, "  %s\n", advice[topic]);
  }
}

void lt_profile_text(const struct lt_profile *profile, bool is_brief, struct lt_text *out) {
  const struct lt_rows *kernels = &profile->kernels, *transfers = &profile->transfers;
  lt_text_add(out, "profile of %s: ", lt_process_name());
  if (!profile->is_complete) {
    lt_text_add(out, "it is still running, or has crashed or been killed\n");
    return;
  }
  if (!kernels->count && !transfers->count) {
    lt_text_add(out, "nothing ran on a device; `lighter inspect` tells what could\n");
    return;
  }
  lt_text_add(out, "%s in kernels and %s in transfers, over %s\n", duration(kernels->sum.time).text,
              duration(transfers->sum.time).text, duration(profile->elapsed).text);
  if (kernels->count)
    add_kernels(out, kernels);
  if (transfers->count)
    add_data(out, (struct table){"Transfers", "copies", "direction", lt_topic_name}, transfers,
             is_brief);
  if (profile->waste.count)
    add_data(out, (struct table){"Waste", "times", "kind", waste_name}, &profile->waste, is_brief);
  add_advice(out, &profile->waste);
  if (lt_lacks_debug_information)
    lt_text_add(out, "\nBuild with -g to see source lines and variable names here.\n");
}
