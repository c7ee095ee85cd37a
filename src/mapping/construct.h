/* One construct in progress, and the steps that it is made of. It belongs to one thread. */
#pragma once
#include "mapping/stream_context.h"

/* Numbered as OMPT numbers them. */
enum omp_construct_kind { OMP_TARGET = 1, OMP_ENTER_DATA, OMP_EXIT_DATA, OMP_UPDATE };

enum omp_role {
  OMP_ROLE_DATA,    /* is mapped, or with a size of 0 only looked up */
  OMP_ROLE_LITERAL, /* its base is its value */
  OMP_ROLE_PRIVATE, /* gets a copy of its own */
  OMP_ROLE_ATTACH,  /* links a pointer to data that other items map */
  OMP_ROLE_CAPTURE, /* the same for a field of a lambda */
  OMP_ROLE_STRIDED,
};

/* One list item, or one piece that a mapper made of it. */
struct omp_item {
  char *base, *begin;
  size_t size;
  uint64_t type;
  const char *name;
  char *pointer;    /* the address of the pointer, or descriptor, whose value `base` is; or null */
  int32_t argument; /* its index in the construct's arrays, or -1 for a mapper's piece */
  uint8_t role;
  bool makes_mapping, copies_back;
  bool is_new, holder_is_new; /* this construct made them, through this item or another */

  /* The construct is a user of both, until it releases them. */
  struct omp_mapping *mapping;       /* of the data */
  struct omp_mapping *holder;        /* of the pointer; for a private item, its copy */
  struct omp_attachment *attachment; /* if this item sent the pointer */
};

enum { OMP_INLINE_ITEMS = 32 };

struct omp_construct {
  enum omp_construct_kind kind;
  bool is_deferred; /* nowait */
  const struct tgt_ident *where;
  const void *region; /* set for `target` alone */
  struct omp_device *device;
  struct omp_lane *lane;

  struct omp_item *items, *end;
  size_t capacity;

  /* While a mapper runs: the item's storage, and the part to keep to, or zeros. */
  struct lt_range whole, part;
  bool skips_pieces;
  lt_status push_failure;

  bool holds_mappings; /* as a user of them */
  bool owns_mappings;
  bool has_launched;
  bool uses_scratch; /* for its new mappings, which it then owns until it ends */

  /* For an OMPT tool. */
  const void *caller;
  uint64_t tool_id, tool_data;

  /* For the observer, which sets them before it reads them. */
  const struct lt_place *place;
  uint64_t began;
  struct lt_span *span;
  struct lt_inspection *inspection;

  struct omp_item inline_items[OMP_INLINE_ITEMS];
};

#define OMP_EACH_ITEM(item, construct) \
  for (struct omp_item * (item) = (construct)->items; (item) != (construct)->end; (item)++)

/* items.c */

/* Turns the arrays into items, running the mappers. */
lt_status lt_omp_items_read(struct omp_construct *construct, const struct tgt_maps *maps);
void lt_omp_items_free(struct omp_construct *construct);

/* What stands for the item's base on the device: the host's value if nothing does. */
static inline char *lt_omp_item_device_base(const struct omp_item *item) {
  const struct omp_mapping *mapping = item->role == OMP_ROLE_PRIVATE ? item->holder : item->mapping;
  const char *base = item->role == OMP_ROLE_PRIVATE && item->pointer ? item->pointer : item->base;
  return mapping ? lt_omp_translate(mapping, base) : item->base;
}

/* False for `use_device_ptr` and `use_device_addr`, which only ask for an address, and for a
 * pointer to a mapping's end, which may be meant for whatever comes next. */
static inline bool lt_omp_item_is_counted(const struct omp_item *item) {
  return item->role == OMP_ROLE_DATA && item->mapping &&
         (item->size ||
          (!(item->type & TGT_MAP_RETURN) && (uintptr_t)item->begin != item->mapping->host.end));
}

/* lookup.c. The table's lock is held for all but the last two. */

/* Finds the mappings of all data items, and with `pointers` of the items that link pointers too.
 * Lets go of the lock as often as it has to wait for one. Sets *missing to the scratch memory that
 * the data which is not there would take, and to 0 if all is there. */
lt_status lt_omp_look_up(struct omp_construct *construct, bool pointers, size_t *missing);

/* These look one item up again, after the construct has made mappings. */
void lt_omp_look_up_holder(struct omp_construct *construct, struct omp_item *item);
void lt_omp_look_up_item(struct omp_construct *construct, struct omp_item *item);

/* Checks what was found for a data item, and makes the construct a user of it. */
lt_status lt_omp_hold(struct omp_construct *construct, struct omp_item *item);

/* Looks up and holds the data items that are present, for a construct that makes no mapping. */
lt_status lt_omp_hold_present(struct omp_construct *construct);

/* Lets other constructs have the mappings that this one has filled. Its copies have finished. */
void lt_omp_publish(struct omp_construct *construct);

/* Removes the mappings that this one has emptied, and stops being a user of any. */
void lt_omp_release(struct omp_construct *construct);

/* enter.c: counts references, makes the mappings that are missing, and queues their copies. */
lt_status lt_omp_enter(struct omp_construct *construct);

/* attach.c: queues the device's values of pointers. */
lt_status lt_omp_attach(struct omp_construct *construct);

/* leave.c: counts references down and queues the copies back. Earlier work has finished. */
lt_status lt_omp_leave(struct omp_construct *construct);

/* update.c: queues the copies of `target update`. */
lt_status lt_omp_update(struct omp_construct *construct, const struct tgt_maps *maps);

/* transfer.c */

/* Queues an upload into `holder`. The bytes of a pointer need to last only for the call. */
lt_status lt_omp_send_value(struct omp_construct *construct, const struct omp_item *item,
                            const struct omp_mapping *holder, char *to, const void *from,
                            size_t size);

/* Queues a copy of the part of a host range that is in the mapping, passing over
 * attached pointers. `direction` is TGT_MAP_TO or TGT_MAP_FROM. */
lt_status lt_omp_transfer(struct omp_construct *construct, const struct omp_item *item,
                          struct omp_mapping *mapping, const char *begin, size_t size,
                          unsigned direction);

/* On a GPU, those two keep small copies back to merge them. This sends them on their way. */
lt_status lt_omp_flush_batch(struct omp_construct *construct);

static inline lt_status lt_omp_end_transfers(struct omp_construct *construct) {
  return LT_UNLIKELY(construct->lane->batch.count) ? lt_omp_flush_batch(construct) : NULL;
}
