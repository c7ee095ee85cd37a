/* Moves a mapping's copy to other device memory. That is rare, and slow: the table is paused, so
 * that no other construct starts, and the move waits for those that are using the mapping. Private
 * to the engine.
 *
 * The caller holds the table's lock, and still does after a failure. A move releases it meanwhile,
 * so whatever the caller had found in the table is stale afterwards. The caller has retained no
 * mapping, and ends with lt_map_table_resume. */
#pragma once
#include "mapping/construct.h"

/* Who moves. It is the same object for all the moves of one pause. */
struct lt_mover {
  struct lt_map_device *device;
  struct lt_construct *construct; /* these are for events and messages, and may be null */
  const struct lt_map_item *item;
};

/* Ends the mover's pause, if it has made one. */
void lt_map_table_resume(const struct lt_mover *mover);

/* Makes a block that has no memory yet. The caller is its one user. */
lt_status lt_shared_block_create(uintptr_t base, struct lt_range host,
                                 struct lt_shared_block **out);

/* Gives the block its memory, if it has none. It needs no lock. */
lt_status lt_shared_block_allocate(struct lt_map_device *device, struct lt_shared_block *shared);

/* The same, for a caller that holds the lock. It pauses the table, as a move does. */
lt_status lt_mover_allocate(const struct lt_mover *mover, struct lt_shared_block *shared);

/* Returns the place of a mapping in a block that has memory. A memory checker allows access to such
 * places only, and not to the gaps between them. It needs no lock. */
char *lt_shared_block_occupy(const struct lt_map_device *device,
                             const struct lt_shared_block *shared, struct lt_range host);

/* Whether a kernel may have stored a device address of some mapping in the host range, which a move
 * would leave dangling. It reads the device's mapped data to find out, but only if that costs less
 * than reading `budget` bytes and nothing is in use; otherwise it returns true. */
bool lt_mappings_may_be_stored(const struct lt_mover *mover, struct lt_range host, size_t budget);

/* Each of these moves the mapping that begins at `host`, if there still is one. Attached pointers
 * that lead to it follow. */

/* To its place in a block that has memory. Fails if the program knows the present address. */
lt_status lt_mapping_move_to_block(const struct lt_mover *mover, uintptr_t host,
                                   struct lt_shared_block *shared);

/* To a new block that it shares with no other. */
lt_status lt_mapping_move_to_own_block(const struct lt_mover *mover, uintptr_t host);

/* To another image's definition of a global. With `swaps`, what was there takes its old place. */
lt_status lt_mapping_move_to_image(const struct lt_mover *mover, uintptr_t host, char *address,
                                   bool swaps);
