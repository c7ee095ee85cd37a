/* Sorts the counters into the profile's three tables, and sends the result to a file or to standard
 * error. */
#include "diagnostics/profile/report.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/settings.h"

/* A range that is mapped twice need not be in a loop, so one repeat is not reported. */
enum { MIN_REMAPPINGS = 2 };

static struct lt_output output = {.variable = "LIGHTER_PROFILE"};
static unsigned generation; /* the lt_fork_generation that opened the output */
static uint64_t started;

static int descending(uint64_t a, uint64_t b) { return (a < b) - (a > b); }

static int by_place(const struct lt_counter_key *a, const struct lt_counter_key *b) {
  int order = descending(b->place->line, a->place->line);
  order = order ? order : strcmp(a->name, b->name);
  return order ? order : descending(b->kind, a->kind);
}

static int by_time(const void *left, const void *right) {
  const struct lt_profile_row *a = left, *b = right;
  int order = descending(a->totals.time, b->totals.time);
  return order ? order : by_place(a->key, b->key);
}

static int by_bytes(const void *left, const void *right) {
  const struct lt_profile_row *a = left, *b = right;
  int order = descending(a->totals.bytes, b->totals.bytes);
  return order ? order : by_place(a->key, b->key);
}

static void add_row(struct lt_profile_table *rows, const struct lt_counter *counter,
                    struct lt_totals totals) {
  /* NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): there is room for every counter */
  rows->rows[rows->count++] = (struct lt_profile_row){&counter->key, totals};
  rows->sum.count += totals.count;
  rows->sum.timed += totals.timed;
  rows->sum.bytes += totals.bytes;
  rows->sum.time += totals.time;
}

static uint64_t time_of(struct lt_counter_key key, enum lt_counter_kind kind) {
  key.kind = kind;
  const struct lt_counter *counter = lt_counter_find(key);
  return counter ? counter->totals.time : 0;
}

/* Adds a row for the counter's redundant operations, if it has any. Their time is their share by
 * bytes, and a mapping's time includes that of its copies. */
static void add_waste(struct lt_profile_table *rows, const struct lt_counter *counter) {
  const struct lt_totals *all = &counter->totals;
  bool is_mapping = counter->key.kind == LT_COUNTER_MAPPING;
  if (all->redundant < (is_mapping ? MIN_REMAPPINGS : 1) || !all->bytes)
    return;
  uint64_t time = all->time;
  if (is_mapping)
    time +=
        time_of(counter->key, LT_COUNTER_TO_DEVICE) + time_of(counter->key, LT_COUNTER_FROM_DEVICE);
  double share = (double)all->redundant_bytes / (double)all->bytes;
  add_row(rows, counter,
          (struct lt_totals){.count = all->redundant,
                             .bytes = all->redundant_bytes,
                             .time = (uint64_t)((double)time * share)});
}

/* Returns false if memory has run out. Otherwise the caller frees `kernels.rows`, which is one
 * allocation for all three tables. */
static bool build_tables(struct lt_profile *profile) {
  size_t capacity = 1;
  for (const struct lt_counter *counter = lt_counter_first(); counter; counter = counter->next)
    capacity++;
  struct lt_profile_row *rows = calloc(3 * capacity, sizeof *rows);
  if (!rows)
    return false;
  *profile =
      (struct lt_profile){true, lt_clock_now() - started, .kernels.rows = rows,
                          .transfers.rows = rows + capacity, .waste.rows = rows + 2 * capacity};
  for (const struct lt_counter *counter = lt_counter_first(); counter; counter = counter->next) {
    uintptr_t kind = counter->key.kind;
    if (!counter->totals.count || kind >= LT_COUNTER_CHECK)
      continue;
    if (kind != LT_COUNTER_MAPPING)
      add_row(kind == LT_COUNTER_KERNEL ? &profile->kernels : &profile->transfers, counter,
              counter->totals);
    add_waste(&profile->waste, counter);
  }
  qsort(profile->kernels.rows, profile->kernels.count, sizeof *rows, by_time);
  qsort(profile->transfers.rows, profile->transfers.count, sizeof *rows, by_bytes);
  qsort(profile->waste.rows, profile->waste.count, sizeof *rows, by_bytes);
  return true;
}

static bool wants_json(void) {
  const char *dot = strrchr(lt_settings()->profile, '.');
  return dot && !strcasecmp(dot, ".json");
}

static lt_status write_file(const struct lt_profile *profile) {
  struct lt_text text = {0};
  if (wants_json()) {
    lt_profile_json(profile, &output, &text);
  } else {
    lt_text_add(&text, "# lighter-profile version %d, run %s\n", LT_PROFILE_VERSION, output.run);
    lt_profile_text(profile, false, &text);
  }
  output.length = 0;
  lt_status error = lt_output_append(&output, lt_text_get(&text), "");
  lt_text_free(&text);
  return error;
}

static void fall_back_to_stderr(lt_status error) {
  lt_log(LT_LOG_ERROR, "cannot write the profile to '%s': %s; it goes to standard error",
         output.path.text, error->text);
  lt_output_close(&output);
}

/* Writes a placeholder at once, which marks the file as taken and remains if the program is
 * killed. */
static void open_file(void) {
  generation = lt_fork_generation();
  if (!*lt_settings()->profile)
    return;
  lt_status error = lt_output_open(&output, lt_settings()->profile);
  if (!error && !output.is_stream)
    error = write_file(&(struct lt_profile){0});
  if (error)
    fall_back_to_stderr(error);
}

void lt_profile_start(void) {
  started = lt_clock_now();
  if (lt_settings()->profile)
    open_file();
}

static void write_report(const struct lt_profile *profile) {
  lt_status error = output.is_open ? write_file(profile) : NULL;
  if (error)
    fall_back_to_stderr(error);
  struct lt_text text = {0};
  if (!output.is_open) {
    lt_text_add(&text, "lighter: ");
    lt_profile_text(profile, !*lt_settings()->profile, &text);
  } else if (!output.is_stream) {
    lt_text_add(&text, "lighter: the profile is in %s\n", output.path.text);
  }
  fputs(lt_text_get(&text), stderr); /* in one piece, since ranks share the terminal */
  lt_text_free(&text);
}

void lt_profile_finish(void) {
  struct lt_profile profile;
  if (!lt_settings()->profile)
    return;
  if (!build_tables(&profile)) {
    lt_log(LT_LOG_ERROR, "cannot make the profile: %s", lt_no_host_memory.text);
    return;
  }
  /* A forked child reports only if it has used a device, and then to a file of its own. */
  bool is_forked = generation != lt_fork_generation();
  bool has_worked = profile.kernels.count || profile.transfers.count;
  if (is_forked && has_worked) {
    lt_output_close(&output);
    open_file();
  }
  if (!is_forked || has_worked)
    write_report(&profile);
  free(profile.kernels.rows);
}
