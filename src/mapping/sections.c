/* Keeps the sections of one array as far apart on the device as they are on the host, since a
 * kernel gets a single address for the array. They are put in one shared block. A section that is
 * on the device already moves there.
 *
 * OpenMP promises that only for the sections that one construct maps. It is also done for those
 * that a kernel names, and for any others of the kernel's array that can move without harm. */
#include "mapping/steps.h"

#include "mapping/move.h"

/* What is joined unasked may take this share of the device's memory. */
enum { MEMORY_SHARE = 16 };

/* Before a section that kernels have used moves, the device's data is searched for its
 * address. A kernel that names the section it wants is probably one of a pipeline's, and gets only
 * a short search. An array may have so many used sections, unless the kernel names none. */
enum { SHORT_SEARCH = 256 << 10, LONG_SEARCH = 256 << 20, MOST_USED_SECTIONS = 8 };
enum { MOST_LONG_SEARCHES = 8 };

/* The items of a construct that have one base, and the mappings that they lead to. */
struct array {
  const struct lt_map_item *leader; /* the kernel's argument, or else the first item */
  struct lt_map_item *first, *end;  /* where the others are, among unrelated items */
  struct lt_range hull;             /* from the first byte of any section to the last */

  const struct lt_mapping *sample; /* one of the mappings, or null if none is present */
  struct lt_shared_block *block;   /* that one of them lies in, or null */
  unsigned absent;                 /* how many sections have to be mapped */
  unsigned used;                   /* how many unnamed sections kernels may have had */
  bool is_split;                   /* some mappings lie elsewhere than `sample` implies */

  bool is_named; /* the construct itself names sections that are not joined yet */
  bool is_bare;  /* the kernel gets a pointer, and names no section */

  /* That pointer lies in none of the sections, so it could mean any. */
  bool is_ambiguous;

  bool was_searched;
  bool moves_used; /* sections may move although kernels have had their addresses */

  /* The leader's pointer is about to be attached, and in a mapping that no kernel has had yet. */
  bool is_attached, has_unused_holder;
};

static bool is_argument(const struct lt_map_item *item) {
  return item->flags & LT_MAP_KERNEL_ARGUMENT && item->argument >= 0;
}

/* A member lies in what another item maps, and flang gives it a descriptor as its base. */
static bool is_section(const struct lt_map_item *item, uintptr_t base) {
  return lt_map_item_has_data(item) && (uintptr_t)item->base == base &&
         (item->parent < 0 || item->pointer);
}

static struct lt_range range_of(const struct lt_map_item *item) {
  return (struct lt_range){(uintptr_t)item->begin, (uintptr_t)item->begin + item->size};
}

static void widen(struct lt_range *hull, struct lt_range range) {
  *hull = hull->end
              ? (struct lt_range){lt_min(hull->begin, range.begin), lt_max(hull->end, range.end)}
              : range;
}

static void include(struct array *array, struct lt_map_item *item) {
  if (item < array->first)
    array->first = item;
  if (item >= array->end)
    array->end = item + 1;
}

/* Whether the item may have relatives that flang has listed apart from it. Of two sections, at
 * least one does not begin at the base. */
static bool may_have_relatives(const struct lt_map_item *item) {
  return item->size && item->base != item->begin && item->argument >= 0;
}

/* Compilers list an array's sections together, with only their pointers between them. A mapper's
 * components come before the argument that they belong to. */
static struct array array_of(const struct lt_construct *construct, struct lt_map_item *leader) {
  struct array array = {.leader = leader, .first = leader, .end = leader + 1};
  while (is_argument(leader) && array.first != construct->items && array.first[-1].argument < 0)
    array.first--;
  for (; array.end != construct->end && !is_argument(array.end); array.end++)
    if (!is_argument(leader) && array.end->role == LT_ROLE_DATA && array.end->base != leader->base)
      break;
  if (leader->pointer && may_have_relatives(leader))
    LT_EACH_ITEM (item, construct)
      if (item->pointer == leader->pointer)
        include(&array, item);
  const struct lt_map_item *next = leader + 1;
  const struct lt_mapping *holder =
      (next != array.end && next->role == LT_ROLE_ATTACH ? next : leader)->pointer_mapping;
  array.is_attached = holder;
  array.has_unused_holder = holder && !holder->global && !holder->is_known_to_kernels;
  return array;
}

static void add_mapping(struct array *array, const struct lt_mapping *mapping) {
  if (!array->sample)
    array->sample = mapping;
  if (!array->block)
    array->block = mapping->shared;
  array->is_split |=
      lt_mapping_translate(array->sample, (void *)mapping->host.begin) != mapping->device;
  widen(&array->hull, mapping->host);
}

/* Returns false if an item is only partly mapped without being implicit, which is an error that
 * the construct reports later. */
static bool add_item(const struct lt_map_table *table, struct array *array,
                     const struct lt_map_item *item) {
  struct lt_range range = range_of(item);
  if (!item->mapping) {
    array->absent += !lt_range_covers(&array->hull, range.begin, range.end) || array->sample;
    widen(&array->hull, range);
  } else if (lt_range_covers(&item->mapping->host, range.begin, range.end)) {
    add_mapping(array, item->mapping);
  } else if (item->flags & LT_MAP_IMPLICIT) {
    LT_EACH_MAPPING (mapping, table, range)
      if (lt_mapping_is_ready(mapping))
        add_mapping(array, mapping);
  } else {
    return false;
  }
  return true;
}

static bool needs_joining(const struct lt_construct *construct, const struct array *array) {
  if (array->is_split || !array->absent)
    return array->is_split;
  if (lt_construct_maps_in_place(construct) || construct->device->shares_host_memory)
    return array->sample && !lt_mapping_is_in_place(array->sample);
  return array->sample || array->absent > 1;
}

static bool can_move(const struct lt_mapping *mapping) {
  return !mapping->is_permanent && !mapping->is_exposed && !mapping->may_be_stored;
}

/* Whether the mapping can move without anybody waiting, and no kernel can have stored its
 * address. */
static bool is_unused(const struct array *array, const struct lt_mapping *mapping) {
  return !mapping->users && !mapping->shared && !mapping->is_known_to_kernels &&
         (!mapping->is_pointee || array->has_unused_holder);
}

/* Whether a section may move although the construct has not asked for that. */
static bool moves_freely(const struct array *array, const struct lt_mapping *mapping) {
  return can_move(mapping) && lt_mapping_is_ready(mapping) &&
         (array->moves_used || is_unused(array, mapping));
}

/* Notes a section that would have to move unasked. Returns false if it may not. */
static bool admit(struct array *array, const struct lt_mapping *mapping) {
  if (moves_freely(array, mapping))
    return true;
  return can_move(mapping) && lt_mapping_is_ready(mapping) &&
         (++array->used <= MOST_USED_SECTIONS || array->is_bare);
}

/* flang makes an argument of each section. In C these are two pointers that happen to be equal,
 * which the program need not have joined. Returns false if some section may not move. */
static bool add_other_arguments(const struct lt_construct *construct, struct array *array) {
  const struct lt_map_item *first = array->first, *end = array->end;
  if (!is_argument(array->leader) || !may_have_relatives(array->leader))
    return true;
  LT_EACH_ITEM (item, construct) {
    if ((item >= first && item < end) || !is_section(item, (uintptr_t)array->leader->base))
      continue;
    if (!add_item(&construct->device->table, array, item) ||
        (item->mapping && !admit(array, item->mapping)))
      return false;
    include(array, item);
  }
  return true;
}

/* Adds the neighbouring mappings that have the same base. Returns false if some section may not
 * move. */
static bool add_siblings(const struct lt_map_table *table, struct array *array) {
  uintptr_t base = array->sample ? array->sample->base : (uintptr_t)array->leader->base;
  for (;;) {
    const struct lt_mapping *sibling =
        lt_mapping_of(lt_range_map_floor(&table->mappings, array->hull.begin - 1));
    if (!sibling || sibling->base != base)
      sibling = lt_map_table_next(table, array->hull.end);
    if (!sibling || sibling->base != base)
      return true;
    if (!admit(array, sibling))
      return false;
    add_mapping(array, sibling);
  }
}

/* Returns the block of an earlier construct's that has room for all the sections, or null. Another
 * library may still be working on a part of an exposed one. */
static struct lt_shared_block *block_with_room(const struct array *array) {
  struct lt_shared_block *block = array->block;
  return block && !block->is_exposed &&
                 lt_range_covers(&block->host, array->hull.begin, array->hull.end)
             ? block
             : NULL;
}

/* Adds the sections that the construct has not asked to join. Returns whether to join them. */
static bool add_unasked(struct lt_construct *construct, struct array *array) {
  const struct lt_map_table *table = &construct->device->table;
  const struct lt_map_item *leader = array->leader;
  if (!array->hull.end || !(table->has_sections || leader->base != leader->begin) ||
      !(is_argument(leader) || array->is_attached) ||
      (array->sample && !admit(array, array->sample)) || !add_other_arguments(construct, array) ||
      !add_siblings(table, array) || !needs_joining(construct, array))
    return false;
  if (!array->is_split && block_with_room(array))
    array->used = 0; /* nothing has to move */
  return array->is_ambiguous ||
         array->hull.end - array->hull.begin <= construct->device->core->info.memory / MEMORY_SHARE;
}

/* Whether the mapping has to move with the array, as opposed to merely lying within its hull. */
static bool is_member(const struct array *array, const struct lt_mapping *mapping) {
  for (const struct lt_map_item *item = array->first; item != array->end; item++)
    if (is_section(item, (uintptr_t)array->leader->base) &&
        range_of(item).begin < mapping->host.end && mapping->host.begin < range_of(item).end)
      return true;
  return mapping->shared;
}

/* Sections that have been joined before stay together. */
static void add_block_mates(const struct lt_map_table *table, struct array *array) {
  for (struct lt_range known = {0}; !lt_range_covers(&known, array->hull.begin, array->hull.end);) {
    const struct lt_shared_block *last = NULL;
    known = array->hull;
    LT_EACH_MAPPING (mapping, table, known) {
      if (!mapping->shared || mapping->shared == last)
        continue;
      last = mapping->shared;
      LT_EACH_MAPPING (mate, table, last->host)
        if (mate->shared == last)
          widen(&array->hull, mate->host);
    }
  }
}

static lt_status move_sections(const struct lt_mover *mover, const struct array *array,
                               struct lt_shared_block *shared) {
  const struct lt_map_table *table = &mover->device->table;
  LT_EACH_MAPPING (mapping, table, array->hull)
    if (is_member(array, mapping) && !can_move(mapping))
      return lt_fail(LT_ERR_UNSUPPORTED, "%s cannot move, since %s", lt_mapping_label(mapping).text,
                     mapping->is_permanent ? "it is permanent"
                     : mapping->is_exposed ? "the program has taken its device address"
                                           : "a kernel has stored its device address");
  LT_TRY(lt_mover_allocate(mover, shared));
  const struct lt_mapping *mapping;
  for (uintptr_t next = array->hull.begin;
       (mapping = lt_map_table_next(table, next)) && mapping->host.end <= array->hull.end;) {
    next = mapping->host.end;
    if (is_member(array, mapping) || moves_freely(array, mapping))
      LT_TRY(lt_mapping_move_to_block(mover, mapping->host.begin, shared));
  }
  return NULL;
}

static lt_status explain(const struct lt_construct *construct, const struct lt_map_item *item,
                         lt_status error) {
  return lt_error_wrap(error,
                       "the kernel needs %s and the other sections of its array in one piece of "
                       "device memory; map one section that covers them all, before any of them",
                       lt_map_item_label(construct, item).text);
}

/* With `is_required`, the kernel names several sections, and cannot do without the block. */
static lt_status join(struct lt_construct *construct, struct array *array, bool is_required) {
  struct lt_shared_block *shared;
  add_block_mates(&construct->device->table, array);
  LT_TRY(lt_shared_block_create((uintptr_t)array->leader->base, array->hull, &shared));
  shared->next = construct->shared_blocks;
  construct->shared_blocks = shared;
  shared->reused = block_with_room(array);
  if (shared->reused)
    shared->reused->users++;
  lt_status error =
      array->sample && (array->is_split || !shared->reused)
          ? move_sections(&(struct lt_mover){construct->device, construct, array->leader}, array,
                          shared->reused ? shared->reused : shared)
          : NULL;
  if (!error) {
    shared->first = array->first;
    shared->end = array->end;
    shared->is_required = is_required;
  }
  if (!error || (!is_required &&
                 (error->code == LT_ERR_UNSUPPORTED || error->code == LT_ERR_OUT_OF_RESOURCES)))
    return NULL;
  return explain(construct, array->leader, error);
}

/* Finds the sections that the construct names. Returns false if it has nothing to arrange. */
static bool add_named(const struct lt_map_table *table, struct array *array) {
  const struct lt_map_item *leader = array->leader;
  for (const struct lt_map_item *item = array->first; item != array->end; item++)
    if (is_section(item, (uintptr_t)leader->base) && !add_item(table, array, item))
      return false;
  if (!leader->size && leader->mapping) {
    add_mapping(array, leader->mapping);
    uintptr_t pointer = (uintptr_t)leader->begin;
    array->is_bare = is_argument(leader) && array->first == leader;
    array->is_ambiguous =
        array->is_bare && !lt_range_covers(&leader->mapping->host, pointer, pointer);
    array->moves_used |= array->is_ambiguous;
  }
  return true;
}

static bool moves_known_section(const struct lt_map_table *table, const struct array *array) {
  if (array->was_searched || (!array->is_split && block_with_room(array)))
    return false;
  LT_EACH_MAPPING (mapping, table, array->hull)
    if (mapping->is_known_to_kernels)
      return true;
  return false;
}

/* Joins the array's sections if that is needed, or else sets `*needs_search` if some that kernels
 * have used would have to move. */
static lt_status try_to_arrange(struct lt_construct *construct, struct array *array,
                                bool *needs_search) {
  *needs_search = false;
  if (!add_named(&construct->device->table, array))
    return NULL;
  bool is_named = array->is_named = needs_joining(construct, array);
  if (!is_named && !add_unasked(construct, array))
    return NULL;
  if (array->absent && construct->device->shares_host_memory)
    return is_named && construct->kind == LT_CONSTRUCT_TARGET
               ? explain(construct, array->leader,
                         lt_fail(LT_ERR_UNSUPPORTED, "only some have a copy, made by 'close'"))
               : NULL;
  *needs_search = is_named ? moves_known_section(&construct->device->table, array) : array->used;
  if (*needs_search)
    return NULL;
  LT_TRY(join(construct, array, is_named && construct->kind == LT_CONSTRUCT_TARGET));
  size_t unused;
  return array->sample ? lt_construct_look_up(construct, true, &unused) : NULL;
}

/* A pipeline may attach a pointer to each chunk in turn, so only a few of those get a long search.
 */
static size_t search_budget(struct lt_map_table *table, const struct array *array) {
  if (array->is_named)
    return SHORT_SEARCH;
  if (array->is_bare)
    return LONG_SEARCH;
  if (!array->is_attached || table->long_searches == MOST_LONG_SEARCHES)
    return SHORT_SEARCH;
  table->long_searches++;
  return LONG_SEARCH;
}

static lt_status arrange(struct lt_construct *construct, struct lt_map_item *leader) {
  struct array array = array_of(construct, leader);
  bool needs_search;
  LT_TRY(try_to_arrange(construct, &array, &needs_search));
  if (LT_LIKELY(!needs_search))
    return NULL;
  add_block_mates(&construct->device->table, &array);
  bool may_be_stored =
      lt_mappings_may_be_stored(&(struct lt_mover){construct->device, construct, leader},
                                array.hull, search_budget(&construct->device->table, &array));
  size_t unused;
  LT_TRY(lt_construct_look_up(construct, true, &unused));
  if (may_be_stored && !array.is_named)
    return NULL;
  array = array_of(construct, leader);
  array.was_searched = true;
  array.moves_used = !may_be_stored;
  return try_to_arrange(construct, &array, &needs_search);
}

lt_status lt_construct_join_sections(struct lt_construct *construct) {
  const char *last_base = NULL;
  LT_EACH_ITEM (item, construct) {
    if (item->role != LT_ROLE_DATA)
      continue;
    if (item->base && (item->base != last_base || is_argument(item)))
      LT_TRY(arrange(construct, item));
    last_base = item->base;
  }
  return NULL;
}

/* A construct may name the same sections twice, through an alias or a cycle of pointers. Returns
 * the block that they already have, or else `planned`. */
static struct lt_shared_block *block_for(struct lt_shared_block *planned) {
  if (planned->reused)
    return planned->reused;
  for (const struct lt_map_item *item = planned->first;
       !planned->block.address && item != planned->end; item++) {
    struct lt_shared_block *other =
        is_section(item, planned->base) && item->mapping ? item->mapping->shared : NULL;
    if (other && lt_range_covers(&other->host, planned->host.begin, planned->host.end))
      return other;
  }
  return planned;
}

static lt_status assign_block(struct lt_construct *construct, struct lt_shared_block *planned) {
  struct lt_shared_block *shared = block_for(planned);
  for (const struct lt_map_item *item = planned->first; item != planned->end; item++) {
    struct lt_mapping *mapping = is_section(item, planned->base) ? item->mapping : NULL;
    if (!mapping || mapping->owner != construct || mapping->shared == shared)
      continue;
    /* The mapping is wider than the item if an alias of the array covers that. */
    if (!shared->block.address && !mapping->shared)
      widen(&shared->host, mapping->host);
    if (!mapping->shared &&
        lt_range_covers(&shared->host, mapping->host.begin, mapping->host.end)) {
      mapping->shared = shared;
      shared->users++;
    } else if (planned->is_required) {
      return explain(construct, item, lt_fail(LT_ERR_UNSUPPORTED, "another item overlaps it"));
    }
  }
  return NULL;
}

lt_status lt_construct_assign_blocks(struct lt_construct *construct) {
  for (struct lt_shared_block *shared = construct->shared_blocks; shared; shared = shared->next)
    LT_TRY(assign_block(construct, shared));
  return NULL;
}

lt_status lt_mapping_place_in_block(struct lt_construct *construct, const struct lt_map_item *item,
                                    struct lt_mapping *mapping, char **out) {
  struct lt_shared_block *shared = mapping->shared;
  lt_status error = lt_shared_block_allocate(construct->device, shared);
  if (error && shared->is_required)
    return explain(construct, item, error);
  if (error) { /* each section may still fit alone, and be used alone */
    mapping->shared = NULL;
    lt_shared_block_release(construct->device, shared);
  }
  *out = error ? NULL : lt_shared_block_occupy(construct->device, shared, mapping->host);
  return NULL;
}
