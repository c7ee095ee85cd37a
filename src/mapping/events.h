/* How the mapping engine reports what it does: through one table, which a front end installs. With
 * none installed, each report costs one test of one word. */
#pragma once
#include <stdatomic.h>

#include "base/error.h"

struct lt_construct;
struct lt_map_device;
struct lt_map_item;
struct lt_mapping;

/* Numbered as OMPT numbers them. */
enum lt_data_kind {
  LT_DATA_ALLOC = 1,
  LT_DATA_TO_DEVICE,
  LT_DATA_FROM_DEVICE,
  LT_DATA_DELETE,
  LT_DATA_ASSOCIATE,
  LT_DATA_DISASSOCIATE,
};

/* One operation on memory, by a construct or by a routine that the program called. It lives on the
 * stack of whoever performs the operation. An allocation that fails has a begin and no end. */
struct lt_data_event {
  enum lt_data_kind kind;
  const void *from;
  void *to;                                            /* of an allocation, known only at the end */
  const struct lt_map_device *from_device, *to_device; /* null for the host */
  size_t size;
  lt_status failure; /* of a copy, at its end */

  struct lt_construct *construct; /* null for a routine */
  const struct lt_map_item *item; /* that the construct maps or copies */
  struct lt_mapping *mapping;     /* that the construct allocates or deletes */
  bool is_pointer;                /* the copy attaches a pointer */

  const char *routine;    /* its name, if there is no construct */
  struct lt_queue *queue; /* of a routine's copy */

  const struct lt_map_events *reported_to; /* null until the begin has been reported */

  /* The listener sets the rest. */
  size_t guard; /* spare bytes to allocate at each end of a mapping; a multiple of LT_ALIGNMENT */
  uint64_t operation_id, began;
  struct lt_span *span;
};

/* Each is called on the thread that does the work. Only `counted` has the table's lock held. */
struct lt_map_events {
  /* The construct has found its items' mappings and changed their counts, but copied nothing. */
  void (*counted)(const struct lt_construct *construct);

  void (*data_begin)(struct lt_data_event *event);
  void (*data_end)(struct lt_data_event *event);

  /* The item's pointer, in its `pointer_mapping`, now leads to its mapping. */
  void (*attached)(const struct lt_map_item *item);

  /* A mapping that has a shadow is about to lose its memory. If that is because its library is
   * being withdrawn, the front end may hold a lock of its own. */
  void (*destroying)(struct lt_mapping *mapping);
};

/* Null while nobody listens. It may change at any time.
 * A table lasts as long as the process. */
extern const struct lt_map_events *_Atomic lt_map_installed_events;

static inline const struct lt_map_events *lt_map_events(void) {
  return atomic_load_explicit(&lt_map_installed_events, memory_order_acquire);
}

static inline bool lt_map_is_observed(void) { return LT_UNLIKELY(lt_map_events()); }

#define LT_MAP_REPORT(event, argument)                        \
  do {                                                        \
    const struct lt_map_events *lt_events_ = lt_map_events(); \
    if (LT_UNLIKELY(lt_events_))                              \
      lt_events_->event(argument);                            \
  } while (0)

static inline void lt_data_event_begin(struct lt_data_event *event) {
  event->reported_to = lt_map_events();
  if (LT_UNLIKELY(event->reported_to))
    event->reported_to->data_begin(event);
}

static inline void lt_data_event_end(struct lt_data_event *event) {
  if (LT_UNLIKELY(event->reported_to))
    event->reported_to->data_end(event);
}
