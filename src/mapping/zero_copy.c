/* Makes the exceptions on a device that maps in place.
 *
 * A pointer in data that is mapped in place is the host's too, so it cannot be attached to anything
 * that has a copy, such as a `declare target` variable. The data that holds it gets a copy instead.
 */
#include "mapping/steps.h"

#include "mapping/move.h"

static bool is_attaching(const struct lt_map_item *item) {
  return item->pointer && item->role != LT_ROLE_PRIVATE;
}

/* Whether the pointer is mapped, or is about to be. */
static bool has_holder(const struct lt_construct *construct, const struct lt_map_item *pointer) {
  uintptr_t address = (uintptr_t)pointer->pointer;
  LT_EACH_ITEM (item, construct)
    if (lt_map_item_has_data(item) && address - (uintptr_t)item->begin < item->size)
      return true;
  return lt_range_map_find(&construct->device->table.mappings, address);
}

static bool attaches_to_copy(const struct lt_construct *construct) {
  const struct lt_map_table *table = &construct->device->table;
  LT_EACH_ITEM (item, construct) {
    const struct lt_mapping *pointee =
        is_attaching(item) ? lt_map_table_find(table, item->begin, 0) : NULL;
    if (pointee && (pointee->is_permanent || pointee->device) && !lt_mapping_is_in_place(pointee) &&
        has_holder(construct, item))
      return true;
  }
  return false;
}

lt_status lt_construct_copy_holders(struct lt_construct *construct) {
  if (!attaches_to_copy(construct))
    return NULL;
  /* Other pointers of the construct may lead to its new holders, so all is treated alike. */
  construct->makes_copies = true;
  LT_EACH_ITEM (item, construct) {
    const struct lt_mapping *holder =
        is_attaching(item) ? lt_map_table_find(&construct->device->table, item->pointer, 1) : NULL;
    if (!holder || !lt_mapping_is_in_place(holder))
      continue;
    lt_status error = lt_mapping_move_to_own_block(
        &(struct lt_mover){construct->device, construct, item}, holder->host.begin);
    if (error)
      return lt_error_wrap(error, "cannot attach the pointer at %p while mapping without copies",
                           (void *)item->pointer);
  }
  size_t unused;
  return lt_construct_look_up(construct, true, &unused);
}
