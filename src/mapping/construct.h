/* The mapping engine's way in: one construct's work on a device's data.
 *
 * A front end keeps the construct on its stack, and makes these calls on one thread:
 *
 *   lt_construct_init
 *   lt_construct_add_item, for each list item
 *   lt_construct_start
 *   lt_construct_move_data; or lt_construct_before_kernel, a launch on `context->queue`,
 *     lt_construct_wait_for_kernel and lt_construct_after_kernel
 *   lt_construct_stop
 *   lt_construct_destroy
 *
 * Nothing is rolled back when a step fails. No lock is held then, but the counts that the construct
 * has changed stay changed, it still owns the mappings that it was filling or copying back, and
 * copies may be in flight. So the front end must either end the process or call
 * lt_map_table_abandon, lest other threads wait for ever. It still makes the last two calls. */
#pragma once
#include <stdlib.h>

#include "mapping/stream_context.h"

/* Numbered as OMPT numbers them. `target data` is an enter and an exit. */
enum lt_construct_kind {
  LT_CONSTRUCT_TARGET = 1,
  LT_CONSTRUCT_ENTER_DATA,
  LT_CONSTRUCT_EXIT_DATA,
  LT_CONSTRUCT_UPDATE
};

enum { LT_SECTION_MAX_RANK = 32 };

/* An array section with strides, as runs of adjacent bytes on a grid. */
struct lt_section {
  struct lt_section *next;
  size_t run; /* the length of each */
  size_t rank;
  struct {
    size_t count, stride;
  } dimensions[LT_SECTION_MAX_RANK]; /* outermost first; strides are in bytes */
};

/* One list item of a clause, or one component that a mapper made of it. */
struct lt_map_item {
  /* The front end sets these. */
  char *base;  /* the array or struct that it is part of, whose device address a kernel gets */
  char *begin; /* its first byte; `begin` plus `size` does not wrap */
  size_t size;
  char *pointer;    /* the address of the pointer, or descriptor, whose value is `base`; or null */
  const void *name; /* for lt_source_expression; or null */
  const struct lt_section *section;     /* if an update skips some of the `size` bytes */
  const struct lt_map_library *library; /* for LT_ROLE_GLOBAL: whose image `base` is in */
  unsigned flags;                       /* of enum lt_map_flag */
  int32_t argument; /* its position in the compiler's list; -1 if from a mapper */
  int32_t parent;   /* the position of the item that it is a member of; or -1 */
  uint8_t role;     /* an lt_map_role */

  /* The rest are the engine's, and start as zeros. */
  bool makes_mapping, copies_back;
  bool is_too_wide;            /* an exit finds only a part of it mapped, and treats it as absent */
  bool is_new, pointer_is_new; /* this construct made the mapping, through this item or another */

  /* The construct is one of the `users` of these three, until it releases them. */
  struct lt_mapping *mapping;         /* of the data; null if it is not mapped */
  struct lt_mapping *pointer_mapping; /* the mapping in which `pointer` itself lies */
  struct lt_mapping *private_copy;
  struct lt_map_attachment *attachment; /* if this item sent the pointer's value */
};

enum { LT_INLINE_ITEMS = 32 };

struct lt_construct {
  enum lt_construct_kind kind;
  bool is_deferred; /* nowait */
  struct lt_source source;
  struct lt_map_device *device;
  struct lt_stream_context *context; /* null until it has started */

  struct lt_map_item *items, *end;
  size_t capacity;
  struct lt_section *sections;
  struct lt_shared_block *shared_blocks; /* those that it has made, until it has mapped its data */

  bool has_globals;      /* some item has LT_ROLE_GLOBAL */
  bool makes_copies;     /* although the device maps in place */
  bool retains_mappings; /* it is a user of some */
  bool owns_mappings;
  bool uses_scratch; /* its new mappings lie there, so it owns them until it ends */

  /* For the diagnostics, which set them before they read them. */
  const struct lt_place *place;
  uint64_t began;
  struct lt_span *span;
  struct lt_kernel_check *kernel_check;

  struct lt_map_item inline_items[LT_INLINE_ITEMS];
};

#define LT_EACH_ITEM(item, construct) \
  for (struct lt_map_item * (item) = (construct)->items; (item) != (construct)->end; (item)++)

/* Sets the fields one by one, since the items are most of the struct and need no clearing. */
static inline void lt_construct_init(struct lt_construct *construct, enum lt_construct_kind kind,
                                     bool is_deferred, struct lt_source source,
                                     struct lt_map_device *device) {
  construct->kind = kind;
  construct->is_deferred = is_deferred;
  construct->source = source;
  construct->device = device;
  construct->context = NULL;
  construct->items = construct->end = construct->inline_items;
  construct->capacity = LT_INLINE_ITEMS;
  construct->sections = NULL;
  construct->has_globals = false;
  construct->shared_blocks = NULL;
  construct->makes_copies = construct->retains_mappings = construct->owns_mappings =
      construct->uses_scratch = false;
}

/* For lt_construct_add_item. Returns false if there is no memory. */
bool lt_construct_grow(struct lt_construct *construct);

/* Appends an item for the caller to fill in whole, or returns null if there is no memory. Earlier
 * items may move. */
static inline struct lt_map_item *lt_construct_add_item(struct lt_construct *construct) {
  bool is_full = construct->end == construct->items + construct->capacity;
  return LT_UNLIKELY(is_full) && !lt_construct_grow(construct) ? NULL : construct->end++;
}

/* Returns a zeroed section that lasts as long as the construct, or null if there is no memory. */
struct lt_section *lt_construct_add_section(struct lt_construct *construct);

/* Acquires a stream context on the open device. Fails if its table has been abandoned. */
static inline lt_status lt_construct_start(struct lt_construct *construct) {
  LT_TRY(construct->device->table.failure);
  return lt_stream_context_acquire(construct->device, &construct->context);
}

/* Does all of an enter, an exit or an update, and blocks until its copies have finished. An item
 * with LT_MAP_RETURN_ADDRESS has its device address written to `addresses[item->argument]`. */
lt_status lt_construct_move_data(struct lt_construct *construct, void **addresses);

/* Maps a `target` region's data. It may block for other constructs, for an image to load, or for
 * its own uploads. But copies may still be queued, or waiting in scratch memory, when it
 * returns: the caller calls lt_stream_context_send_scratch and then queues the kernel. */
lt_status lt_construct_before_kernel(struct lt_construct *construct);

/* Blocks until the kernel that the caller has queued has finished. */
lt_status lt_construct_wait_for_kernel(struct lt_construct *construct);

/* Unmaps the region's data, and blocks until its results are on the host. */
lt_status lt_construct_after_kernel(struct lt_construct *construct);

/* Releases the stream context, if it has one. The items can still be read. */
static inline void lt_construct_stop(struct lt_construct *construct) {
  if (construct->context)
    lt_stream_context_release(construct->device, construct->context);
}

/* Frees the items. */
static inline void lt_construct_destroy(struct lt_construct *construct) {
  if (construct->items != construct->inline_items)
    free(construct->items);
  for (struct lt_section *section; (section = construct->sections); free(section))
    construct->sections = section->next;
}

/* Whether any data item that has one of `flags`, or any at all if that is 0, was on the device
 * before the construct began. The host's values may then be out of date. */
bool lt_construct_has_data_on_device(struct lt_construct *construct, unsigned flags);

/* Returns the device address that stands for the item's base, or the host's if there is none. */
static inline char *lt_map_item_device_base(const struct lt_map_item *item) {
  const struct lt_mapping *mapping =
      item->role == LT_ROLE_PRIVATE ? item->private_copy : item->mapping;
  const char *base = item->role == LT_ROLE_PRIVATE && item->pointer ? item->pointer : item->base;
  return mapping ? lt_mapping_translate(mapping, base) : item->base;
}

static inline struct lt_label lt_map_item_label(const struct lt_construct *construct,
                                                const struct lt_map_item *item) {
  return lt_data_label(construct->source, item->name, (uintptr_t)item->begin, item->size);
}
