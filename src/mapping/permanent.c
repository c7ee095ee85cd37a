/* Adds and removes the mappings of globals and of associated memory. */
#include "mapping/permanent.h"

#include "base/log.h"
#include "base/process/loader.h"
#include "mapping/move.h"

static const struct lt_range everywhere = {0, UINTPTR_MAX};

lt_status lt_map_declare_library(struct lt_map_device *device, struct lt_map_library *library) {
  struct lt_map_table *table = &device->table;
  struct lt_range *constants = &library->constants;
  lt_status error = NULL;
  lt_map_table_lock(table);
  if (constants->begin < constants->end &&
      !lt_range_map_overlap(&table->constants, constants->begin, constants->end))
    error = lt_range_map_insert(&table->constants, constants);
  lt_map_table_unlock(table);
  return error;
}

lt_status lt_map_declare_global(struct lt_map_device *device, const struct lt_map_library *library,
                                void *global, const void *host, size_t size, void **first) {
  struct lt_map_table *table = &device->table;
  lt_map_table_lock(table);
  struct lt_mapping *mapping = lt_map_table_find(table, host, size);
  bool declares = !mapping || (mapping->global && !mapping->library);
  lt_status error = mapping ? NULL : lt_map_table_create(table, host, host, size, true, &mapping);
  if (!error && declares) {
    if (!mapping->is_permanent) /* otherwise its users may be reading it */
      mapping->is_permanent = true;
    mapping->library = library;
    mapping->global = global;
  }
  if (!error)
    *first = mapping->library != library ? mapping->global : NULL;
  lt_map_table_unlock(table);
  return error;
}

lt_status lt_map_declare_in_place(struct lt_map_device *device, const void *host) {
  struct lt_map_table *table = &device->table;
  lt_map_table_lock(table);
  struct lt_mapping *entry = lt_mapping_of(lt_range_map_find(&table->in_place, (uintptr_t)host));
  bool is_new = !entry;
  lt_status error = is_new ? lt_map_table_create(table, host, host, 1, false, &entry) : NULL;
  if (is_new && !error) {
    error = lt_range_map_insert(&table->in_place, &entry->host);
    if (error)
      lt_map_table_recycle(table, entry);
  }
  if (!error)
    entry->is_permanent = true;
  lt_map_table_unlock(table);
  return error;
}

static void withdraw_in_place(struct lt_map_table *table, const struct lt_range *memory) {
  for (struct lt_range *range;
       (range = lt_range_map_overlap(&table->in_place, memory->begin, memory->end));) {
    lt_range_map_remove(&table->in_place, range);
    lt_map_table_recycle(table, lt_mapping_of(range));
  }
}

/* Whether the global's value is in the library's image, while the host's variable lies elsewhere
 * and will outlive it. */
static bool holds_foreign_value(const struct lt_map_library *library,
                                const struct lt_mapping *mapping) {
  return mapping->global && mapping->device &&
         (mapping->replicas ? mapping->replicas->holder : mapping->library) == library &&
         !lt_range_covers(&library->memory, mapping->host.begin, mapping->host.end);
}

/* Moves such values out of the image, for the other libraries that define those globals. */
static void rescue_values(struct lt_map_device *device, const struct lt_map_library *library) {
  const struct lt_mover mover = {.device = device};
  struct lt_mapping *mapping;
  for (uintptr_t next = 0; (mapping = lt_map_table_next(&device->table, next));) {
    uintptr_t host = mapping->host.begin;
    next = mapping->host.end;
    if (!holds_foreign_value(library, mapping))
      continue;
    if (!mapping->replicas)
      mapping->replicas = calloc(1, sizeof *mapping->replicas);
    if (mapping->replicas)
      mapping->replicas->holder = library;
    lt_status error =
        mapping->replicas ? lt_mapping_move_to_own_block(&mover, host) : &lt_no_host_memory;
    if (!error)
      mapping->replicas->holder = NULL;
    else if (error->code != LT_ERR_UNINITIALIZED)
      lt_log(LT_LOG_ERROR, "%s loses its value on the device with the library that is closed: %s",
             lt_data_label((struct lt_source){0}, NULL, host, next - host).text, error->text);
  }
  lt_map_table_resume(&mover);
}

static void withdraw(struct lt_map_table *table, struct lt_mapping *mapping,
                     struct lt_mapping **unused) {
  lt_map_table_remove(table, mapping);
  if (!mapping->users) {
    mapping->next = *unused;
    *unused = mapping;
  }
}

void lt_map_withdraw_library(struct lt_map_device *device, const struct lt_map_library *library) {
  struct lt_map_table *table = &device->table;
  struct lt_mapping *unused = NULL;
  lt_map_table_lock(table);
  if (lt_range_map_find(&table->constants, library->constants.begin) == &library->constants)
    lt_range_map_remove(&table->constants, &library->constants);
  withdraw_in_place(table, &library->memory);
  rescue_values(device, library);
  LT_EACH_MAPPING (mapping, table, everywhere) {
    uintptr_t record = (uintptr_t)mapping->source.record;
    if (lt_range_covers(&library->memory, record, record + 1))
      mapping->source.record = mapping->name = NULL;
    if (mapping->replicas && mapping->replicas->home_holder == library)
      mapping->replicas->home = NULL;
    if (lt_range_covers(&library->memory, mapping->host.begin, mapping->host.end) ||
        holds_foreign_value(library, mapping))
      withdraw(table, mapping, &unused);
    else if (mapping->library == library)
      mapping->library = NULL;
  }
  lt_map_table_unlock(table);
  lt_mappings_destroy(device, unused);
}

void lt_map_withdraw_orphans(struct lt_map_device *device) {
  struct lt_mapping *unused = NULL;
  lt_map_table_lock(&device->table);
  LT_EACH_MAPPING (mapping, &device->table, everywhere)
    if (mapping->global && !mapping->library)
      withdraw(&device->table, mapping, &unused);
  lt_map_table_unlock(&device->table);
  lt_mappings_destroy(device, unused);
}

/* The caller holds the lock, which is released while this waits. */
static lt_status find_ready(struct lt_map_device *device, const void *host, size_t size,
                            struct lt_mapping **out) {
  for (;;) {
    LT_TRY(lt_map_table_await_turn(&device->table, NULL));
    struct lt_mapping *mapping = lt_map_table_find(&device->table, host, size);
    if (!mapping || lt_mapping_is_ready(mapping)) {
      *out = mapping;
      return NULL;
    }
    LT_TRY(lt_mapping_await(device, mapping));
  }
}

lt_status lt_map_locate_global(struct lt_map_device *device, const struct lt_map_library *library,
                               const void *host) {
  lt_map_table_lock(&device->table);
  struct lt_mapping *mapping = lt_map_table_find(&device->table, host, 1);
  lt_status error =
      mapping && mapping->library == library ? find_ready(device, host, 1, &mapping) : NULL;
  lt_map_table_unlock(&device->table);
  return error;
}

static bool has_finders(const struct lt_map_table *table, const struct lt_map_library *library) {
  LT_EACH_MAPPING (mapping, table, everywhere)
    if (mapping->finders && mapping->library == library)
      return true;
  return false;
}

void lt_map_await_finders(struct lt_map_device *device, const struct lt_map_library *library) {
  struct lt_map_table *table = &device->table;
  lt_map_table_lock(table);
  while (has_finders(table, library)) {
    lt_loader_will_wait();
    if (lt_map_table_wait(table))
      break;
  }
  lt_map_table_unlock(table);
}

bool lt_map_is_present(struct lt_map_device *device, const void *host) {
  struct lt_map_table *table = &device->table;
  lt_map_table_lock(table);
  bool is_present =
      lt_map_table_find(table, host, 1) || lt_range_map_find(&table->in_place, (uintptr_t)host);
  lt_map_table_unlock(table);
  return is_present;
}

lt_status lt_map_find_address(struct lt_map_device *device, const void *host, char **out) {
  struct lt_mapping *mapping = NULL;
  lt_map_table_lock(&device->table);
  lt_status error = find_ready(device, host, 1, &mapping);
  if (mapping) {
    lt_mapping_expose(device, mapping);
    *out = lt_mapping_translate(mapping, host);
  } else {
    *out = lt_range_map_find(&device->table.in_place, (uintptr_t)host) ? (char *)host : NULL;
  }
  lt_map_table_unlock(&device->table);
  return error;
}

static bool is_association(const struct lt_mapping *mapping, const void *host) {
  return mapping->is_permanent && !mapping->global && mapping->host.begin == (uintptr_t)host;
}

static lt_status associate_locked(struct lt_map_device *device, const void *host, char *address,
                                  size_t size) {
  struct lt_mapping *mapping = NULL;
  LT_TRY(find_ready(device, host, size, &mapping));
  if (mapping && is_association(mapping, host) && mapping->device == address)
    return NULL;
  if (mapping)
    return lt_fail(LT_ERR_INVALID_ARGUMENT, "%s overlap what is already mapped: %s",
                   lt_data_label((struct lt_source){0}, NULL, (uintptr_t)host, size).text,
                   lt_mapping_label(mapping).text);
  LT_TRY(lt_map_table_create(&device->table, host, host, size, true, &mapping));
  mapping->is_permanent = true;
  mapping->device = address;
  return NULL;
}

lt_status lt_map_associate(struct lt_map_device *device, const void *host, char *address,
                           size_t size) {
  lt_map_table_lock(&device->table);
  lt_status error = associate_locked(device, host, address, size);
  lt_map_table_unlock(&device->table);
  return error;
}

lt_status lt_map_disassociate(struct lt_map_device *device, const void *host, void **address) {
  lt_map_table_lock(&device->table);
  struct lt_mapping *mapping = lt_map_table_find(&device->table, host, 1);
  lt_status error = NULL;
  if (!mapping || !is_association(mapping, host))
    error = lt_fail(LT_ERR_NOT_FOUND, "%p was not associated", host);
  else if (mapping->hold_count)
    error = lt_fail(LT_ERR_INVALID_ARGUMENT, "%p is held by a region with map(ompx_hold)", host);
  if (!error) {
    *address = mapping->device;
    lt_map_table_remove(&device->table, mapping);
  }
  bool is_unused = !error && !mapping->users;
  lt_map_table_unlock(&device->table);
  if (is_unused)
    lt_mappings_destroy(device, mapping);
  return error;
}
