/* Formats the profile as JSON, for `--profile=FILE.json`. docs/diagnostics.md defines the keys and
 * values, which must not change within a version. */
#include "diagnostics/profile/report.h"

static void open_row(struct lt_json *json, const struct lt_profile_row *row, const char *name_key) {
  const struct lt_place *place = row->key->place;
  lt_json_open(json, NULL, '{');
  lt_json_string(json, name_key, row->key->name);
  lt_json_string(json, "device", row->key->device->label);
  lt_json_string(json, "file", place->file);
  if (place->line)
    lt_json_number(json, "line", place->line);
  if (place->code)
    lt_json_string(json, "code", place->code);
  lt_json_number(json, "count", row->totals.count);
  lt_json_number(json, "time_ns", row->totals.time);
}

static void add_kernel(struct lt_json *json, const struct lt_profile_row *row) {
  open_row(json, row, "name");
  lt_json_number(json, "shortest_ns", row->totals.shortest);
  lt_json_number(json, "longest_ns", row->totals.longest);
  lt_json_number(json, "unfinished", row->totals.count - row->totals.timed);
}

static void add_transfer(struct lt_json *json, const struct lt_profile_row *row) {
  open_row(json, row, "variable");
  lt_json_number(json, "bytes", row->totals.bytes);
  lt_json_string(json, "direction", lt_counter_kind_name(row->key->kind));
}

static void add_waste(struct lt_json *json, const struct lt_profile_row *row) {
  uintptr_t kind = row->key->kind;
  open_row(json, row, "variable");
  lt_json_number(json, "bytes", row->totals.bytes);
  lt_json_string(json, "kind",
                 kind == LT_COUNTER_TO_DEVICE     ? "sent-again"
                 : kind == LT_COUNTER_FROM_DEVICE ? "came-back-unchanged"
                                                  : "mapped-anew");
}

static void add_rows(struct lt_json *json, const char *key, const struct lt_profile_table *rows,
                     void (*add)(struct lt_json *, const struct lt_profile_row *)) {
  lt_json_open(json, key, '[');
  for (size_t i = 0; i < rows->count; i++) {
    add(json, &rows->rows[i]);
    lt_json_close(json, '}');
  }
  lt_json_close(json, ']');
}

void lt_profile_json(const struct lt_profile *profile, const struct lt_output *output,
                     struct lt_text *out) {
  struct lt_json json = {.text = *out};
  lt_output_begin_json(output, &json, "lighter-profile", LT_PROFILE_VERSION);
  lt_json_bool(&json, "complete", profile->is_complete);
  lt_json_bool(&json, "lacks_debug_information", lt_lacks_debug_information);
  lt_json_number(&json, "elapsed_ns", profile->elapsed);
  add_rows(&json, "kernels", &profile->kernels, add_kernel);
  add_rows(&json, "transfers", &profile->transfers, add_transfer);
  add_rows(&json, "waste", &profile->waste, add_waste);
  lt_json_close(&json, '}');
  lt_text_add(&json.text, "\n");
  *out = json.text;
}
