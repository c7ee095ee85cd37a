#include "diagnostics/check/findings.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "diagnostics/common/output.h"

/* Each mistake has a topic for each severity, and one that counts the searches for it. */
enum { SEARCHES = LT_SEVERITIES, TOPICS_EACH, KERNELS_CHECKED = LT_TOPIC_CHECK };

static const struct {
  const char *name, *remedy;
} mistakes[LT_MISTAKES] = {
    [LT_UPDATE_UNMAPPED] = {"update-unmapped",
                            "Map it first, with `target data` or `target enter data`."},
    [LT_UPDATE_TOO_LONG] = {"update-too-long",
                            "Map all of it, or correct the section: it is [start:length]."},
    [LT_STALE_COPY] = {"stale-copy", "A map clause does not copy what is mapped already. Use "
                                     "`target update to`, or `map(always, to: ...)`."},
    [LT_LOST_RESULT] = {"lost-result",
                        "Only the clause that unmaps data copies it back. Put `from` there, or use "
                        "`target update from`; for scratch data, say `alloc` here."},
    [LT_FORGOTTEN_MAP] = {"forgotten-map", "Map what it points to, as in `map(p[0:n])`."},
    [LT_OVERRUN] = {"overrun", "Compare the kernel's bounds with that size."},
    [LT_NEVER_WRITTEN] = {"never-written", "`from` and `alloc` start with garbage. Use `tofrom`, "
                                           "or copy back only what kernels write."},
    [LT_NEVER_UNMAPPED] = {"never-unmapped", NULL},
    [LT_NEVER_FREED] = {"never-freed", NULL},
};

static const char *const severities[] = {"error", "warning", "note"};

static uint64_t count(enum lt_mistake mistake, unsigned what, struct lt_mention mention) {
  uintptr_t topic = KERNELS_CHECKED + 1 + mistake * TOPICS_EACH + what;
  return lt_tally_count(lt_tally_of((struct lt_subject){topic, mention.place, mention.name, NULL}),
                        0);
}

void lt_find(enum lt_mistake mistake, enum lt_severity severity, struct lt_mention mention,
             const char *format, ...) {
  if (count(mistake, severity, mention) > 1)
    return;
  char text[1024];
  va_list args;
  va_start(args, format);
  vsnprintf(text, sizeof text, format, args);
  va_end(args);
  struct lt_place_text place = lt_place_text(mention.place, true);
  const char *quote = strncmp(mention.name, "the ", 4) ? "'" : "";
  const char *remedy = mistakes[mistake].remedy;
  fprintf(stderr, "lighter: %s: %s%s%s%s%s %s [%s]\n%s%s%s", severities[severity], place.text,
          *place.text ? ": " : "", quote, mention.name, quote, text, mistakes[mistake].name,
          remedy ? "  " : "", remedy ? remedy : "", remedy ? "\n" : "");
}

struct lt_place_text lt_at(const struct lt_place *place) {
  struct lt_place_text bare = lt_place_text(place, false), out;
  snprintf(out.text, sizeof out.text, "%s%.300s", *bare.text ? " at " : "", bare.text);
  return out;
}

bool lt_search_is_due(enum lt_mistake mistake, struct lt_mention mention, uint64_t at_once) {
  uint64_t number = count(mistake, SEARCHES, mention);
  return number <= at_once || !(number & (number - 1));
}

void lt_findings_count_kernel(void) {
  static const struct lt_place anywhere;
  lt_tally_count(lt_tally_of((struct lt_subject){KERNELS_CHECKED, &anywhere, "", NULL}), 0);
}

static const char *plural(uint64_t count) { return count == 1 ? "" : "s"; }

uint64_t lt_findings_finish(bool is_forked, bool was_stopped) {
  uint64_t found[TOPICS_EACH] = {0}, kernels = 0;
  lt_ledger_lock();
  for (const struct lt_tally *tally = lt_tally_first(); tally; tally = tally->next)
    if (tally->subject.topic == KERNELS_CHECKED)
      kernels = tally->totals.count;
    else if (tally->subject.topic > KERNELS_CHECKED && tally->totals.count)
      found[(tally->subject.topic - KERNELS_CHECKED - 1) % TOPICS_EACH]++;
  lt_ledger_unlock();
  bool any = found[LT_ERROR] || found[LT_WARNING] || found[LT_NOTE];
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
  return found[LT_ERROR];
}
