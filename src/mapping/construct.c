/* The order of a construct's steps. */
#include "mapping/steps.h"

static void return_addresses(const struct lt_construct *construct, void **addresses) {
  LT_EACH_ITEM (item, construct) {
    if (!(item->flags & LT_MAP_RETURN_ADDRESS) || item->argument < 0)
      continue;
    if (item->mapping)
      lt_mapping_expose(construct->device, item->mapping);
    bool is_absent = !item->mapping && !construct->device->shares_host_memory;
    addresses[item->argument] =
        is_absent && item->flags & LT_MAP_NULL_IF_ABSENT ? NULL : lt_map_item_device_base(item);
  }
}

static lt_status finish(struct lt_construct *construct) {
  LT_TRY(lt_queue_sync(construct->context->queue));
  lt_construct_release(construct);
  return NULL;
}

lt_status lt_construct_move_data(struct lt_construct *construct, void **addresses) {
  if (construct->kind == LT_CONSTRUCT_ENTER_DATA) {
    LT_TRY(lt_construct_enter(construct));
    return_addresses(construct, addresses);
  } else if (construct->kind == LT_CONSTRUCT_EXIT_DATA) {
    LT_TRY(lt_construct_exit(construct));
  } else {
    LT_TRY(lt_construct_update(construct));
  }
  return finish(construct);
}

lt_status lt_construct_before_kernel(struct lt_construct *construct) {
  if (construct->items != construct->end)
    LT_TRY(lt_construct_enter(construct));
  /* Other threads may be waiting for the new mappings, and should not wait for the kernel too. */
  if (construct->owns_mappings && !construct->uses_scratch) {
    LT_TRY(lt_queue_sync(construct->context->queue));
    lt_construct_publish(construct);
  }
  return NULL;
}

lt_status lt_construct_wait_for_kernel(struct lt_construct *construct) {
  struct lt_stream_context *context = construct->context;
  /* No other construct can have counted a mapping that this one still owns. So all those will end,
   * and their results can be queued behind the kernel with no wait in between. */
  if (construct->uses_scratch) {
    LT_EACH_ITEM (item, construct)
      if (item->role == LT_ROLE_DATA && item->is_new && item->flags & LT_MAP_FROM)
        lt_stream_context_request(context, item->mapping->device,
                                  item->mapping->host.end - item->mapping->host.begin);
    LT_TRY(lt_stream_context_fetch_scratch(context));
  }
  return lt_queue_sync(context->queue);
}

lt_status lt_construct_after_kernel(struct lt_construct *construct) {
  if (!construct->retains_mappings)
    return NULL;
  LT_TRY(lt_construct_exit(construct));
  LT_TRY(finish(construct));
  return LT_UNLIKELY(construct->has_globals) ? lt_construct_return_globals(construct) : NULL;
}

bool lt_construct_has_data_on_device(struct lt_construct *construct, unsigned flags) {
  struct lt_map_table *table = &construct->device->table;
  bool any = false;
  lt_map_table_lock(table);
  LT_EACH_ITEM (item, construct) {
    if (item->role != LT_ROLE_DATA || (flags && !(item->flags & flags)))
      continue;
    const struct lt_mapping *mapping = lt_map_table_find(table, item->begin, item->size);
    if (!mapping || (mapping->global && !mapping->device))
      continue;
    bool was_never_filled = mapping->owner && (mapping->reference_count || mapping->hold_count);
    any |= !(construct->kind == LT_CONSTRUCT_TARGET && was_never_filled);
  }
  lt_map_table_unlock(table);
  return any;
}
