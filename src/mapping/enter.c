/* The start of a `target` or `target data` region, and `target enter data`. */
#include "mapping/construct.h"

#include "core/memory/memory.h"
#include "omp/common/report.h"
#include "omp/tools/events.h"

/* Kept free in scratch memory for a kernel's launch environment. */
enum { SCRATCH_RESERVE = 512 };

static lt_status make_mapping(struct omp_construct *construct, struct omp_item *item, bool listed,
                              struct omp_mapping **out) {
  /* A private pointer's copy is of the pointer, though its `begin` is what that points to. */
  bool is_pointer = !listed && item->pointer;
  LT_TRY(lt_omp_table_create(&construct->device->table, is_pointer ? item->pointer : item->base,
                             is_pointer ? item->pointer : item->begin, item->size, listed, out));
  /* Not for what a member points to, whose base clang 19 can get wrong by any distance. */
  struct omp_table *table = &construct->device->table;
  if (LT_UNLIKELY((*out)->base > (*out)->host.end) && listed && !item->pointer)
    table->longest_reach = lt_max(table->longest_reach, (*out)->base - (*out)->host.end);
  (*out)->where = construct->where;
  (*out)->name = item->name;
  (*out)->owner = construct;
  return NULL;
}

static bool has_data(const struct omp_item *item) {
  return item->role == OMP_ROLE_DATA && item->size;
}

/* `close` is a hint, and is taken only if kernels will be given the copy's address. They would
 * reach a member, or what one points to, through the host's struct, and the copy would then come
 * back over their results. */
static bool stays_in_place(const struct omp_construct *construct, const struct omp_item *item) {
  if (LT_LIKELY(!construct->device->shares_host_memory))
    return false;
  if (!(item->type & TGT_MAP_CLOSE))
    return true;
  return construct->kind == OMP_TARGET ? !(item->type & TGT_MAP_PARAMETER)
                                       : TGT_MAP_PARENT(item->type) >= 0;
}

static struct omp_mapping *first_overlap(const struct omp_table *table, uintptr_t begin,
                                         uintptr_t end) {
  struct lt_range *range = lt_range_map_from(&table->mappings, begin);
  return range && range->begin < end ? lt_omp_mapping_of(range) : NULL;
}

/* If the item overlaps only parts of itself that earlier items have just mapped, takes those out of
 * the table so that it can be mapped whole. They have no memory yet. */
static bool absorb_parts(struct omp_construct *construct, const struct omp_item *item) {
  struct omp_table *table = &construct->device->table;
  struct lt_range whole = {(uintptr_t)item->begin, (uintptr_t)item->begin + item->size};
  if (lt_range_covers(&item->mapping->host, whole.begin, whole.end))
    return false;
  struct omp_mapping *part;
  for (uintptr_t next = whole.begin; (part = first_overlap(table, next, whole.end));
       next = part->host.end)
    if (part->owner != construct || !lt_range_covers(&whole, part->host.begin, part->host.end))
      return false;
  while ((part = first_overlap(table, whole.begin, whole.end)))
    lt_omp_table_unlist(table, part);
  return true;
}

/* Moves the items of absorbed parts to the mappings that have replaced them. */
static void join_wholes(struct omp_construct *construct) {
  OMP_EACH_ITEM (item, construct) {
    struct omp_mapping *part = item->mapping;
    if (!has_data(item) || !part || part->is_listed)
      continue;
    lt_omp_look_up_item(construct, item);
    item->mapping->users++;
    item->makes_mapping = false;
    if (--part->users == 0)
      lt_omp_table_discard(&construct->device->table, part);
  }
}

static lt_status claim_data(struct omp_construct *construct, struct omp_item *item,
                            bool *has_absorbed) {
  bool may_map = !(item->type & TGT_MAP_PRESENT) && !stays_in_place(construct, item);
  if (!item->mapping && construct->owns_mappings) {
    lt_omp_look_up_item(construct, item);
    if (item->mapping && may_map && absorb_parts(construct, item)) {
      item->mapping = NULL;
      *has_absorbed = true;
    }
  }
  if (!item->mapping && may_map) {
    LT_TRY(make_mapping(construct, item, true, &item->mapping));
    item->makes_mapping = construct->owns_mappings = true;
  }
  return lt_omp_hold(construct, item);
}

/* For all but data items with a size, which come first since the others may point into them. */
static lt_status claim_other(struct omp_construct *construct, struct omp_item *item) {
  if (construct->owns_mappings)
    lt_omp_look_up_item(construct, item);
  /* Found only now that its pointer is mapped, so it is nothing that this construct maps. */
  if (item->mapping && item->mapping->owner != construct && !lt_omp_mapping_is_ready(item->mapping))
    item->mapping = NULL;
  if (item->role == OMP_ROLE_DATA)
    return lt_omp_hold(construct, item);
  if (item->mapping) {
    item->mapping->users++;
    construct->holds_mappings = true;
  }
  return item->role == OMP_ROLE_PRIVATE && item->size
             ? make_mapping(construct, item, false, &item->holder)
             : NULL;
}

/* Compilers give a kernel one address for an array, and list its other sections straight after. An
 * alias that the region does not use looks the same, so this is no error. */
static bool is_second_section(const struct omp_construct *construct, const struct omp_item *item) {
  const struct omp_item *first = item - 1;
  return !(item->type & TGT_MAP_PARAMETER) && item != construct->items &&
         first->base == item->base && first->mapping != item->mapping && has_data(first) &&
         first->type & TGT_MAP_PARAMETER && first->mapping && item->mapping && !item->pointer &&
         item->argument >= 0 && TGT_MAP_PARENT(item->type) < 0;
}

static void check_sections(const struct omp_construct *construct) {
  static atomic_bool has_warned;
  OMP_EACH_ITEM (item, construct)
    if (has_data(item) && LT_UNLIKELY(is_second_section(construct, item)) &&
        lt_omp_item_device_base(item) != lt_omp_item_device_base(item - 1) &&
        !atomic_exchange(&has_warned, true))
      lt_omp_warn(construct->where,
                  "%s and %s are sections of one array, and the kernel can reach only the first\n  "
                  "Map one section that covers both.",
                  lt_omp_data_label(item[-1].name, (uintptr_t)item[-1].begin, item[-1].size).text,
                  lt_omp_data_label(item->name, (uintptr_t)item->begin, item->size).text);
}

static lt_status claim(struct omp_construct *construct) {
  struct omp_table *table = &construct->device->table;
  size_t missing;
  LT_TRY(lt_omp_look_up(construct, true, &missing));

  /* Scratch memory means owning the mappings while the kernel runs, which would serialise threads
   * that share them. */
  construct->uses_scratch = missing && !table->contention && !construct->is_deferred &&
                            construct->kind == OMP_TARGET && !construct->device->maps_in_place &&
                            missing + SCRATCH_RESERVE <= lt_omp_lane_room(construct->lane);
  table->contention -= missing && table->contention;

  bool has_absorbed = false;
  OMP_EACH_ITEM (item, construct)
    if (has_data(item))
      LT_TRY(claim_data(construct, item, &has_absorbed));
  if (LT_UNLIKELY(has_absorbed))
    join_wholes(construct);
  uint64_t stamp = ++table->stamp;
  OMP_EACH_ITEM (item, construct) {
    if (item->role == OMP_ROLE_LITERAL)
      continue;
    if (!has_data(item))
      LT_TRY(claim_other(construct, item));
    else if (item->pointer && construct->owns_mappings)
      lt_omp_look_up_holder(construct, item);
    if (item->holder) {
      item->holder->users++;
      construct->holds_mappings = true;
    }
    if (lt_omp_item_is_counted(item) && lt_omp_mapping_moves(item->mapping, stamp, item->type))
      ++*lt_omp_mapping_count(item->mapping, item->type);
  }
  return NULL;
}

/* Device code may rely on the alignment of the base, such as a struct of which only a part is
 * mapped. */
static size_t padding_for(const struct omp_mapping *mapping) {
  uintptr_t base = mapping->base | LT_ALIGNMENT;
  return (mapping->host.begin - mapping->base) & ((base & -base) - 1);
}

static lt_status give_memory(struct omp_construct *construct, const struct omp_item *item,
                             struct omp_mapping *mapping, bool try_scratch) {
  /* Under unified_shared_memory only `close` comes here, and that asks for a copy. */
  if (LT_UNLIKELY(construct->device->maps_in_place) && mapping->is_listed &&
      !construct->device->shares_host_memory) {
    mapping->device = (char *)mapping->host.begin;
    return NULL;
  }
  size_t size = mapping->host.end - mapping->host.begin, padding = padding_for(mapping);
  bool leaves_reserve =
      lt_omp_lane_cost(padding + size) + SCRATCH_RESERVE <= lt_omp_lane_room(construct->lane);
  struct omp_data_event event = {OMP_DATA_ALLOC,
                                 (void *)mapping->host.begin,
                                 .to_device = construct->device,
                                 .size = size,
                                 .item = item,
                                 .construct = construct,
                                 .mapping = mapping};
  lt_omp_watch_data_begin(&event);
  char *memory = try_scratch && leaves_reserve && !event.guard
                     ? lt_omp_lane_take(construct->lane, padding + size)
                     : NULL;
  if (!memory) {
    lt_status error = lt_block_alloc(construct->device->core, LT_MEMORY_DEVICE,
                                     padding + size + 2 * event.guard, &mapping->block);
    if (error)
      return lt_error_wrap(error, "cannot map %s",
                           lt_omp_data_label(mapping->name, mapping->host.begin, size).text);
    memory = mapping->block.address + event.guard;
  }
  event.to = mapping->device = memory + padding;
  lt_omp_watch_data_end(&event);
  return NULL;
}

static lt_status fill(struct omp_construct *construct, struct omp_item *item) {
  if (item->role == OMP_ROLE_PRIVATE && item->holder) {
    LT_TRY(give_memory(construct, item, item->holder, true));
    if (item->type & TGT_MAP_TO && !item->pointer)
      return lt_omp_transfer(construct, item, item->holder, item->begin, item->size, TGT_MAP_TO);
  } else if (has_data(item) && item->mapping && item->type & TGT_MAP_TO &&
             (item->is_new || item->type & TGT_MAP_ALWAYS)) {
    return lt_omp_transfer(construct, item, item->mapping, item->begin, item->size, TGT_MAP_TO);
  }
  return NULL;
}

static bool could_use_scratch(const struct omp_construct *construct) {
  OMP_EACH_ITEM (item, construct)
    if ((item->role == OMP_ROLE_DATA || item->role == OMP_ROLE_PRIVATE) && item->size &&
        item->size < OMP_SCRATCH_BYTES)
      return true;
  return false;
}

lt_status lt_omp_enter(struct omp_construct *construct) {
  if (construct->kind == OMP_TARGET && could_use_scratch(construct))
    lt_omp_lane_prepare(construct->lane);
  struct omp_table *table = &construct->device->table;
  lt_omp_table_lock(table);
  lt_status error = claim(construct);
  if (!error && lt_omp_is_watched())
    lt_omp_watch_counts(construct);
  bool any_pointer = false, any_hidden = false;
  OMP_EACH_ITEM (item, construct) {
    item->is_new = !error && item->mapping && item->mapping->owner == construct;
    item->holder_is_new = !error && item->holder && item->holder->owner == construct;
    any_pointer |= item->pointer != NULL;
    any_hidden |= !(item->type & TGT_MAP_PARAMETER);
  }
  lt_omp_table_unlock(table);
  LT_TRY(error);
  if (!construct->holds_mappings)
    return NULL;

  OMP_EACH_ITEM (item, construct)
    if (item->mapping && item->makes_mapping)
      LT_TRY(give_memory(construct, item, item->mapping, construct->uses_scratch));
  OMP_EACH_ITEM (item, construct)
    LT_TRY(fill(construct, item));
  if (any_hidden && construct->kind == OMP_TARGET)
    check_sections(construct);
  if (any_pointer)
    LT_TRY(lt_omp_attach(construct));
  return lt_omp_end_transfers(construct);
}
