/* Makes one variable of a global that several libraries define.
 *
 * Each library's image has a definition of its own, which its kernels use directly. One of them
 * holds the value, and is the mapping's copy. Before a kernel of another library runs, the value
 * moves to that library's image. Kernels of different libraries therefore take turns. */
#include "mapping/steps.h"

#include "mapping/move.h"

static struct lt_mapping *mapping_of(const struct lt_construct *construct,
                                     const struct lt_map_item *item) {
  struct lt_mapping *mapping = item->role == LT_ROLE_GLOBAL
                                   ? lt_map_table_find(&construct->device->table, item->begin, 1)
                                   : NULL;
  return mapping && mapping->global ? mapping : NULL;
}

static lt_status move_value(struct lt_construct *construct, const struct lt_map_item *item,
                            char *address, const struct lt_map_library *holder) {
  LT_TRY(lt_mapping_move_to_image(&(struct lt_mover){construct->device, construct, item},
                                  (uintptr_t)item->begin, address, item->flags & LT_MAP_SWAP));
  const struct lt_mapping *mapping = mapping_of(construct, item);
  if (mapping && mapping->replicas)
    mapping->replicas->holder = holder;
  return NULL;
}

/* The program may pass the kernel the address that it knows, as with `is_device_ptr`. */
static void redirect_arguments(struct lt_construct *construct, const struct lt_map_item *global,
                               const char *home) {
  LT_EACH_ITEM (item, construct) {
    size_t offset = (uintptr_t)item->base - (uintptr_t)home;
    if (item->flags & LT_MAP_KERNEL_ARGUMENT && offset < global->size)
      item->base = item->begin = global->base + offset;
  }
}

static lt_status fetch(struct lt_construct *construct, const struct lt_map_item *item,
                       struct lt_mapping *mapping) {
  if (mapping->host.begin != (uintptr_t)item->begin ||
      mapping->host.end - mapping->host.begin != item->size)
    return lt_fail(LT_ERR_INVALID_BINARY, "this library defines %s with a size of %zu bytes",
                   lt_mapping_label(mapping).text, item->size);
  if (!mapping->replicas) {
    mapping->replicas = calloc(1, sizeof *mapping->replicas);
    if (!mapping->replicas)
      return &lt_no_host_memory;
    mapping->replicas->holder = mapping->library;
  }
  struct lt_replicas *replicas = mapping->replicas;
  if (mapping->is_exposed && !replicas->home) {
    replicas->home = mapping->device;
    replicas->home_holder = replicas->holder;
    replicas->home_block = mapping->shared;
    if (mapping->shared)
      mapping->shared->users++;
  }
  if (replicas->home)
    redirect_arguments(construct, item, replicas->home);
  return mapping->device == item->base ? NULL
                                       : move_value(construct, item, item->base, item->library);
}

lt_status lt_construct_fetch_globals(struct lt_construct *construct) {
  LT_EACH_ITEM (item, construct) {
    struct lt_mapping *mapping = mapping_of(construct, item);
    if (mapping && (mapping->replicas || mapping->device != item->base))
      LT_TRY(fetch(construct, item, mapping));
  }
  size_t unused;
  return lt_construct_look_up(construct, true, &unused);
}

lt_status lt_construct_return_globals(struct lt_construct *construct) {
  lt_status error = NULL;
  lt_map_table_lock(&construct->device->table);
  LT_EACH_ITEM (item, construct) {
    const struct lt_mapping *mapping = mapping_of(construct, item);
    const struct lt_replicas *replicas = mapping ? mapping->replicas : NULL;
    if (!error && replicas && replicas->home && replicas->home != mapping->device)
      error = move_value(construct, item, replicas->home, replicas->home_holder);
  }
  lt_map_table_resume(&(struct lt_mover){construct->device, construct, NULL});
  lt_map_table_unlock(&construct->device->table);
  return error;
}
