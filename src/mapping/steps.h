/* The steps that construct.c makes a construct of. Private to the engine.
 *
 * A step that fails returns with the table's lock as it found it, and undoes nothing; construct.h
 * says what the front end must do then. */
#pragma once
#include "mapping/construct.h"
#include "mapping/events.h"

static inline bool lt_map_item_has_data(const struct lt_map_item *item) {
  return item->role == LT_ROLE_DATA && item->size;
}

/* Whether the mappings that the construct makes use the host's memory. Under unified shared memory
 * only `close` makes any, and that asks for a copy. */
static inline bool lt_construct_maps_in_place(const struct lt_construct *construct) {
  return LT_UNLIKELY(construct->device->maps_in_place) && !construct->makes_copies &&
         !construct->device->shares_host_memory;
}

/* Whether the item changes its mapping's count. `use_device_ptr` and `use_device_addr` do not, as
 * they only ask for an address. Nor does a pointer to a mapping's end, which may be meant for
 * whatever comes next in memory. */
static inline bool lt_map_item_is_counted(const struct lt_map_item *item) {
  return item->role == LT_ROLE_DATA && item->mapping &&
         (item->size || (!(item->flags & LT_MAP_RETURN_ADDRESS) &&
                         (uintptr_t)item->begin != item->mapping->host.end));
}

/* lookup.c. The caller holds the table's lock for all but the last two. */

/* Finds the mappings of all data items, and with `pointers` of the other items too. It releases the
 * lock whenever it has to wait for a mapping, and all are ready when it returns. Sets
 * *scratch_needed to the scratch memory that the unmapped data would take, which is 0 if there is
 * none. */
lt_status lt_construct_look_up(struct lt_construct *construct, bool pointers,
                               size_t *scratch_needed);

/* These look one item up again, after the construct has made mappings. */
void lt_map_item_look_up_pointer(struct lt_construct *construct, struct lt_map_item *item);
void lt_map_item_look_up(struct lt_construct *construct, struct lt_map_item *item);

/* Makes the construct a user of a data item's mapping, if it has one. Fails, and does not, if the
 * item is only partly mapped, or is absent in spite of LT_MAP_PRESENT. */
lt_status lt_map_item_retain(struct lt_construct *construct, struct lt_map_item *item);

/* Looks up and retains every data item that is mapped, for an exit or an update. It may add items,
 * for one that spans several mappings. */
lt_status lt_construct_retain_present(struct lt_construct *construct);

/* Lets other constructs use the mappings that this one has filled. Its copies have finished. */
void lt_construct_publish(struct lt_construct *construct);

/* Stops using all mappings, and destroys those that have ended. Its copies have finished. */
void lt_construct_release(struct lt_construct *construct);

/* enter.c: counts references up, makes the mappings that are missing, and queues their copies. */
lt_status lt_construct_enter(struct lt_construct *construct);

/* attach.c: queues copies that give pointers on the device their device values. */
lt_status lt_construct_attach(struct lt_construct *construct);

/* exit.c: counts references down, and queues the copies back. Earlier work has finished. */
lt_status lt_construct_exit(struct lt_construct *construct);

/* update.c: queues the copies of `target update`. */
lt_status lt_construct_update(struct lt_construct *construct);

/* These three may move mappings, as move.h says, before the construct retains any. The caller holds
 * the table's lock and has looked the items up, and they are looked up again if need be. */
lt_status lt_construct_fetch_globals(struct lt_construct *construct); /* replicas.c */
lt_status lt_construct_copy_holders(struct lt_construct *construct);  /* zero_copy.c */
lt_status lt_construct_join_sections(struct lt_construct *construct); /* sections.c */

/* sections.c: once the construct has made its mappings, tells each which shared block it lies in.
 */
lt_status lt_construct_assign_blocks(struct lt_construct *construct);

/* sections.c, without the lock: sets *out to such a mapping's device address, or to null if it has
 * to get memory of its own after all. */
lt_status lt_mapping_place_in_block(struct lt_construct *construct, const struct lt_map_item *item,
                                    struct lt_mapping *mapping, char **out);

/* replicas.c, without the lock: once the construct has released its mappings, moves globals back to
 * the addresses that the program knows. */
lt_status lt_construct_return_globals(struct lt_construct *construct);

/* unified.c, for a device that shares the host's memory. The caller holds the table's lock. */

/* Whether a data item that is not mapped is to get a copy. */
bool lt_unified_makes_copy(const struct lt_construct *construct, const struct lt_map_item *item);

/* These count the references of a data construct's items that have no copy. */
lt_status lt_unified_enter(struct lt_construct *construct);
void lt_unified_exit(struct lt_construct *construct);

/* transfer.c. The caller has retained the mapping, and does not hold the lock. */

/* Queues an upload of a pointer's value, or of the rest of a descriptor, into `holder`. A pointer's
 * bytes need to last only for the call. */
lt_status lt_transfer_pointer(struct lt_construct *construct, const struct lt_map_item *item,
                              const struct lt_mapping *holder, char *to, const void *from,
                              size_t size);

/* Queues a copy of the part of a host range that lies in the mapping, skipping attached pointers.
 * `direction` is LT_MAP_TO or LT_MAP_FROM. */
lt_status lt_transfer_range(struct lt_construct *construct, const struct lt_map_item *item,
                            struct lt_mapping *mapping, const char *begin, size_t size,
                            unsigned direction);

/* On a GPU those two may put small copies in a batch. This makes its copies, and waits for them. */
lt_status lt_transfer_flush_batch(struct lt_construct *construct);

/* Each step that transfers ends with this. */
static inline lt_status lt_transfer_finish(struct lt_construct *construct) {
  return LT_UNLIKELY(construct->context->batch.count) ? lt_transfer_flush_batch(construct) : NULL;
}
