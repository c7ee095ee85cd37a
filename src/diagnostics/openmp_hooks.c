/* Passes what the OpenMP front end does on to the profile, the trace and the check. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/settings.h"
#include "diagnostics/calls.h"
#include "diagnostics/check/data.h"
#include "diagnostics/profile/redundancy.h"
#include "diagnostics/trace/span.h"
#include "diagnostics/trace/timeline.h"
#include "omp/common/exports.h"
#include "omp/program/regions.h"

static bool is_checking(void) { return lt_settings()->check; }
static bool is_timing(void) { return lt_settings()->profile || lt_settings()->trace; }

/* A region's symbol has its function and line. flang gives no more than that, even with -g. */
static const struct lt_place *place_without_file(const struct omp_construct *construct) {
  const struct omp_entry *entry = construct->region ? lt_omp_region_find(construct->region) : NULL;
  if (!entry || !strstr(entry->name, "__Q"))
    lt_lacks_debug_information = true;
  const struct lt_place *place = entry ? lt_read_symbol(entry->name).place : NULL;
  return place ? place : lt_place_of_caller(construct->caller);
}

static const struct lt_place *place_of(const struct omp_construct *construct) {
  struct lt_location at = lt_source_location(construct->map.source);
  if (!at.file.length || !at.line)
    return place_without_file(construct);
  return lt_place_keep(&(struct lt_place){lt_intern(at.file.text, (size_t)at.file.length),
                                          lt_intern(at.function.text, (size_t)at.function.length),
                                          .line = at.line});
}

static void construct_begin(struct omp_construct *construct) {
  construct->map.place = place_of(construct);
  construct->map.began = lt_clock_now();
}

static void construct_end(struct omp_construct *ended) {
  const struct lt_construct *construct = &ended->map;
  static const char *const names[] = {[LT_CONSTRUCT_TARGET] = "target",
                                      [LT_CONSTRUCT_ENTER_DATA] = "enter data",
                                      [LT_CONSTRUCT_EXIT_DATA] = "exit data",
                                      [LT_CONSTRUCT_UPDATE] = "update"};
  lt_trace_host((struct lt_trace_event){"construct", names[construct->kind], construct->place,
                                        construct->device->core, .began = construct->began});
}

static void counts(const struct lt_construct *construct) {
  if (is_checking())
    lt_check_counts(construct);
}

static struct lt_device *core_of(const struct lt_map_device *device) {
  return device ? device->core : NULL;
}

static bool is_copy(const struct lt_data_event *event) {
  return event->kind == LT_DATA_TO_DEVICE || event->kind == LT_DATA_FROM_DEVICE;
}

static struct lt_span *begin_copy(const struct lt_data_event *event) {
  struct lt_copy copy = {event->to, core_of(event->to_device), event->from,
                         core_of(event->from_device), event->size};
  if (!event->construct)
    return event->from ? lt_copy_begin(event->queue, &copy, NULL)
                       : lt_call_before_fill(event->queue, copy.to_device, event->size);
  static const char pointers[] = "the pointers that it attaches";
  struct lt_mention mention = {event->construct->place, NULL};
  mention.name = event->is_pointer ? lt_intern(pointers, sizeof pointers - 1)
                                   : lt_mention_of(event->construct, event->item).name;
  return lt_copy_begin(event->construct->context->queue, &copy, &mention);
}

static void data_begin(struct lt_data_event *event) {
  if (event->routine)
    lt_call_enter(&(struct lt_call){.routine = event->routine}, lt_omp_caller);
  if (event->kind == LT_DATA_ALLOC) {
    event->guard = lt_guard_for(event->size);
    event->began = lt_clock_now();
  }
  if (is_copy(event) && is_timing())
    event->span = begin_copy(event);
}

static void book_mapping(const struct lt_data_event *event) {
  uint64_t time = lt_clock_now() - event->began;
  struct lt_mention mention = lt_mention_of(event->construct, event->item);
  lt_trace_host((struct lt_trace_event){"allocation", mention.name, mention.place,
                                        event->to_device->core, .began = event->began,
                                        .bytes = event->size});
  if (event->item->role != LT_ROLE_DATA)
    return;
  struct lt_tally *tally = lt_tally_of(
      (struct lt_subject){LT_TOPIC_MAPPING, mention.place, mention.name, event->to_device->core});
  lt_ledger_lock();
  if (tally->totals.count) /* the first allocation is no waste, and the only slow one */
    lt_tally_time(tally, time);
  lt_ledger_unlock();
  lt_tally_count(tally, event->size);
  lt_waste_note_mapping(tally, event->from, event->size);
}

static void data_end(struct lt_data_event *event) {
  if (is_copy(event) && is_timing())
    lt_copy_end(event->span, event->failure);
  if (is_copy(event) && !event->construct && is_checking())
    lt_check_routine(event);
  if (!event->construct || event->failure)
    return;
  if (event->kind == LT_DATA_ALLOC && is_timing())
    book_mapping(event);
  if (is_checking())
    lt_check_data(event);
}

static void attachment(const struct lt_map_item *item) {
  if (is_checking())
    lt_check_attachment(item);
}

static void launch_begin(struct lt_construct *construct, struct lt_symbol *kernel,
                         bool arguments_by_address, const struct lt_launch *launch) {
  struct lt_tally *tally = lt_kernel_tally(kernel, construct->place);
  if (is_checking())
    lt_check_launch_begin(construct, &tally->subject, kernel, arguments_by_address, launch);
  construct->span = lt_span_begin(construct->context->queue, tally, 0, launch);
}

static void launch_end(struct lt_construct *construct) {
  lt_span_end(construct->span, true);
  if (is_checking())
    lt_check_launch_end(construct);
}

const struct omp_diagnostics lt_openmp_observer = {
    construct_begin,
    construct_end,
    launch_begin,
    launch_end,
    {counts, data_begin, data_end, attachment, lt_check_forget}};
