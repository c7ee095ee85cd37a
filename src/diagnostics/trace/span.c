/* A span is two steps in the queue, one on each side of the operation. On a GPU each records an
 * event of the driver's; on the CPU device each reads the clock. */
#include "diagnostics/trace/span.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base/settings.h"
#include "core/queue/instrumentation.h"
#include "diagnostics/trace/timeline.h"

enum { MOST_UNCOLLECTED = 32, MOST_SPARE = 64, PATIENCE_NS = 2000000000, NAP_NS = 100000 };

struct lt_span {
  struct lt_span *next;
  struct lt_track *track; /* null if it is timed on the host */
  struct lt_tally *tally;
  size_t bytes;
  uint32_t groups[3], items[3];
  uint64_t submitted, began, ended;
  void *events[2];
  bool is_refused, lacks_event;
  bool is_closed; /* both steps have run */
  bool is_booked;
};

/* One queue's spans. The ledger's lock guards the lists. */
struct lt_track {
  struct lt_list link;
  struct lt_queue *queue;
  unsigned generation;
  struct lt_lock submitting; /* keeps other threads' operations out from between the steps */
  struct lt_span *first, *last, *spare;
  size_t count, spare_count;
  uint64_t row, busy_until;
};

/* A device's last event, and when that was on the host's clock. */
struct clock {
  void *event;
  uint64_t time;
};

static struct lt_list tracks = LT_LIST_INIT(tracks);

/* Returns null for a device that has no streams. */
static const struct lt_stream_ops *stream_ops(const struct lt_queue *queue) {
  return lt_queue_device(queue)->backend->streams;
}

const char *lt_topic_name(uintptr_t topic) {
  static const char *const names[] = {"kernel",          "to device", "from device",
                                      "between devices", "fill",      "map"};
  return names[topic];
}

static struct lt_trace_event describe(const struct lt_span *span, char *name, size_t room) {
  const struct lt_subject *subject = &span->tally->subject;
  bool is_kernel = subject->topic == LT_TOPIC_KERNEL;
  const struct lt_place *place = subject->place;
  if (is_kernel && place->file)
    snprintf(name, room, "%s %s", subject->name, lt_place_text(place, false).text);
  else if (is_kernel)
    snprintf(name, room, "%s", place->line ? place->code : subject->name);
  else
    snprintf(name, room, "%s: %s", lt_topic_name(subject->topic), subject->name);
  return (struct lt_trace_event){.category = is_kernel ? "kernel" : "transfer",
                                 .name = name,
                                 .place = subject->place,
                                 .device = subject->device,
                                 .bytes = span->bytes,
                                 .groups = is_kernel ? span->groups : NULL,
                                 .items = span->items};
}

/* The lock is held from here on, unless a function takes it. */

static void book(struct lt_span *span, bool is_timed, uint64_t began, uint64_t ended) {
  if (span->is_booked || span->is_refused)
    return;
  span->is_booked = true;
  span->tally->totals.count++;
  span->tally->totals.bytes += span->bytes;
  if (is_timed)
    lt_tally_time(span->tally, ended - began);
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

static void book_unfinished(struct lt_span *span) {
  uint64_t time = lt_max(span->submitted, span->track->busy_until);
  book(span, false, time, time);
}

/* The device tells only how far apart two events are. Each span is placed after the one before it,
 * and the host's clock bounds it on both sides, so errors do not add up. */
static bool book_from_events(struct lt_span *span) {
  const struct lt_queue *queue = span->track->queue;
  const struct lt_device *device = lt_queue_device(queue);
  int64_t length, gap;
  if (stream_ops(queue)->event_elapsed(device->context, span->events[0], span->events[1], &length))
    return false;
  length = length < 0 ? 0 : length;
  struct clock *clock =
      lt_ledger_slot(LT_SHELF_CLOCKS, (const void *)&device, sizeof(void *), sizeof *clock);
  uint64_t began = span->began;
  if (clock && clock->event &&
      !stream_ops(queue)->event_elapsed(device->context, clock->event, span->events[0], &gap))
    began = lt_min(clock->time + (uint64_t)gap, lt_clock_now() - (uint64_t)length);
  began = lt_max(began, lt_max(span->began, span->track->busy_until));
  book(span, true, began, began + (uint64_t)length);
  if (clock) {
    void *earlier = clock->event;
    *clock = (struct clock){span->events[1], began + (uint64_t)length};
    span->events[1] = earlier;
  }
  return true;
}

static bool try_book(struct lt_span *span) {
  const struct lt_queue *queue = span->track->queue;
  if (!span->is_closed)
    return false;
  if (!stream_ops(queue) && !span->lacks_event) {
    book(span, true, span->began, span->ended);
    return true;
  }
  bool done = true;
  bool failed = span->lacks_event || stream_ops(queue)->event_poll(lt_queue_device(queue)->context,
                                                                   span->events[1], &done);
  if (failed || (done && !book_from_events(span)))
    book_unfinished(span);
  return failed || done;
}

static void destroy(struct lt_span *span, struct lt_queue *queue) {
  for (size_t i = 0; i < 2; i++)
    if (span->events[i] && lt_device_is_open(lt_queue_device(queue)))
      stream_ops(queue)->event_destroy(lt_queue_device(queue)->context, span->events[i]);
  free(span);
}

static void collect(struct lt_track *track) {
  for (struct lt_span *span; (span = track->first) && try_book(span); track->count--) {
    track->first = span->next;
    if (track->spare_count == MOST_SPARE) {
      destroy(span, track->queue);
      continue;
    }
    span->next = track->spare;
    track->spare = span;
    track->spare_count++;
  }
}

/* One from before a fork holds the parent's work. */
static bool is_ours(const struct lt_track *track) {
  return track && track->generation == lt_fork_generation();
}

static struct lt_track *track_of(struct lt_queue *queue) {
  struct lt_track *track = *lt_queue_diagnostics_slot(queue);
  if (is_ours(track))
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

static void mark(struct lt_queue *queue, struct lt_span *span, void **event) {
  void *context = lt_queue_device(queue)->context;
  if (stream_ops(queue) &&
      ((!*event && stream_ops(queue)->event_create(context, true, event)) ||
       stream_ops(queue)->event_record(context, *event, lt_queue_stream(queue))))
    span->lacks_event = true;
}

static bool open_step(struct lt_queue *queue, void *data, bool may_block) {
  struct lt_span *span = data;
  if (!stream_ops(queue) && !may_block && span->tally->subject.topic == LT_TOPIC_KERNEL)
    return false; /* the kernel will run on the queue's thread, which has yet to wake */
  span->began = lt_clock_now();
  mark(queue, span, &span->events[0]);
  return true;
}

static bool close_step(struct lt_queue *queue, void *data, bool may_block) {
  (void)may_block;
  struct lt_span *span = data;
  span->ended = lt_clock_now();
  mark(queue, span, &span->events[1]);
  lt_ledger_lock();
  span->is_closed = true;
  if (!stream_ops(queue) || span->track->count > MOST_UNCOLLECTED)
    collect(span->track);
  lt_ledger_unlock();
  return true;
}

static void finish_patiently(void) { lt_spans_finish(true); }

static struct lt_span *add_to(struct lt_track *track, const struct lt_span *wanted) {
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
  *span = *wanted;
  memcpy((void *)span->events, (void *)events, sizeof events);
  span->track = track;
  *(track->first ? &track->last->next : &track->first) = span;
  track->last = span;
  track->count++;
  return span;
}

struct lt_span *lt_span_begin(struct lt_queue *queue, struct lt_tally *tally, size_t bytes,
                              const struct lt_launch *launch) {
  if (!lt_settings()->profile && !lt_settings()->trace)
    return NULL;
  struct lt_span wanted = {.tally = tally, .bytes = bytes, .submitted = lt_clock_now()}, *span;
  if (launch) {
    memcpy(wanted.groups, launch->groups, sizeof wanted.groups);
    memcpy(wanted.items, launch->items, sizeof wanted.items);
  }
  if (!queue) {
    span = malloc(sizeof *span);
    return span ? memcpy(span, &wanted, sizeof wanted) : NULL;
  }
  if (!lt_device_is_open(lt_queue_device(queue)))
    return NULL;
  static atomic_uint families_watched;
  if (stream_ops(queue))
    lt_device_at_exit(lt_queue_device(queue), &families_watched, finish_patiently);
  lt_ledger_lock();
  struct lt_track *track = track_of(queue);
  lt_ledger_unlock();
  if (!track)
    return NULL;
  lt_lock_acquire(&track->submitting);
  lt_ledger_lock();
  span = add_to(track, &wanted);
  lt_ledger_unlock();
  if (!span)
    lt_lock_release(&track->submitting);
  else if (lt_queue_step(queue, open_step, span))
    span->lacks_event = true;
  return span;
}

void lt_span_end(struct lt_span *span, bool was_submitted) {
  if (!span)
    return;
  struct lt_track *track = span->track;
  struct lt_queue *queue = track ? track->queue : NULL;
  if (queue && lt_queue_is_borrowed(queue) && was_submitted) {
    close_step(queue, span, true);
    lt_lock_release(&track->submitting);
    return;
  }
  uint64_t now = lt_clock_now();
  lt_ledger_lock();
  span->is_refused = !was_submitted;
  if (!queue) {
    book(span, true, span->submitted, now);
  } else if (lt_settings()->trace && was_submitted) {
    char name[1024];
    struct lt_trace_event event = describe(span, name, sizeof name);
    event.category = "submit";
    event.began = span->submitted;
    event.ended = now;
    lt_trace_add(0, &event);
  }
  lt_ledger_unlock();
  if (!queue) {
    free(span);
    return;
  }
  lt_queue_step(queue, close_step, span);
  lt_lock_release(&track->submitting);
}

void lt_spans_collect(struct lt_queue *queue) {
  struct lt_track *track = *lt_queue_diagnostics_slot(queue);
  if (!is_ours(track))
    return;
  lt_ledger_lock();
  collect(track);
  lt_ledger_unlock();
}

/* Lets go of the lock meanwhile. False once the time is up. */
static bool nap_until(uint64_t deadline) {
  if (lt_clock_now() >= deadline)
    return false;
  lt_ledger_unlock();
  nanosleep(&(struct timespec){0, NAP_NS}, NULL);
  lt_ledger_lock();
  return true;
}

void lt_spans_release(struct lt_queue *queue) {
  struct lt_track *track = *lt_queue_diagnostics_slot(queue);
  if (!is_ours(track))
    return;
  lt_ledger_lock();
  uint64_t deadline = lt_clock_now() + PATIENCE_NS;
  do /* its work is over, but the last event may not be */
    collect(track);
  while (track->first && nap_until(deadline));
  lt_list_remove(&track->link);
  for (struct lt_span *span; (span = track->first); destroy(span, queue)) {
    book_unfinished(span);
    track->first = span->next;
  }
  for (struct lt_span *span; (span = track->spare); destroy(span, queue))
    track->spare = span->next;
  lt_ledger_unlock();
  free(track);
}

static bool collect_all(void) {
  bool any_left = false;
  LT_LIST_EACH (link, &tracks) {
    struct lt_track *track = LT_CONTAINER(link, struct lt_track, link);
    if (!is_ours(track))
      continue;
    collect(track);
    any_left |= track->first && !track->last->is_booked;
  }
  return any_left;
}

void lt_spans_finish(bool patiently) {
  uint64_t deadline = patiently ? lt_clock_now() + PATIENCE_NS : 0;
  lt_ledger_lock();
  while (collect_all() && nap_until(deadline)) {
  }
  LT_LIST_EACH (link, &tracks) {
    struct lt_track *track = LT_CONTAINER(link, struct lt_track, link);
    for (struct lt_span *span = is_ours(track) ? track->first : NULL; span; span = span->next)
      book_unfinished(span);
  }
  lt_ledger_unlock();
}
