/* The findings of `--check`: the list of their kinds, and the functions that report them.
 *
 * To add a kind:
 *
 * 1. Add a row to LT_FINDINGS below.
 * 2. Call lt_finding_report from the hook that sees the mistake:
 *
 *      data.c         lt_check_items        a construct's items and mappings, before any copy
 *                     lt_check_data_event    each allocation, copy and deletion by a construct
 *                     lt_check_routine_copy  omp_target_memcpy and its relatives
 *                     lt_check_attachment    a pointer that has been attached
 *                     lt_check_at_exit       whatever is still mapped or allocated
 *      kernel.c       lt_check_launch_begin  a `target` region's data, before its kernel runs
 *                     lt_check_launch_end    the same data, once the kernel has finished
 *      allocations.c  lt_allocation_track    omp_target_alloc, olMemAlloc and their relatives
 *                     lt_allocation_untrack  the calls that free that memory
 *
 *    lt_variable_of_item names an item, and shadow.h tells what has happened to each mapped byte.
 * 3. In tests/diagnostics/programs/check, add a `bad_` case to mistakes.c, and a `good_` case that
 *    comes close to the mistake to correct.c. The tests find both by their names.
 * 4. Describe the kind under "The check" in docs/diagnostics.md.
 *
 * The tests diagnostics.check.* fail for a kind that has no `bad_` case or is not in the manual.
 *
 * Any thread may call these functions, with or without the check's lock, unless it holds the
 * statistics lock. */
#pragma once
#include "diagnostics/common/variables.h"

/* An error turns the program's exit status from 0 into 1. Warnings and notes do not. */
enum lt_severity { LT_SEVERITY_ERROR, LT_SEVERITY_WARNING, LT_SEVERITY_NOTE, LT_SEVERITIES };

/* X(KIND, the name that users see, severity, advice or NULL) */
#define LT_FINDINGS(X)                                                                            \
  X(UPDATE_UNMAPPED, "update-unmapped", ERROR,                                                    \
    "Map it first, with `target data` or `target enter data`.")                                   \
  X(UPDATE_TOO_LONG, "update-too-long", ERROR,                                                    \
    "Map all of it, or correct the section: it is [start:length].")                               \
  X(STALE_COPY, "stale-copy", ERROR,                                                              \
    "A map clause does not copy what is mapped already. Use `target update to`, or "              \
    "`map(always, to: ...)`.")                                                                    \
  X(LOST_RESULT, "lost-result", ERROR,                                                            \
    "Only the clause that unmaps data copies it back. Put `from` there, or use "                  \
    "`target update from`; for scratch data, say `alloc` here.")                                  \
  X(FORGOTTEN_MAP, "forgotten-map", ERROR, "Map what it points to, as in `map(p[0:n])`.")         \
  X(OVERRUN, "overrun", ERROR, "Compare the kernel's bounds with that size.")                     \
  X(NEVER_WRITTEN, "never-written", ERROR,                                                        \
    "`from` and `alloc` start with garbage. Use `tofrom`, or copy back only what kernels write.") \
  X(NEVER_UNMAPPED, "never-unmapped", NOTE, NULL)                                                 \
  X(NEVER_FREED, "never-freed", NOTE, NULL)

#define LT_FINDING_ENUMERATOR(kind, name, severity, advice) LT_FINDING_##kind,
enum lt_finding_kind { LT_FINDINGS(LT_FINDING_ENUMERATOR) LT_FINDING_KINDS };

/* The check cannot see what a kernel reads, so some findings may be what the program intends. Such
 * a finding is LT_POSSIBLE, which lowers an error to a warning. */
enum lt_certainty { LT_CERTAIN, LT_POSSIBLE };

/* Prints a finding on standard error, followed by its kind's advice:
 *
 *   lighter: error: solver.c:41: 'a[0:n]' <the formatted text> [stale-copy]
 *
 * Each combination of kind, severity and variable is printed only once. */
LT_PRINTF(4, 5)
void lt_finding_report(enum lt_finding_kind kind, enum lt_certainty certainty,
                       struct lt_variable variable, const char *format, ...);

/* Limits how often a slow search runs. Returns true for the first `initial_runs` calls with this
 * kind and variable, and then for each call whose number is a power of two. */
bool lt_finding_search_is_due(enum lt_finding_kind kind, struct lt_variable variable,
                              uint64_t initial_runs);

/* Counts a kernel launch, for the summary. */
void lt_findings_count_kernel(void);

/* Prints the summary, and returns the number of errors. A forked child prints none if it has no
 * launches and no findings. `was_stopped` means that the runtime is ending the program after a
 * failure, so the summary must not call the program correct. */
uint64_t lt_findings_finish(bool is_forked, bool was_stopped);
