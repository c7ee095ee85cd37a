/* Tells observers what happens: an OMPT tool, the user who set LIBOMPTARGET_INFO, and the library
 * of core/diagnostics.h. With none, each place costs one test of one word. */
#pragma once
#include "mapping/construct.h"
#include "omp/program/module.h"

/* The low bits are LIBOMPTARGET_INFO's. */
extern _Atomic uint64_t lt_omp_watchers;
#define OMP_WATCHED_BY_TOOL ((uint64_t)1 << 32)
#define OMP_WATCHED_BY_OBSERVER ((uint64_t)1 << 33)

static inline bool lt_omp_is_watched(void) {
  return LT_UNLIKELY(atomic_load_explicit(&lt_omp_watchers, memory_order_acquire));
}

/* Finds out who is watching. Called before a device is first used. */
void lt_omp_watch_start(void);

/* These are cheap enough to call whether or not anyone is watching. Each is reported once. */
void lt_omp_watch_device(struct omp_device *device);
void lt_omp_watch_load(struct omp_module *module);
void lt_omp_watch_unload(struct omp_module *module);
void lt_omp_watch_ending(void); /* no library is left */
void lt_omp_watch_failure(struct omp_device *device);

/* Numbered as OMPT numbers them. */
enum omp_data_kind {
  OMP_DATA_ALLOC = 1,
  OMP_DATA_TO_DEVICE,
  OMP_DATA_FROM_DEVICE,
  OMP_DATA_DELETE,
  OMP_DATA_ASSOCIATE,
  OMP_DATA_DISASSOCIATE,
};

struct omp_data_event {
  enum omp_data_kind kind;
  const void *from;
  void *to;                                         /* of an allocation, known only at the end */
  const struct omp_device *from_device, *to_device; /* null for the host */
  size_t size;
  const char *name;
  struct omp_construct *construct; /* null for a routine */
  bool has_begun;
  uint64_t operation;

  const char *routine;         /* if there is no construct */
  struct lt_queue *queue;      /* of a routine's copy */
  struct omp_mapping *mapping; /* that is allocated or deleted */
  const struct omp_item *item; /* that a construct maps or copies */
  bool is_pointer;             /* the copy attaches a pointer */
  lt_status failure;           /* of a copy, at its end */

  /* From the observer. */
  size_t guard; /* the bytes that a mapping needs at each end; a multiple of LT_ALIGNMENT */
  struct lt_span *span;
  uint64_t began;
};

void lt_omp_watch_data_begin_now(struct omp_data_event *event);
void lt_omp_watch_data_end_now(struct omp_data_event *event);

static inline void lt_omp_watch_data_begin(struct omp_data_event *event) {
  if (lt_omp_is_watched())
    lt_omp_watch_data_begin_now(event);
}

static inline void lt_omp_watch_data_end(struct omp_data_event *event) {
  if (LT_UNLIKELY(event->has_begun))
    lt_omp_watch_data_end_now(event);
}

/* The rest are called only if someone is watching. */

void lt_omp_watch_construct_begin(struct omp_construct *construct);
void lt_omp_watch_construct_end(struct omp_construct *construct);

/* The table's lock is held, and the construct has moved its counts. */
void lt_omp_watch_counts(const struct omp_construct *construct);

/* The item's pointer, in its holder, now leads to its mapping. */
void lt_omp_watch_attachment(const struct omp_item *item);

/* A mapping that has a shadow is about to lose its memory. The registry's lock may be held. */
void lt_omp_watch_forget(struct omp_mapping *mapping);

/* The mappings, linked by `next`, are about to be freed. */
void lt_omp_watch_deletions(struct omp_construct *construct, const struct omp_mapping *mappings);

uint64_t lt_omp_watch_launch_begin(struct omp_construct *construct, const struct omp_kernel *kernel,
                                   const struct tgt_kernel_args *args,
                                   const struct lt_launch *launch);
void lt_omp_watch_launch_end(struct omp_construct *construct, const struct tgt_kernel_args *args,
                             uint64_t operation);

/* The observer's side of the calls above. */
struct omp_diagnostics {
  void (*construct_begin)(struct omp_construct *construct);
  void (*construct_end)(struct omp_construct *construct);
  void (*counts)(const struct omp_construct *construct);
  void (*data_begin)(struct omp_data_event *event, const void *caller);
  void (*data_end)(struct omp_data_event *event);
  void (*attachment)(const struct omp_item *item);
  void (*forget)(struct omp_mapping *mapping);
  void (*launch_begin)(struct omp_construct *construct, struct lt_symbol *kernel, uint32_t version,
                       const struct lt_launch *launch);
  void (*launch_end)(struct omp_construct *construct);
};
