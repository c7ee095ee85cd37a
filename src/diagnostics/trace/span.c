/* Implements a span as two steps in the queue (core/queue/instrumentation.h), one on each side of
 * the operation. On a GPU each step records a driver event, and the span waits in its queue's track
 * until both events are complete. On the CPU device each step reads the clock. */
#include "diagnostics/trace/span.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base/settings.h"
#include "core/device/exit.h"
#include "core/queue/instrumentation.h"
#include "diagnostics/trace/timeline.h"

enum { MAX_UNCOLLECTED = 32, MAX_SPARE = 64, TIMEOUT_NS = 2000000000, POLL_INTERVAL_NS = 100000 };

struct lt_span {
  struct lt_span *next;
  struct track *track; /* null if it is timed on the host */
  struct lt_counter *counter;
  size_t bytes;
  uint32_t groups[3], items[3];
  uint64_t submitted;    /* the host's time at lt_span_begin */
  uint64_t began, ended; /* the host's times at the two steps */
  void *events[2];       /* the driver's; they are kept when the span is reused */
  bool is_discarded;     /* the operation was never submitted */
  bool lacks_event;      /* a step failed, so the operation has no time */
  bool is_closed;        /* both steps have run */
  bool is_recorded;
};

/* One queue's spans that have yet to be recorded, oldest first, and spare ones to reuse. The
 * statistics lock protects the lists. */
struct track {
  struct lt_list link;
  struct lt_queue *queue;
  unsigned generation;
  struct lt_lock submitting; /* keeps other threads' operations out from between the steps */
  struct lt_span *first, *last, *spare;
  size_t count, spare_count;
  uint64_t row;        /* in the trace */
  uint64_t busy_until; /* when the last recorded span ended */
};

/* Relates a device's clock to the host's: the last event of the device's last recorded span, and
 * the host's time that it was given. */
struct clock {
  void *event;
  uint64_t time;
};

static struct lt_list tracks = LT_LIST_INIT(tracks);

/* Returns null for a device that has no streams. */
static const struct lt_stream_ops *stream_ops(const struct lt_queue *queue) {
  return lt_queue_device(queue)->backend->streams;
}

/* Returns the span's trace event, without its times. The event points to `name` and to the span. */
static struct lt_trace_event describe(const struct lt_span *span, char *name, size_t size) {
  const struct lt_counter_key *key = &span->counter->key;
  bool is_kernel = key->kind == LT_COUNTER_KERNEL;
  const struct lt_place *place = key->place;
  if (is_kernel && place->file)
    snprintf(name, size, "%s %s", key->name, lt_place_text(place, false).text);
  else if (is_kernel)
    snprintf(name, size, "%s", place->line ? place->code : key->name);
  else
    snprintf(name, size, "%s: %s", lt_counter_kind_name(key->kind), key->name);
  return (struct lt_trace_event){.category = is_kernel ? "kernel" : "transfer",
                                 .name = name,
                                 .place = key->place,
                                 .device = key->device,
                                 .bytes = span->bytes,
                                 .groups = is_kernel ? span->groups : NULL,
                                 .items = span->items};
}

/* The caller holds the statistics lock for the functions from here to track_of. */

static void record(struct lt_span *span, bool is_timed, uint64_t began, uint64_t ended) {
  if (span->is_recorded || span->is_discarded)
    return;
  span->is_recorded = true;
  span->counter->totals.count++;
  span->counter->totals.bytes += span->bytes;
  if (is_timed)
    lt_counter_add_time(span->counter, ended - began);
  if (span->track)
    span->track->busy_until = ended;
  if (!lt_settings()->trace)
    return;
  char name[1024];
  struct lt_trace_event event = describe(span, name, sizeof name);
  event.began = began;
  event.ended = ended;
  event.is_unfinished = !is_timed;
  lt_trace_add(span->track ? span->track->row : 0, &event);
}

static void record_unfinished(struct lt_span *span) {
  uint64_t time = lt_max(span->submitted, span->track->busy_until);
  record(span, false, time, time);
}

/* The driver tells only how far apart two events are, so each span is placed relative to the
 * device's previous one. The host's clock bounds the result on both sides, so errors do not add up.
 * Returns false if the driver cannot time the span. */
static bool record_from_events(struct lt_span *span) {
  const struct lt_queue *queue = span->track->queue;
  const struct lt_device *device = lt_queue_device(queue);
  int64_t length, gap;
  if (stream_ops(queue)->event_elapsed(device->context, span->events[0], span->events[1], &length))
    return false;
  length = length < 0 ? 0 : length;
  struct clock *clock =
      lt_statistics_slot(LT_NAMESPACE_CLOCKS, (const void *)&device, sizeof(void *), sizeof *clock);
  uint64_t began = span->began;
  if (clock && clock->event &&
      !stream_ops(queue)->event_elapsed(device->context, clock->event, span->events[0], &gap))
    began = lt_min(clock->time + (uint64_t)gap, lt_clock_now() - (uint64_t)length);
  began = lt_max(began, lt_max(span->began, span->track->busy_until));
  record(span, true, began, began + (uint64_t)length);
  if (clock) {
    void *earlier = clock->event;
    *clock = (struct clock){span->events[1], began + (uint64_t)length};
    span->events[1] = earlier;
  }
  return true;
}

/* Returns false if the operation may still be running. */
static bool try_record(struct lt_span *span) {
  const struct lt_queue *queue = span->track->queue;
  if (!span->is_closed)
    return false;
  if (!stream_ops(queue) && !span->lacks_event) {
    record(span, true, span->began, span->ended);
    return true;
  }
  bool done = true;
  bool failed = span->lacks_event || stream_ops(queue)->event_poll(lt_queue_device(queue)->context,
                                                                   span->events[1], &done);
  if (failed || (done && !record_from_events(span)))
    record_unfinished(span);
  return failed || done;
}

static void destroy(struct lt_span *span, struct lt_queue *queue) {
  for (size_t i = 0; i < 2; i++)
    if (span->events[i] && lt_device_is_open(lt_queue_device(queue)))
      stream_ops(queue)->event_destroy(lt_queue_device(queue)->context, span->events[i]);
  free(span);
}

static void collect(struct track *track) {
  for (struct lt_span *span; (span = track->first) && try_record(span); track->count--) {
    track->first = span->next;
    if (track->spare_count == MAX_SPARE) {
      destroy(span, track->queue);
      continue;
    }
    span->next = track->spare;
    track->spare = span;
    track->spare_count++;
  }
}

/* A track that was inherited through a fork holds the parent's work. */
static bool is_of_this_process(const struct track *track) {
  return track && track->generation == lt_fork_generation();
}

/* Finds or creates the queue's track. Returns null if memory has run out. */
static struct track *track_of(struct lt_queue *queue) {
  struct track *track = *lt_queue_diagnostics_slot(queue);
  if (is_of_this_process(track))
    return track;
  track = calloc(1, sizeof *track);
  if (!track)
    return NULL;
  track->queue = queue;
  track->generation = lt_fork_generation();
  track->row = lt_trace_add_row(lt_queue_device(queue));
  lt_list_append(&tracks, &track->link);
  return *lt_queue_diagnostics_slot(queue) = track;
}

static void record_driver_event(struct lt_queue *queue, struct lt_span *span, void **event) {
  void *context = lt_queue_device(queue)->context;
  if (stream_ops(queue) &&
      ((!*event && stream_ops(queue)->event_create(context, true, event)) ||
       stream_ops(queue)->event_record(context, *event, lt_queue_stream(queue))))
    span->lacks_event = true;
}

static bool open_step(struct lt_queue *queue, void *data, bool may_block) {
  struct lt_span *span = data;
  /* A CPU kernel runs on the queue's thread. This step goes there too, so that the kernel's time
   * does not include waking that thread. */
  if (!stream_ops(queue) && !may_block && span->counter->key.kind == LT_COUNTER_KERNEL)
    return false;
  span->began = lt_clock_now();
  record_driver_event(queue, span, &span->events[0]);
  return true;
}

static bool close_step(struct lt_queue *queue, void *data, bool may_block) {
  (void)may_block;
  struct lt_span *span = data;
  span->ended = lt_clock_now();
  record_driver_event(queue, span, &span->events[1]);
  lt_statistics_lock();
  span->is_closed = true;
  if (!stream_ops(queue) || span->track->count > MAX_UNCOLLECTED)
    collect(span->track);
  lt_statistics_unlock();
  return true;
}

static void finish_before_driver_exits(int status) {
  (void)status;
  lt_spans_finish(true);
}

/* The caller holds the statistics lock. Returns null if memory has run out. */
static struct lt_span *append_span(struct track *track, const struct lt_span *initial) {
  struct lt_span *span = track->spare;
  if (span) {
    track->spare = span->next;
    track->spare_count--;
  } else {
    span = calloc(1, sizeof *span);
  }
  if (!span)
    return NULL;
  void *events[] = {span->events[0], span->events[1]};
  *span = *initial;
  memcpy((void *)span->events, (void *)events, sizeof events);
  span->track = track;
  *(track->first ? &track->last->next : &track->first) = span;
  track->last = span;
  track->count++;
  return span;
}

struct lt_span *lt_span_begin(struct lt_queue *queue, struct lt_counter *counter, size_t bytes,
                              const struct lt_launch *launch) {
  if (!lt_settings()->profile && !lt_settings()->trace)
    return NULL;
  struct lt_span initial = {.counter = counter, .bytes = bytes, .submitted = lt_clock_now()}, *span;
  if (launch) {
    memcpy(initial.groups, launch->groups, sizeof initial.groups);
    memcpy(initial.items, launch->items, sizeof initial.items);
  }
  if (!queue) {
    span = malloc(sizeof *span);
    return span ? memcpy(span, &initial, sizeof initial) : NULL;
  }
  if (!lt_device_is_open(lt_queue_device(queue)))
    return NULL;
  lt_exit_set_step(LT_EXIT_TIMING, finish_before_driver_exits);
  lt_statistics_lock();
  struct track *track = track_of(queue);
  lt_statistics_unlock();
  if (!track)
    return NULL;
  lt_lock_acquire(&track->submitting);
  lt_statistics_lock();
  span = append_span(track, &initial);
  lt_statistics_unlock();
  if (!span)
    lt_lock_release(&track->submitting);
  else if (lt_queue_submit_callback(queue, open_step, span))
    span->lacks_event = true;
  return span;
}

void lt_span_end(struct lt_span *span, bool was_submitted) {
  if (!span)
    return;
  struct track *track = span->track;
  struct lt_queue *queue = track ? track->queue : NULL;
  /* A borrowed queue's caller waits for the operation, so the trace needs no "submit" event. */
  if (queue && lt_queue_is_borrowed(queue) && was_submitted) {
    close_step(queue, span, true);
    lt_lock_release(&track->submitting);
    return;
  }
  uint64_t now = lt_clock_now();
  lt_statistics_lock();
  span->is_discarded = !was_submitted;
  if (!queue) {
    record(span, true, span->submitted, now);
  } else if (lt_settings()->trace && was_submitted) {
    char name[1024];
    struct lt_trace_event event = describe(span, name, sizeof name);
    event.category = "submit";
    event.began = span->submitted;
    event.ended = now;
    lt_trace_add(0, &event);
  }
  lt_statistics_unlock();
  if (!queue) {
    free(span);
    return;
  }
  lt_queue_submit_callback(queue, close_step, span);
  lt_lock_release(&track->submitting);
}

void lt_spans_collect(struct lt_queue *queue) {
  struct track *track = *lt_queue_diagnostics_slot(queue);
  if (!is_of_this_process(track))
    return;
  lt_statistics_lock();
  collect(track);
  lt_statistics_unlock();
}

/* Sleeps for one interval, or returns false if the deadline has passed. The caller holds the
 * statistics lock, which is released meanwhile. */
static bool sleep_before_deadline(uint64_t deadline) {
  if (lt_clock_now() >= deadline)
    return false;
  lt_statistics_unlock();
  nanosleep(&(struct timespec){0, POLL_INTERVAL_NS}, NULL);
  lt_statistics_lock();
  return true;
}

void lt_spans_release(struct lt_queue *queue) {
  struct track *track = *lt_queue_diagnostics_slot(queue);
  if (!is_of_this_process(track))
    return;
  lt_statistics_lock();
  uint64_t deadline = lt_clock_now() + TIMEOUT_NS;
  do /* the queue's work has finished, but the event after it may not have */
    collect(track);
  while (track->first && sleep_before_deadline(deadline));
  lt_list_remove(&track->link);
  for (struct lt_span *span; (span = track->first); destroy(span, queue)) {
    record_unfinished(span);
    track->first = span->next;
  }
  for (struct lt_span *span; (span = track->spare); destroy(span, queue))
    track->spare = span->next;
  lt_statistics_unlock();
  free(track);
}

/* Returns whether any span has yet to be recorded. The caller holds the statistics lock. */
static bool collect_all(void) {
  bool any_left = false;
  LT_LIST_EACH (link, &tracks) {
    struct track *track = LT_CONTAINER(link, struct track, link);
    if (!is_of_this_process(track))
      continue;
    collect(track);
    any_left |= track->first && !track->last->is_recorded;
  }
  return any_left;
}

void lt_spans_finish(bool may_wait) {
  uint64_t deadline = may_wait ? lt_clock_now() + TIMEOUT_NS : 0;
  lt_statistics_lock();
  while (collect_all() && sleep_before_deadline(deadline)) {
  }
  lt_statistics_unlock();
  lt_spans_abandon();
}

void lt_spans_abandon(void) {
  lt_statistics_lock();
  LT_LIST_EACH (link, &tracks) {
    struct track *track = LT_CONTAINER(link, struct track, link);
    for (struct lt_span *span = is_of_this_process(track) ? track->first : NULL; span;
         span = span->next)
      record_unfinished(span);
  }
  lt_statistics_unlock();
}
