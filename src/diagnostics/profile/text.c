/* Formats the profile as tables of text, with advice on each kind of waste. */
#include "diagnostics/profile/report.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum { MAX_BRIEF_ROWS = 12, MAX_PLACE_WIDTH = 40 };

struct quantity {
  char text[24];
};

/* Formats the amount to three significant digits. Each unit is 1000 times the one before. */
static struct quantity scaled(uint64_t amount, const char *const units[4]) {
  struct quantity quantity;
  double value = (double)amount;
  size_t unit = 0;
  for (; value >= 999.5 && unit < 3; unit++)
    value /= 1000;
  int decimals = !unit || value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2;
  snprintf(quantity.text, sizeof quantity.text, "%.*f %s", decimals, value, units[unit]);
  return quantity;
}

static struct quantity duration(uint64_t nanoseconds) {
  return scaled(nanoseconds, (const char *const[]){"ns", "us", "ms", "s"});
}

static struct quantity size(uint64_t bytes) {
  return scaled(bytes, (const char *const[]){"B", "kB", "MB", "GB"});
}

static int place_width(const struct lt_profile_table *rows, size_t shown) {
  size_t width = strlen("where");
  for (size_t i = 0; i < shown; i++)
    width = lt_max(width, strlen(lt_place_text(rows->rows[i].key->place, false).text));
  return (int)lt_min(width, MAX_PLACE_WIDTH);
}

static void add_key_columns(struct lt_text *out, const struct lt_counter_key *key, int width) {
  struct lt_place_text place = lt_place_text(key->place, false);
  lt_text_add(out, "  %-7s  %-*s  %s\n", key->device->label, width, *place.text ? place.text : "-",
              key->name);
}

static void add_kernels(struct lt_text *out, const struct lt_profile_table *rows) {
  int width = place_width(rows, rows->count);
  lt_text_add(out, "\nKernels\n  %8s  %8s  %5s  %8s  %-7s  %-*s  %s\n", "time", "launches", "share",
              "each", "device", width, "where", "name");
  for (const struct lt_profile_row *row = rows->rows; row < rows->rows + rows->count; row++) {
    const struct lt_totals *totals = &row->totals;
    lt_text_add(out, "  %8s  %8" PRIu64 "  %4.0f%%  %8s", duration(totals->time).text,
                totals->count, 100 * (double)totals->time / (double)lt_max(rows->sum.time, 1),
                totals->timed ? duration(totals->time / totals->timed).text : "-");
    add_key_columns(out, row->key, width);
  }
  if (rows->sum.timed < rows->sum.count)
    lt_text_add(out, "  Launches that failed or never finished have no time: %" PRIu64 ".\n",
                rows->sum.count - rows->sum.timed);
}

static const char *waste_name(uintptr_t kind) {
  return kind == LT_COUNTER_TO_DEVICE     ? "same bytes sent again"
         : kind == LT_COUNTER_FROM_DEVICE ? "came back unchanged"
                                          : "mapped anew in a loop";
}

/* What differs between the table of transfers and the table of waste. */
struct headings {
  const char *title, *count_heading, *kind_heading;
  const char *(*kind_of)(uintptr_t kind);
};

static void add_data_table(struct lt_text *out, struct headings headings,
                           const struct lt_profile_table *rows, bool is_brief) {
  size_t shown = is_brief && rows->count > MAX_BRIEF_ROWS + 1 ? MAX_BRIEF_ROWS : rows->count;
  int width = place_width(rows, shown), kind_width = (int)strlen(headings.kind_heading);
  for (size_t i = 0; i < shown; i++)
    kind_width = (int)lt_max((size_t)kind_width, strlen(headings.kind_of(rows->rows[i].key->kind)));
  lt_text_add(out, "\n%s\n  %8s  %8s  %8s  %-*s  %-7s  %-*s  %s\n", headings.title, "bytes",
              headings.count_heading, "time", kind_width, headings.kind_heading, "device", width,
              "where", "variable");
  uint64_t rest = rows->sum.bytes;
  for (const struct lt_profile_row *row = rows->rows; row < rows->rows + shown; row++) {
    lt_text_add(out, "  %8s  %8" PRIu64 "  %8s  %-*s", size(row->totals.bytes).text,
                row->totals.count, duration(row->totals.time).text, kind_width,
                headings.kind_of(row->key->kind));
    add_key_columns(out, row->key, width);
    rest -= row->totals.bytes;
  }
  if (shown < rows->count)
    lt_text_add(out, "  %8s in %zu more rows, which --profile=FILE lists\n", size(rest).text,
                rows->count - shown);
}

static void add_advice(struct lt_text *out, const struct lt_profile_table *waste) {
  static const char *const advice[] = {
      [LT_COUNTER_TO_DEVICE] = "Sent again: keep it on the device, and copy it only when the host "
                               "has changed it.",
      [LT_COUNTER_FROM_DEVICE] = "Unchanged: if kernels only read it, map it `to`, or leave out "
                                 "the copy back.",
      [LT_COUNTER_MAPPING] = "Mapped anew: put `target data` round the loop. The time includes its "
                             "copies."};
  for (size_t kind = 0; kind < LT_COUNT(advice); kind++) {
    bool applies = false;
    for (size_t i = 0; i < waste->count; i++)
      applies |= waste->rows[i].key->kind == kind;
    if (applies)
      lt_text_add(out, "  %s\n", advice[kind]);
  }
}

void lt_profile_text(const struct lt_profile *profile, bool is_brief, struct lt_text *out) {
  const struct lt_profile_table *kernels = &profile->kernels, *transfers = &profile->transfers;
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
    add_data_table(out, (struct headings){"Transfers", "copies", "direction", lt_counter_kind_name},
                   transfers, is_brief);
  if (profile->waste.count)
    add_data_table(out, (struct headings){"Waste", "times", "kind", waste_name}, &profile->waste,
                   is_brief);
  add_advice(out, &profile->waste);
  if (lt_lacks_debug_information)
    lt_text_add(out, "\nBuild with -g to see source lines and variable names here.\n");
}
