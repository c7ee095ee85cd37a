/* The profile: a report, made at exit from the counters, of the time in kernels, the transfers, and
 * the transfers and mappings that were redundant. The caller holds the statistics lock for all of
 * these functions. */
#pragma once
#include "diagnostics/common/output.h"
#include "diagnostics/common/statistics.h"

/* The first notes the time and claims the output file, and the second writes the report. If the
 * file cannot be written they log an error, and the report goes to standard error. Without
 * LIGHTER_PROFILE neither writes anything. */
void lt_profile_start(void);
void lt_profile_finish(void);

/* The rest is shared by report.c and the two formats, text.c and json.c. */

enum { LT_PROFILE_VERSION = 1 };

struct lt_profile_row {
  const struct lt_counter_key *key;
  struct lt_totals totals; /* in the table of waste: only the redundant count, bytes and time */
};

/* The costliest row comes first. */
struct lt_profile_table {
  struct lt_profile_row *rows;
  size_t count;
  struct lt_totals sum;
};

struct lt_profile {
  bool is_complete; /* false for the placeholder that the file holds until the program ends */
  uint64_t elapsed; /* nanoseconds */
  struct lt_profile_table kernels, transfers, waste;
};

/* These append the profile to `out`. With `is_brief`, which is for standard error, the smaller rows
 * of transfers and of waste are replaced by their sum. */
void lt_profile_text(const struct lt_profile *profile, bool is_brief, struct lt_text *out);
void lt_profile_json(const struct lt_profile *profile, const struct lt_output *output,
                     struct lt_text *out);
