/* The report of time, transfers and waste. */
#pragma once
#include "diagnostics/common/output.h"
#include "diagnostics/common/statistics.h"

/* The ledger's lock is held for these. Without LIGHTER_PROFILE they do nothing. */
void lt_profile_start(void);
void lt_profile_finish(void);

/* The rest is between profile.c and the two formats. */

enum { LT_PROFILE_VERSION = 1 };

struct lt_row {
  const struct lt_subject *subject;
  struct lt_totals totals; /* for waste: its count, its bytes and its share of the time */
};

/* Worst first. */
struct lt_rows {
  struct lt_row *rows;
  size_t count;
  struct lt_totals sum;
};

struct lt_profile {
  bool is_complete; /* or else it only holds the file until the program ends */
  uint64_t elapsed;
  struct lt_rows kernels, transfers, waste;
};

/* On standard error, the lesser transfers and waste are only summed up. */
void lt_profile_text(const struct lt_profile *profile, bool is_brief, struct lt_text *out);
void lt_profile_json(const struct lt_profile *profile, const struct lt_output *output,
                     struct lt_text *out);
