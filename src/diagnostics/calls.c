#include "diagnostics/calls.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/settings.h"
#include "diagnostics/check/allocations.h"
#include "diagnostics/profile/redundancy.h"
#include "diagnostics/trace/span.h"
#include "image/contents/readable.h"

static _Thread_local struct {
  struct lt_call call;
  const void *caller;
  struct lt_exchange download; /* that is being submitted */
} own;

void lt_call_enter(const struct lt_call *call, const void *caller) {
  own.call = *call;
  own.caller = caller;
}

static const char *intern(const char *text) { return text ? lt_intern(text, strlen(text)) : NULL; }

static struct lt_mention current_call(void) {
  const struct lt_call *call = &own.call;
  const struct lt_place *place =
      call->file ? lt_place_keep(&(struct lt_place){intern(call->file), intern(call->function),
                                                    .line = call->line})
                 : lt_place_of_caller(own.caller);
  return (struct lt_mention){place, intern(call->routine ? call->routine : "")};
}

struct lt_readable_symbol lt_read_symbol(const char *symbol) {
  struct lt_readable_symbol found = {0};
  lt_ledger_lock();
  struct lt_readable_symbol *slot =
      lt_ledger_slot(LT_SHELF_SYMBOLS, symbol, strlen(symbol), sizeof *slot);
  if (slot)
    found = *slot;
  lt_ledger_unlock();
  if (found.name)
    return found;
  struct lt_readable readable = lt_readable(symbol);
  found.name = intern(readable.name ? readable.name : symbol);
  free(readable.name);
  if (readable.line) {
    struct lt_text text = {0};
    lt_text_add(&text, "%s:%u", found.name, readable.line);
    found.place = lt_place_keep(
        &(struct lt_place){.code = intern(lt_text_get(&text)), .line = readable.line});
    lt_text_free(&text);
  }
  lt_ledger_lock();
  if (slot)
    *slot = found;
  lt_ledger_unlock();
  return found;
}

struct lt_tally *lt_kernel_tally(const struct lt_symbol *kernel, const struct lt_place *place) {
  return lt_tally_of((struct lt_subject){LT_TOPIC_KERNEL, place, lt_read_symbol(kernel->name).name,
                                         kernel->program->device});
}

struct lt_span *lt_call_before_launch(struct lt_queue *queue, const struct lt_symbol *kernel,
                                      const struct lt_launch *launch) {
  return lt_span_begin(queue, lt_kernel_tally(kernel, current_call().place), 0, launch);
}

void lt_call_launched(struct lt_span *span, struct lt_queue *queue, const struct lt_symbol *kernel,
                      const struct lt_launch *launch, lt_status outcome) {
  lt_span_end(span, !outcome);
  if (outcome || !lt_settings()->check)
    return;
  lt_findings_count_kernel();
  lt_allocations_inspect(queue, &lt_kernel_tally(kernel, current_call().place)->subject,
                         launch->arguments, launch->arguments_size);
}

struct lt_span *lt_copy_begin(struct lt_queue *queue, const struct lt_copy *copy,
                              const struct lt_mention *mention) {
  own.download.tally = NULL;
  if (!copy->size || (!copy->to_device && !copy->from_device))
    return NULL;
  struct lt_mention about = mention ? *mention : current_call();
  enum lt_topic topic = !copy->from_device ? LT_TOPIC_TO_DEVICE
                        : !copy->to_device ? LT_TOPIC_FROM_DEVICE
                                           : LT_TOPIC_BETWEEN_DEVICES;
  struct lt_tally *tally = lt_tally_of((struct lt_subject){
      topic, about.place, about.name, copy->to_device ? copy->to_device : copy->from_device});
  if (topic == LT_TOPIC_TO_DEVICE)
    lt_waste_look_at(
        &(struct lt_exchange){tally, queue, copy->from, mention ? NULL : copy->to, copy->size});
  if (topic == LT_TOPIC_FROM_DEVICE)
    own.download =
        (struct lt_exchange){tally, queue, copy->to, mention ? NULL : copy->from, copy->size};
  return lt_span_begin(queue, tally, copy->size, NULL);
}

void lt_copy_end(struct lt_span *span, lt_status outcome) {
  lt_span_end(span, !outcome);
  if (!outcome)
    lt_waste_look_at(&own.download);
  own.download.tally = NULL;
}

struct lt_span *lt_call_before_fill(struct lt_queue *queue, struct lt_device *device, size_t size) {
  struct lt_mention call = current_call();
  if (!device || !size)
    return NULL;
  return lt_span_begin(
      queue, lt_tally_of((struct lt_subject){LT_TOPIC_FILL, call.place, call.name, device}), size,
      NULL);
}

void lt_call_allocated(const struct lt_allocation *allocation) {
  if (!lt_settings()->check)
    return;
  struct lt_mention call = current_call();
  char name[400];
  snprintf(name, sizeof name, "the memory from %.60s", call.name);
  lt_allocation_watch(allocation, (struct lt_mention){call.place, intern(name)});
}
