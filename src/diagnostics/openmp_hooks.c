/* Passes the events of the OpenMP front end and the mapping engine to the profile, the trace and
 * the check. No other file of the diagnostics includes a header of src/omp. */
#include "diagnostics/openmp_hooks.h"

#include <string.h>

#include "base/settings.h"
#include "diagnostics/calls.h"
#include "diagnostics/check/buffers.h"
#include "diagnostics/check/data.h"
#include "diagnostics/check/kernel.h"
#include "diagnostics/profile/redundancy.h"
#include "diagnostics/trace/span.h"
#include "diagnostics/trace/timeline.h"
#include "omp/common/exports.h"
#include "omp/program/regions.h"
#include "omp/tools/events.h"

static bool is_checking(void) { return lt_settings()->check; }
static bool is_timing(void) { return lt_settings()->profile || lt_settings()->trace; }

/* A target region's symbol holds its function and line. That is all that flang provides, even with
 * -g, so a Fortran name (one with "__Q") is no reason to advise that option. */
static const struct lt_place *place_without_file(const struct omp_construct *construct) {
  const struct omp_entry *entry = construct->region ? lt_omp_region_find(construct->region) : NULL;
  if (!entry || !strstr(entry->name, "__Q"))
    lt_lacks_debug_information = true;
  const struct lt_place *place = entry ? lt_symbol_describe(entry->name).place : NULL;
  return place ? place : lt_place_of_caller(construct->caller);
}

static const struct lt_place *place_of(const struct omp_construct *construct) {
  struct lt_location at = lt_source_location(construct->map.source);
  if (!at.file.length || !at.line)
    return place_without_file(construct);
  return lt_place_intern(&(struct lt_place){lt_intern(at.file.text, (size_t)at.file.length),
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

static void counted(const struct lt_construct *construct) {
  if (is_checking())
    lt_check_items(construct, lt_omp_device_of(construct->device)->number);
}

static struct lt_device *core_of(const struct lt_map_device *device) {
  return device ? device->core : NULL;
}

static bool is_copy(const struct lt_data_event *event) {
  return event->kind == LT_DATA_TO_DEVICE || event->kind == LT_DATA_FROM_DEVICE;
}

/* A routine's event with no source is a fill, as by omp_target_memset. */
static struct lt_span *begin_copy(const struct lt_data_event *event) {
  struct lt_copy copy = {event->to, core_of(event->to_device), event->from,
                         core_of(event->from_device), event->size};
  if (!event->construct)
    return event->from ? lt_call_before_copy(event->queue, &copy, NULL)
                       : lt_call_before_fill(event->queue, copy.to_device, event->size);
  struct lt_variable variable = {event->construct->place, NULL};
  variable.name = event->is_pointer ? lt_intern_string("the pointers that it attaches")
                                    : lt_variable_of_item(event->construct, event->item).name;
  return lt_call_before_copy(event->construct->context->queue, &copy, &variable);
}

static void data_begin(struct lt_data_event *event) {
  if (event->routine)
    lt_call_enter(&(struct lt_call){.routine = event->routine}, lt_omp_caller);
  if (event->kind == LT_DATA_ALLOC) {
    event->guard = lt_buffer_guard_size(event->size);
    event->began = lt_clock_now();
  }
  if (is_copy(event) && is_timing())
    event->span = begin_copy(event);
}

/* Adds the allocation of a new mapping to the trace and the profile. */
static void record_mapping(const struct lt_data_event *event) {
  uint64_t time = lt_clock_now() - event->began;
  struct lt_variable variable = lt_variable_of_item(event->construct, event->item);
  lt_trace_host((struct lt_trace_event){"allocation", variable.name, variable.place,
                                        event->to_device->core, .began = event->began,
                                        .bytes = event->size});
  if (event->item->role != LT_ROLE_DATA)
    return;
  struct lt_counter *counter = lt_counter_get((struct lt_counter_key){
      LT_COUNTER_MAPPING, variable.place, variable.name, event->to_device->core});
  lt_statistics_lock();
  /* The first allocation is not redundant, and is the only slow one, so it is not timed. */
  if (counter->totals.count)
    lt_counter_add_time(counter, time);
  lt_statistics_unlock();
  lt_counter_increment(counter, event->size);
  lt_redundancy_note_mapping(counter, event->from, event->size);
}

static void data_end(struct lt_data_event *event) {
  if (is_copy(event) && is_timing())
    lt_call_after_transfer(event->span, event->failure);
  if (is_copy(event) && !event->construct && is_checking())
    lt_check_routine_copy(event);
  if (!event->construct || event->failure)
    return;
  if (event->kind == LT_DATA_ALLOC && is_timing())
    record_mapping(event);
  if (is_checking())
    lt_check_data_event(event);
}

static void attached(const struct lt_map_item *item) {
  if (is_checking())
    lt_check_attachment(item);
}

static void launch_begin(struct lt_construct *construct, struct lt_symbol *kernel,
                         bool arguments_by_address, const struct lt_launch *launch) {
  struct lt_counter *counter = lt_kernel_counter(kernel, construct->place);
  if (is_checking())
    lt_check_launch_begin(construct, &counter->key, kernel, arguments_by_address, launch);
  construct->span = lt_span_begin(construct->context->queue, counter, 0, launch);
}

static void launch_end(struct lt_construct *construct) {
  lt_span_end(construct->span, true);
  if (is_checking())
    lt_check_launch_end(construct);
}

const struct omp_diagnostics lt_openmp_hooks = {
    .construct_begin = construct_begin,
    .construct_end = construct_end,
    .launch_begin = launch_begin,
    .launch_end = launch_end,
    .map = {.counted = counted,
            .data_begin = data_begin,
            .data_end = data_end,
            .attached = attached,
            .destroying = lt_check_mapping_destroyed},
};
