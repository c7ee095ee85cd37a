/* Implements move.h: waits until a mapping is idle, copies it, and redirects the pointers that are
 * attached to it. It also searches for other pointers, which could not be redirected. */
#include "mapping/move.h"

#include "core/memory/memory.h"
#include "core/queue/queue.h"
#include "mapping/events.h"

/* A construct looks its items up again during its own pause, so it has to be known by its address.
 */
static const void *identity_of(const struct lt_mover *mover) {
  return mover->construct ? (const void *)mover->construct : mover;
}

static lt_status pause_table(const struct lt_mover *mover) {
  LT_TRY(lt_map_table_await_turn(&mover->device->table, identity_of(mover)));
  mover->device->table.paused_by = identity_of(mover);
  return NULL;
}

void lt_map_table_resume(const struct lt_mover *mover) {
  struct lt_map_table *table = &mover->device->table;
  if (table->paused_by != identity_of(mover))
    return;
  table->paused_by = NULL;
  lt_signal_notify(&table->released);
}

lt_status lt_shared_block_create(uintptr_t base, struct lt_range host,
                                 struct lt_shared_block **out) {
  struct lt_shared_block *shared = malloc(sizeof *shared);
  if (!shared)
    return &lt_no_host_memory;
  *shared = (struct lt_shared_block){.host = host, .base = base, .users = 1};
  *out = shared;
  return NULL;
}

static bool is_checked(const struct lt_map_device *device) {
  return device->core->pools[LT_MEMORY_DEVICE].is_checked;
}

lt_status lt_shared_block_allocate(struct lt_map_device *device, struct lt_shared_block *shared) {
  size_t size =
      lt_map_padding(shared->base, shared->host.begin) + (shared->host.end - shared->host.begin);
  if (shared->block.address)
    return NULL;
  LT_TRY(lt_block_alloc(device->core, LT_MEMORY_DEVICE, size, &shared->block));
  if (is_checked(device))
    lt_memory_checker_poison(shared->block.address, size);
  return NULL;
}

char *lt_shared_block_occupy(const struct lt_map_device *device,
                             const struct lt_shared_block *shared, struct lt_range host) {
  char *address = shared->block.address + lt_map_padding(shared->base, shared->host.begin) +
                  (host.begin - shared->host.begin);
  if (is_checked(device))
    lt_memory_checker_unpoison(address, host.end - host.begin);
  return address;
}

lt_status lt_mover_allocate(const struct lt_mover *mover, struct lt_shared_block *shared) {
  LT_TRY(pause_table(mover));
  lt_map_table_unlock(&mover->device->table);
  lt_status error = lt_shared_block_allocate(mover->device, shared);
  lt_map_table_lock(&mover->device->table);
  return error;
}

static struct lt_mapping *mapping_at(const struct lt_map_table *table, uintptr_t host) {
  return lt_mapping_of(lt_range_map_find(&table->mappings, host));
}

/* A kernel can reach a pointee from any other mapping, without being one of its users. */
static bool is_idle(const struct lt_map_table *table, const struct lt_mapping *mapping) {
  const struct lt_mapping *other;
  for (uintptr_t next = 0; mapping->is_pointee && (other = lt_map_table_next(table, next));
       next = other->host.end)
    if (other->users)
      return false;
  return !mapping->users;
}

struct destination {
  char *address;
  struct lt_shared_block *shared; /* that the address lies in, or null */
  bool swaps;
};

static lt_status copy_contents(struct lt_device *core, const struct lt_mapping *mapping,
                               const struct destination *to) {
  size_t size = mapping->host.end - mapping->host.begin;
  struct lt_copy forward = {to->address, core, mapping->device,
                            lt_mapping_is_in_place(mapping) ? NULL : core, size};
  if (!to->swaps)
    return lt_copy_now(&forward);
  void *displaced = malloc(size);
  lt_status error = displaced
                        ? lt_copy_now(&(struct lt_copy){displaced, NULL, to->address, core, size})
                        : &lt_no_host_memory;
  if (!error)
    error = lt_copy_now(&forward);
  if (!error)
    error = lt_copy_now(&(struct lt_copy){mapping->device, core, displaced, NULL, size});
  free(displaced);
  return error;
}

static void report(struct lt_data_event event) {
  lt_data_event_begin(&event);
  event.guard = 0; /* a shared block has no room for any */
  lt_data_event_end(&event);
}

/* To a listener, the old copy is deleted and a new one is allocated. */
static void report_move(const struct lt_mover *mover, struct lt_mapping *mapping,
                        const struct lt_mapping *before) {
  if (!mover->construct || mapping->global)
    return;
  if (!lt_mapping_is_in_place(before))
    report((struct lt_data_event){.kind = LT_DATA_DELETE,
                                  .from = before->device,
                                  .from_device = mover->device,
                                  .construct = mover->construct,
                                  .mapping = mapping});
  report((struct lt_data_event){.kind = LT_DATA_ALLOC,
                                .from = (void *)mapping->host.begin,
                                .to = mapping->device,
                                .to_device = mover->device,
                                .size = mapping->host.end - mapping->host.begin,
                                .item = mover->item,
                                .construct = mover->construct,
                                .mapping = mapping});
}

/* The mapping is idle, and the mover is its one user. */
static lt_status replace_memory(const struct lt_mover *mover, struct lt_mapping *mapping,
                                const struct destination *to) {
  struct lt_map_table *table = &mover->device->table;
  lt_map_table_unlock(table);
  lt_status error = copy_contents(mover->device->core, mapping, to);
  lt_map_table_lock(table);
  LT_TRY(error);
  const struct lt_mapping before = {.host = mapping->host,
                                    .device = mapping->device,
                                    .block = mapping->block,
                                    .shared = mapping->shared};
  mapping->device = to->address;
  mapping->block = (struct lt_block){0};
  mapping->shared = to->shared;
  if (to->shared)
    to->shared->users++;
  lt_map_table_unlock(table);
  if (mapping->shadow)
    LT_MAP_REPORT(destroying, mapping);
  report_move(mover, mapping, &before);
  lt_mapping_free_memory(mover->device, &before);
  lt_map_table_lock(table);
  return NULL;
}

/* Returns the first attachment to `pointee` that ends after the host address, or null. */
static struct lt_map_attachment *next_attachment(const struct lt_map_table *table, uintptr_t after,
                                                 const char *pointee, struct lt_mapping **holder) {
  for (; (*holder = lt_map_table_next(table, after)); after = (*holder)->host.end)
    for (struct lt_range *range; (range = lt_range_map_from(&(*holder)->attachments, after));
         after = range->end) {
      struct lt_map_attachment *attachment = LT_CONTAINER(range, struct lt_map_attachment, host);
      if (attachment->pointee == pointee)
        return attachment;
    }
  return NULL;
}

static lt_status redirect_pointers(const struct lt_mover *mover, const char *from, const char *to) {
  struct lt_map_table *table = &mover->device->table;
  struct lt_map_attachment *attachment;
  struct lt_mapping *holder;
  for (uintptr_t next = 0; (attachment = next_attachment(table, next, from, &holder));) {
    if (lt_mapping_is_in_place(holder)) { /* the host's pointer has to keep its value */
      LT_TRY(lt_mapping_move_to_own_block(mover, holder->host.begin));
      continue;
    }
    char *value = (char *)((uintptr_t)attachment->value - (uintptr_t)from + (uintptr_t)to);
    attachment->value = value;
    attachment->pointee = to;
    next = attachment->host.end;
    struct lt_copy copy = {lt_mapping_translate(holder, (void *)attachment->host.begin),
                           mover->device->core, (void *)&value, NULL, sizeof value};
    lt_map_table_unlock(table);
    lt_status error = lt_copy_now(&copy);
    lt_map_table_lock(table);
    LT_TRY(error);
  }
  return NULL;
}

static void let_go(struct lt_map_device *device, struct lt_mapping *mapping) {
  if (--mapping->users || mapping->is_in_table)
    return;
  mapping->next = NULL; /* its library has been closed */
  lt_map_table_unlock(&device->table);
  lt_mappings_destroy(device, mapping);
  lt_map_table_lock(&device->table);
}

static lt_status move(const struct lt_mover *mover, uintptr_t host, const struct destination *to) {
  struct lt_map_table *table = &mover->device->table;
  LT_TRY(pause_table(mover));
  struct lt_mapping *mapping;
  while ((mapping = mapping_at(table, host)) && !is_idle(table, mapping))
    LT_TRY(lt_map_table_wait(table));
  if (!mapping || mapping->device == to->address)
    return NULL;
  if (mapping->is_exposed && !mapping->global)
    return lt_fail(LT_ERR_UNSUPPORTED,
                   "%s would have to move, but the program has taken its device address",
                   lt_mapping_label(mapping).text);
  const char *from = mapping->device;
  bool is_pointee = mapping->is_pointee;
  mapping->users++;
  lt_status error = replace_memory(mover, mapping, to);
  let_go(mover->device, mapping);
  return error || !is_pointee ? error : redirect_pointers(mover, from, to->address);
}

lt_status lt_mapping_move_to_block(const struct lt_mover *mover, uintptr_t host,
                                   struct lt_shared_block *shared) {
  const struct lt_mapping *mapping = mapping_at(&mover->device->table, host);
  if (!mapping)
    return NULL;
  char *address = lt_shared_block_occupy(mover->device, shared, mapping->host);
  return move(mover, host, &(struct destination){address, shared, false});
}

lt_status lt_mapping_move_to_own_block(const struct lt_mover *mover, uintptr_t host) {
  struct lt_map_table *table = &mover->device->table;
  LT_TRY(pause_table(mover));
  const struct lt_mapping *mapping = mapping_at(table, host);
  struct lt_shared_block *shared;
  if (!mapping)
    return NULL;
  LT_TRY(lt_shared_block_create(mapping->base, mapping->host, &shared));
  lt_status error = lt_mover_allocate(mover, shared);
  if (!error)
    error = lt_mapping_move_to_block(mover, host, shared);
  lt_map_table_unlock(table);
  lt_shared_block_release(mover->device, shared);
  lt_map_table_lock(table);
  return error;
}

lt_status lt_mapping_move_to_image(const struct lt_mover *mover, uintptr_t host, char *address,
                                   bool swaps) {
  return move(mover, host, &(struct destination){address, NULL, swaps});
}

/* A search reads this much at a time, and counts starting a read as so many bytes. */
enum { SEARCH_PIECE = 1 << 20, READ_COST = 16 << 10 };

static const struct lt_range everything = {0, UINTPTR_MAX};

struct search {
  struct lt_map_device *device;
  struct lt_range host;   /* of the mappings that are looked for */
  struct lt_range copies; /* covers their device addresses */
  uintptr_t *words;       /* has room for a piece */
};

/* Whether the word, which the holder has at that host address, is a stored address. */
static bool is_stored_address(const struct search *search, const struct lt_mapping *holder,
                              uintptr_t host, uintptr_t word) {
  if (!lt_range_covers(&search->copies, word, word) ||
      lt_range_map_find(&holder->attachments, host))
    return false;
  LT_EACH_MAPPING (mapping, &search->device->table, search->host) {
    if (word - (uintptr_t)mapping->device <= mapping->host.end - mapping->host.begin) {
      mapping->may_be_stored = true;
      return true;
    }
  }
  return false;
}

/* Returns true also if the holder cannot be read. The caller is one of its users. */
static bool has_stored_address(const struct search *search, struct lt_mapping *holder) {
  struct lt_map_device *device = search->device;
  if (!holder->device && lt_mapping_await(device, holder))
    return true;
  const size_t word = sizeof *search->words;
  for (uintptr_t at = holder->host.begin + -holder->host.begin % word;
       at + word <= holder->host.end; at += SEARCH_PIECE) {
    struct lt_copy copy = {search->words, NULL, lt_mapping_translate(holder, (void *)at),
                           lt_mapping_is_in_place(holder) ? NULL : device->core,
                           lt_min(holder->host.end - at, (size_t)SEARCH_PIECE)};
    lt_map_table_unlock(&device->table);
    lt_status error = lt_copy_now(&copy);
    lt_map_table_lock(&device->table);
    if (error)
      return true;
    for (size_t i = 0; i < copy.size / word; i++)
      if (is_stored_address(search, holder, at + i * word, search->words[i]))
        return true;
  }
  return false;
}

static bool can_search(const struct lt_map_table *table, size_t budget) {
  size_t cost = 0;
  LT_EACH_MAPPING (mapping, table, everything) {
    cost += READ_COST + (mapping->host.end - mapping->host.begin);
    if (mapping->users || mapping->owner || cost > budget)
      return false;
  }
  return !lt_memory_has_allocations(); /* those could be freed while they are read */
}

bool lt_mappings_may_be_stored(const struct lt_mover *mover, struct lt_range host, size_t budget) {
  struct lt_map_table *table = &mover->device->table;
  if (!can_search(table, budget) || pause_table(mover))
    return true;
  struct search search = {mover->device, host, {UINTPTR_MAX, 0}, malloc(SEARCH_PIECE)};
  LT_EACH_MAPPING (mapping, table, host) {
    uintptr_t begin = (uintptr_t)mapping->device;
    search.copies.begin = lt_min(search.copies.begin, begin);
    search.copies.end = lt_max(search.copies.end, begin + mapping->host.end - mapping->host.begin);
  }
  bool is_found = !search.words;
  struct lt_mapping *holder;
  for (uintptr_t next = 0; !is_found && (holder = lt_map_table_next(table, next));) {
    next = holder->host.end;
    holder->users++;
    is_found = has_stored_address(&search, holder);
    let_go(mover->device, holder);
  }
  free(search.words);
  return is_found;
}
