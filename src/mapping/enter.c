/* Maps data: the start of a `target` or `target data` region, and `target enter data`.
 *
 * With the table locked, the construct finds or makes a mapping for each item and counts it. Then,
 * with the lock released, it allocates and fills the new ones and attaches pointers. */
#include "mapping/steps.h"

#include "core/memory/gpu_memory.h"
#include "core/memory/memory.h"
#include "mapping/move.h"

/* Kept free in scratch memory for a kernel's launch environment. */
enum { SCRATCH_RESERVE = 512 };

static lt_status make_mapping(struct lt_construct *construct, struct lt_map_item *item,
                              bool in_table, struct lt_mapping **out) {
  /* For a private pointer it is the pointer that is copied, not the data at `begin`. */
  bool is_pointer = !in_table && item->pointer;
  LT_TRY(lt_map_table_create(&construct->device->table, is_pointer ? item->pointer : item->base,
                             is_pointer ? item->pointer : item->begin, item->size, in_table, out));
  /* Data that a member points to is left out, since a compiler can get its base wrong by any
   * distance, and every search would then be slow. */
  struct lt_map_table *table = &construct->device->table;
  if (LT_UNLIKELY((*out)->base > (*out)->host.end) && in_table && !item->pointer)
    table->max_base_past_end = lt_max(table->max_base_past_end, (*out)->base - (*out)->host.end);
  (*out)->source = construct->source;
  (*out)->name = item->name;
  (*out)->owner = construct;
  return NULL;
}

static bool stays_in_place(const struct lt_construct *construct, const struct lt_map_item *item) {
  return LT_UNLIKELY(construct->device->shares_host_memory) &&
         !lt_unified_makes_copy(construct, item);
}

static struct lt_mapping *first_overlap(const struct lt_map_table *table, uintptr_t begin,
                                        uintptr_t end) {
  struct lt_range *range = lt_range_map_from(&table->mappings, begin);
  return range && range->begin < end ? lt_mapping_of(range) : NULL;
}

/* An item may cover smaller ones that came earlier in the same construct, as a struct covers its
 * members. If it overlaps nothing else, this removes their mappings, which have no memory yet, and
 * returns true so that the item is mapped whole. */
static bool absorb_parts(struct lt_construct *construct, const struct lt_map_item *item) {
  struct lt_map_table *table = &construct->device->table;
  struct lt_range whole = {(uintptr_t)item->begin, (uintptr_t)item->begin + item->size};
  if (lt_range_covers(&item->mapping->host, whole.begin, whole.end))
    return false;
  struct lt_mapping *part;
  for (uintptr_t next = whole.begin; (part = first_overlap(table, next, whole.end));
       next = part->host.end)
    if (part->owner != construct || !lt_range_covers(&whole, part->host.begin, part->host.end))
      return false;
  while ((part = first_overlap(table, whole.begin, whole.end)))
    lt_map_table_remove(table, part);
  return true;
}

/* Moves the items of absorbed parts to the mappings that have replaced them. */
static void join_wholes(struct lt_construct *construct) {
  LT_EACH_ITEM (item, construct) {
    struct lt_mapping *part = item->mapping;
    if (!lt_map_item_has_data(item) || !part || part->is_in_table)
      continue;
    lt_map_item_look_up(construct, item);
    item->mapping->users++;
    item->makes_mapping = false;
    if (--part->users == 0)
      lt_map_table_recycle(&construct->device->table, part);
  }
}

LT_COLD static lt_status refuse_gpu_memory(const struct lt_construct *construct,
                                           const struct lt_map_item *item,
                                           const struct lt_device *gpu) {
  return lt_fail(LT_ERR_INVALID_ARGUMENT, "cannot %s %s: that is not the host's memory, but %s's",
                 item->role == LT_ROLE_PRIVATE ? "make a private copy of" : "map",
                 lt_map_item_label(construct, item).text, gpu->label);
}

static lt_status claim_data(struct lt_construct *construct, struct lt_map_item *item,
                            bool *has_absorbed) {
  if (item->flags & LT_MAP_PRESENT) /* what this construct maps does not count */
    return lt_map_item_retain(construct, item);
  bool may_map = !stays_in_place(construct, item);
  if (!item->mapping && construct->owns_mappings) {
    lt_map_item_look_up(construct, item);
    if (item->mapping && may_map && absorb_parts(construct, item)) {
      item->mapping = NULL;
      *has_absorbed = true;
    }
  }
  const struct lt_device *gpu = !item->mapping && may_map ? lt_gpu_memory_owner(item->begin) : NULL;
  /* This happens inside `use_device_addr`. The device can use its own memory in place. */
  if (LT_UNLIKELY(gpu))
    return gpu == construct->device->core ? NULL : refuse_gpu_memory(construct, item, gpu);
  if (!item->mapping && may_map) {
    LT_TRY(make_mapping(construct, item, true, &item->mapping));
    item->makes_mapping = construct->owns_mappings = true;
  }
  return lt_map_item_retain(construct, item);
}

/* For any item but data with a size. Such data is claimed first, as the others may point to it. */
static lt_status claim_other(struct lt_construct *construct, struct lt_map_item *item) {
  if (construct->owns_mappings && !(item->role == LT_ROLE_DATA && item->flags & LT_MAP_PRESENT))
    lt_map_item_look_up(construct, item);
  /* This mapping was not waited for, since it was looked up only once the pointer was mapped. */
  if (item->mapping && item->mapping->owner != construct && !lt_mapping_is_ready(item->mapping))
    item->mapping = NULL;
  if (item->role == LT_ROLE_DATA)
    return lt_map_item_retain(construct, item);
  if (item->mapping) {
    item->mapping->users++;
    construct->retains_mappings = true;
  }
  if (item->role == LT_ROLE_PRIVATE && item->size) {
    bool is_read = item->flags & LT_MAP_TO && !item->pointer;
    const struct lt_device *gpu = is_read ? lt_gpu_memory_owner(item->begin) : NULL;
    if (LT_UNLIKELY(gpu))
      return refuse_gpu_memory(construct, item, gpu);
    LT_TRY(make_mapping(construct, item, false, &item->private_copy));
    item->private_copy->users++;
    construct->retains_mappings = true;
  }
  return NULL;
}

/* Whether the construct may need several sections of an array together. A data construct with one
 * item does so only if it attaches a pointer. */
static bool may_have_sections(const struct lt_construct *construct) {
  bool any = construct->device->table.has_sections,
       is_needed = construct->kind == LT_CONSTRUCT_TARGET;
  LT_EACH_ITEM (item, construct) {
    is_needed |= item->pointer_mapping || (item != construct->items && item->role == LT_ROLE_DATA);
    if (item->role == LT_ROLE_DATA)
      any |= item->base != item->begin ||
             (item->mapping && item->mapping->host.begin > (uintptr_t)item->begin);
  }
  return any && is_needed;
}

/* Moves mappings that are not where the construct needs them. */
static lt_status rearrange(struct lt_construct *construct) {
  lt_status error = construct->has_globals ? lt_construct_fetch_globals(construct) : NULL;
  if (!error && lt_construct_maps_in_place(construct))
    error = lt_construct_copy_holders(construct);
  if (!error)
    error = lt_construct_join_sections(construct);
  lt_map_table_resume(&(struct lt_mover){construct->device, construct, NULL});
  return error;
}

static lt_status claim(struct lt_construct *construct) {
  struct lt_map_table *table = &construct->device->table;
  size_t scratch_needed;
  LT_TRY(lt_construct_look_up(construct, true, &scratch_needed));
  if (may_have_sections(construct) || construct->has_globals ||
      lt_construct_maps_in_place(construct))
    LT_TRY(rearrange(construct));

  /* A construct owns mappings in its scratch memory while the kernel runs. That would serialise
   * threads which share the data, so it is avoided after contention. */
  construct->uses_scratch =
      scratch_needed && !table->scratch_backoff && !construct->is_deferred &&
      construct->kind == LT_CONSTRUCT_TARGET && !construct->device->maps_in_place &&
      scratch_needed + SCRATCH_RESERVE <= lt_stream_context_scratch_room(construct->context);
  if (scratch_needed && table->scratch_backoff)
    table->scratch_backoff--;

  bool has_absorbed = false;
  LT_EACH_ITEM (item, construct)
    if (lt_map_item_has_data(item))
      LT_TRY(claim_data(construct, item, &has_absorbed));
  if (LT_UNLIKELY(has_absorbed))
    join_wholes(construct);
  if (LT_UNLIKELY(construct->shared_blocks))
    LT_TRY(lt_construct_assign_blocks(construct));
  uint64_t stamp = ++table->stamp;
  LT_EACH_ITEM (item, construct) {
    if (item->role == LT_ROLE_LITERAL)
      continue;
    if (!lt_map_item_has_data(item))
      LT_TRY(claim_other(construct, item));
    else if (item->pointer && construct->owns_mappings)
      lt_map_item_look_up_pointer(construct, item);
    if (item->pointer_mapping) {
      item->pointer_mapping->users++;
      construct->retains_mappings = true;
    }
    if (lt_map_item_is_counted(item) && lt_mapping_mark_counted(item->mapping, stamp, item->flags))
      ++*lt_mapping_count(item->mapping, item->flags);
    if (item->mapping && construct->kind == LT_CONSTRUCT_TARGET)
      item->mapping->is_known_to_kernels = true;
  }
  bool is_lasting = construct->kind == LT_CONSTRUCT_ENTER_DATA;
  return is_lasting && construct->device->shares_host_memory ? lt_unified_enter(construct) : NULL;
}

static lt_status allocate(struct lt_construct *construct, const struct lt_map_item *item,
                          struct lt_mapping *mapping, bool try_scratch) {
  if (lt_construct_maps_in_place(construct) && mapping->is_in_table && !mapping->shared) {
    mapping->device = (char *)mapping->host.begin;
    return NULL;
  }
  size_t size = mapping->host.end - mapping->host.begin;
  size_t padding = lt_map_padding(mapping->base, mapping->host.begin);
  bool leaves_reserve = lt_stream_context_scratch_cost(padding + size) + SCRATCH_RESERVE <=
                        lt_stream_context_scratch_room(construct->context);
  struct lt_data_event event; /* the rest of it is set only if someone listens */
  event.reported_to = NULL;
  event.guard = 0;
  if (lt_map_is_observed()) {
    event = (struct lt_data_event){.kind = LT_DATA_ALLOC,
                                   .from = (void *)mapping->host.begin,
                                   .to_device = construct->device,
                                   .size = size,
                                   .item = item,
                                   .construct = construct,
                                   .mapping = mapping};
    lt_data_event_begin(&event);
  }
  if (LT_UNLIKELY(mapping->shared)) {
    LT_TRY(lt_mapping_place_in_block(construct, item, mapping, &mapping->device));
    if (mapping->device) {
      event.to = mapping->device;
      event.guard = 0; /* the block has no room for any */
      lt_data_event_end(&event);
      return NULL;
    }
  }
  char *memory = try_scratch && leaves_reserve && !event.guard
                     ? lt_stream_context_alloc_scratch(construct->context, padding + size)
                     : NULL;
  if (!memory) {
    lt_status error = lt_block_alloc(construct->device->core, LT_MEMORY_DEVICE,
                                     padding + size + 2 * event.guard, &mapping->block);
    if (error)
      return lt_error_wrap(
          error, "cannot map %s",
          lt_data_label(mapping->source, mapping->name, mapping->host.begin, size).text);
    lt_block_poison_padding(construct->device->core, &mapping->block, padding);
    memory = mapping->block.address + event.guard;
  }
  event.to = mapping->device = memory + padding;
  lt_data_event_end(&event);
  return NULL;
}

static lt_status upload_item(struct lt_construct *construct, struct lt_map_item *item) {
  if (item->private_copy) {
    LT_TRY(allocate(construct, item, item->private_copy, true));
    if (item->flags & LT_MAP_TO && !item->pointer)
      return lt_transfer_range(construct, item, item->private_copy, item->begin, item->size,
                               LT_MAP_TO);
  } else if (lt_map_item_has_data(item) && item->mapping && item->flags & LT_MAP_TO &&
             (item->is_new || item->flags & LT_MAP_ALWAYS)) {
    return lt_transfer_range(construct, item, item->mapping, item->begin, item->size, LT_MAP_TO);
  }
  return NULL;
}

static bool could_use_scratch(const struct lt_construct *construct) {
  LT_EACH_ITEM (item, construct)
    if ((item->role == LT_ROLE_DATA || item->role == LT_ROLE_PRIVATE) && item->size &&
        item->size < LT_SCRATCH_BYTES)
      return true;
  return false;
}

static lt_status enter(struct lt_construct *construct) {
  if (construct->kind == LT_CONSTRUCT_TARGET && could_use_scratch(construct))
    lt_stream_context_prepare_scratch(construct->context);
  struct lt_map_table *table = &construct->device->table;
  lt_map_table_lock(table);
  lt_status error = claim(construct);
  if (!error)
    LT_MAP_REPORT(counted, construct);
  bool any_pointer = false;
  LT_EACH_ITEM (item, construct) {
    item->is_new = !error && item->mapping && item->mapping->owner == construct;
    item->pointer_is_new =
        !error && item->pointer_mapping && item->pointer_mapping->owner == construct;
    any_pointer |= item->pointer != NULL;
  }
  lt_map_table_unlock(table);
  LT_TRY(error);
  if (!construct->retains_mappings)
    return NULL;

  LT_EACH_ITEM (item, construct)
    if (item->mapping && item->makes_mapping)
      LT_TRY(allocate(construct, item, item->mapping, construct->uses_scratch));
  LT_EACH_ITEM (item, construct)
    LT_TRY(upload_item(construct, item));
  if (any_pointer)
    LT_TRY(lt_construct_attach(construct));
  return lt_transfer_finish(construct);
}

lt_status lt_construct_enter(struct lt_construct *construct) {
  lt_status error = enter(construct);
  for (struct lt_shared_block *shared; LT_UNLIKELY(shared = construct->shared_blocks);) {
    construct->shared_blocks = shared->next;
    if (shared->reused)
      lt_shared_block_release(construct->device, shared->reused);
    lt_shared_block_release(construct->device, shared);
  }
  return error;
}
