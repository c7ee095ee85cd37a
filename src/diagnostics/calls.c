/* Keeps each thread's current API call, and uses it to choose the counter for each operation. */
#include "diagnostics/calls.h"

#include <stdio.h>

#include "base/settings.h"
#include "diagnostics/check/allocations.h"
#include "diagnostics/check/findings.h"
#include "diagnostics/profile/redundancy.h"
#include "diagnostics/trace/span.h"

static _Thread_local struct {
  struct lt_call call;
  const void *caller;
  struct lt_host_copy download; /* the one being submitted, for lt_call_after_transfer */
} this_thread;

void lt_call_enter(const struct lt_call *call, const void *caller) {
  this_thread.call = *call;
  this_thread.caller = caller;
}

/* Returns the current call's place, with the routine's name in place of a variable's. */
static struct lt_variable current_call(void) {
  const struct lt_call *call = &this_thread.call;
  const struct lt_place *place =
      call->file
          ? lt_place_intern(&(struct lt_place){
                lt_intern_string(call->file), lt_intern_string(call->function), .line = call->line})
          : lt_place_of_caller(this_thread.caller);
  return (struct lt_variable){place, lt_intern_string(call->routine ? call->routine : "")};
}

struct lt_counter *lt_kernel_counter(const struct lt_symbol *kernel, const struct lt_place *place) {
  return lt_counter_get((struct lt_counter_key){
      LT_COUNTER_KERNEL, place, lt_symbol_describe(kernel->name).name, kernel->program->device});
}

struct lt_span *lt_call_before_launch(struct lt_queue *queue, const struct lt_symbol *kernel,
                                      const struct lt_launch *launch) {
  return lt_span_begin(queue, lt_kernel_counter(kernel, current_call().place), 0, launch);
}

void lt_call_launched(struct lt_span *span, struct lt_queue *queue, const struct lt_symbol *kernel,
                      const struct lt_launch *launch, lt_status outcome) {
  lt_span_end(span, !outcome);
  if (outcome || !lt_settings()->check)
    return;
  lt_findings_count_kernel();
  lt_allocations_check_guards(queue, &lt_kernel_counter(kernel, current_call().place)->key,
                              launch->arguments, launch->arguments_size);
}

struct lt_span *lt_call_before_copy(struct lt_queue *queue, const struct lt_copy *copy,
                                    const struct lt_variable *variable) {
  this_thread.download.counter = NULL;
  if (!copy->size || (!copy->to_device && !copy->from_device))
    return NULL;
  struct lt_variable copied = variable ? *variable : current_call();
  enum lt_counter_kind kind = !copy->from_device ? LT_COUNTER_TO_DEVICE
                              : !copy->to_device ? LT_COUNTER_FROM_DEVICE
                                                 : LT_COUNTER_BETWEEN_DEVICES;
  struct lt_counter *counter = lt_counter_get((struct lt_counter_key){
      kind, copied.place, copied.name, copy->to_device ? copy->to_device : copy->from_device});
  if (kind == LT_COUNTER_TO_DEVICE)
    lt_redundancy_note_copy(
        &(struct lt_host_copy){counter, queue, copy->from, variable ? NULL : copy->to, copy->size});
  if (kind == LT_COUNTER_FROM_DEVICE)
    this_thread.download =
        (struct lt_host_copy){counter, queue, copy->to, variable ? NULL : copy->from, copy->size};
  return lt_span_begin(queue, counter, copy->size, NULL);
}

void lt_call_after_transfer(struct lt_span *span, lt_status outcome) {
  lt_span_end(span, !outcome);
  if (!outcome)
    lt_redundancy_note_copy(&this_thread.download);
  this_thread.download.counter = NULL;
}

struct lt_span *lt_call_before_fill(struct lt_queue *queue, struct lt_device *device, size_t size) {
  struct lt_variable call = current_call();
  if (!device || !size)
    return NULL;
  return lt_span_begin(
      queue,
      lt_counter_get((struct lt_counter_key){LT_COUNTER_FILL, call.place, call.name, device}), size,
      NULL);
}

void lt_call_allocated(const struct lt_allocation *allocation) {
  if (!lt_settings()->check)
    return;
  struct lt_variable call = current_call();
  char name[400];
  snprintf(name, sizeof name, "the memory from %.60s", call.name);
  lt_allocation_track(allocation, (struct lt_variable){call.place, lt_intern_string(name)});
}
