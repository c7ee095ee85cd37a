/* What the check tells the user. Any thread may call. */
#pragma once
#include "diagnostics/common/statistics.h"

enum lt_mistake {
  LT_UPDATE_UNMAPPED,
  LT_UPDATE_TOO_LONG,
  LT_STALE_COPY,
  LT_LOST_RESULT,
  LT_FORGOTTEN_MAP,
  LT_OVERRUN,
  LT_NEVER_WRITTEN,
  LT_NEVER_UNMAPPED,
  LT_NEVER_FREED,
  LT_MISTAKES
};

/* A warning is for what may be meant, since the check cannot see what a kernel reads. */
enum lt_severity { LT_ERROR, LT_WARNING, LT_NOTE, LT_SEVERITIES };

/* A variable, and the construct that names it. */
struct lt_mention {
  const struct lt_place *place;
  const char *name; /* interned: an expression, or a description that begins with "the " */
};

/* Prints the variable's name and then the text, unless that was done for this place already. */
LT_PRINTF(4, 5)
void lt_find(enum lt_mistake mistake, enum lt_severity severity, struct lt_mention mention,
             const char *format, ...);

/* " at solver.c:41", or "". */
struct lt_place_text lt_at(const struct lt_place *place);

/* For a search that is too slow to make each time: true for the first `at_once` calls about the
 * mention, and then for each call whose number is a power of two. */
bool lt_search_is_due(enum lt_mistake mistake, struct lt_mention mention, uint64_t at_once);

void lt_findings_count_kernel(void);

/* Prints the summary, and gives the number of errors. */
uint64_t lt_findings_finish(bool is_forked, bool was_stopped);
