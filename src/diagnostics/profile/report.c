#include "diagnostics/profile/report.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/settings.h"

/* Twice is no loop. */
enum { FEWEST_REMAPPINGS = 2 };

static struct lt_output output = {.variable = "LIGHTER_PROFILE"};
static unsigned generation;
static uint64_t started;

static int descending(uint64_t a, uint64_t b) { return (a < b) - (a > b); }

static int by_place(const struct lt_subject *a, const struct lt_subject *b) {
  int order = descending(b->place->line, a->place->line);
  order = order ? order : strcmp(a->name, b->name);
  return order ? order : descending(b->topic, a->topic);
}

static int by_time(const void *left, const void *right) {
  const struct lt_row *a = left, *b = right;
  int order = descending(a->totals.time, b->totals.time);
  return order ? order : by_place(a->subject, b->subject);
}

static int by_bytes(const void *left, const void *right) {
  const struct lt_row *a = left, *b = right;
  int order = descending(a->totals.bytes, b->totals.bytes);
  return order ? order : by_place(a->subject, b->subject);
}

static void add_row(struct lt_rows *rows, const struct lt_tally *tally, struct lt_totals totals) {
  /* NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): there is room for every tally */
  rows->rows[rows->count++] = (struct lt_row){&tally->subject, totals};
  rows->sum.count += totals.count;
  rows->sum.timed += totals.timed;
  rows->sum.bytes += totals.bytes;
  rows->sum.time += totals.time;
}

static uint64_t time_of(struct lt_subject subject, enum lt_topic topic) {
  subject.topic = topic;
  const struct lt_tally *tally = lt_tally_find(subject);
  return tally ? tally->totals.time : 0;
}

/* A mapping costs its copies too. */
static void add_waste(struct lt_rows *rows, const struct lt_tally *tally) {
  const struct lt_totals *all = &tally->totals;
  bool is_mapping = tally->subject.topic == LT_TOPIC_MAPPING;
  if (all->wasted < (is_mapping ? FEWEST_REMAPPINGS : 1) || !all->bytes)
    return;
  uint64_t time = all->time;
  if (is_mapping)
    time +=
        time_of(tally->subject, LT_TOPIC_TO_DEVICE) + time_of(tally->subject, LT_TOPIC_FROM_DEVICE);
  double share = (double)all->wasted_bytes / (double)all->bytes;
  add_row(rows, tally,
          (struct lt_totals){.count = all->wasted,
                             .bytes = all->wasted_bytes,
                             .time = (uint64_t)((double)time * share)});
}

/* The caller frees the kernels' rows, which the others follow. */
static bool gather(struct lt_profile *profile) {
  size_t room = 1;
  for (const struct lt_tally *tally = lt_tally_first(); tally; tally = tally->next)
    room++;
  struct lt_row *rows = calloc(3 * room, sizeof *rows);
  if (!rows)
    return false;
  *profile = (struct lt_profile){true, lt_clock_now() - started, .kernels.rows = rows,
                                 .transfers.rows = rows + room, .waste.rows = rows + 2 * room};
  for (const struct lt_tally *tally = lt_tally_first(); tally; tally = tally->next) {
    uintptr_t topic = tally->subject.topic;
    if (!tally->totals.count || topic >= LT_TOPIC_CHECK)
      continue;
    if (topic != LT_TOPIC_MAPPING)
      add_row(topic == LT_TOPIC_KERNEL ? &profile->kernels : &profile->transfers, tally,
              tally->totals);
    add_waste(&profile->waste, tally);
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

static void give_up_file(lt_status error) {
  lt_log(LT_LOG_ERROR, "cannot write the profile to '%s': %s; it goes to standard error",
         output.path.text, error->text);
  lt_output_disown(&output);
}

static void open_file(void) {
  generation = lt_fork_generation();
  if (!*lt_settings()->profile)
    return;
  lt_status error = lt_output_open(&output, lt_settings()->profile);
  if (!error && !output.is_stream)
    error = write_file(&(struct lt_profile){0});
  if (error)
    give_up_file(error);
}

void lt_profile_start(void) {
  started = lt_clock_now();
  if (lt_settings()->profile)
    open_file();
}

static void deliver(const struct lt_profile *profile) {
  lt_status error = output.is_open ? write_file(profile) : NULL;
  if (error)
    give_up_file(error);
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
  if (!gather(&profile)) {
    lt_log(LT_LOG_ERROR, "cannot make the profile: %s", lt_no_host_memory.text);
    return;
  }
  bool is_forked = generation != lt_fork_generation();
  bool has_worked = profile.kernels.count || profile.transfers.count;
  if (is_forked && has_worked) {
    lt_output_disown(&output);
    open_file();
  }
  if (!is_forked || has_worked)
    deliver(&profile);
  free(profile.kernels.rows);
}
