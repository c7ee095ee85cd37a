/* Pointer attachment: makes the device's copy of a pointer lead to the device's copy of
 * its data. */
#include "mapping/steps.h"

#include <string.h>

#include "core/memory/gpu_memory.h"

static char *device_value(const struct lt_map_item *item) {
  return item->mapping ? lt_mapping_translate(item->mapping, item->base) : item->base;
}

/* A Fortran descriptor starts with the pointer, and the bounds that follow are sent with it. */
static size_t pointer_size(const struct lt_map_item *item, const struct lt_mapping *holder) {
  size_t size = lt_min(item->size, holder->host.end - (uintptr_t)item->pointer);
  return item->flags & LT_MAP_SIZED_POINTER ? lt_max(size, sizeof(void *)) : sizeof(void *);
}

static lt_status send_pointer(struct lt_construct *construct, const struct lt_map_item *item,
                              const struct lt_mapping *holder) {
  if (LT_UNLIKELY(
          lt_mapping_is_in_place(holder))) /* zero_copy.c has seen to it that its data is too */
    return NULL;
  char *value = device_value(item), *to = lt_mapping_translate(holder, item->pointer);
  LT_TRY(lt_transfer_pointer(construct, item, holder, to, (void *)&value, sizeof value));
  size_t size = pointer_size(item, holder);
  if (size == sizeof value)
    return NULL;
  return lt_transfer_pointer(construct, item, holder, to + sizeof value,
                             item->pointer + sizeof value, size - sizeof value);
}

static lt_status attach(struct lt_construct *construct, struct lt_map_item *item) {
  struct lt_map_table *table = &construct->device->table;
  struct lt_map_attachment *attachment;
  char *value = device_value(item);
  size_t size = pointer_size(item, item->pointer_mapping);
  bool is_descriptor = size > sizeof value;
  lt_map_table_lock(table);
  lt_status error = lt_mapping_attach(item->pointer_mapping, item->pointer, size, &attachment);
  /* For new data the value is always sent. The data may have the same address as before, while a
   * kernel has overwritten the pointer. */
  if (!error &&
      (item->is_new || !attachment->has_arrived || attachment->value != value || is_descriptor)) {
    attachment->value = value;
    attachment->has_arrived = false;
    item->attachment = attachment;
  }
  if (!error) {
    attachment->pointee = item->mapping->device;
    item->mapping->is_pointee = true;
  }
  lt_map_table_unlock(table);
  LT_MAP_REPORT(attached, item);
  return item->attachment ? send_pointer(construct, item, item->pointer_mapping) : error;
}

/* Returns the private copy of the lambda that has this field, or null if the lambda is mapped. */
static const struct lt_mapping *private_closure(const struct lt_construct *construct,
                                                const struct lt_map_item *field) {
  for (const struct lt_map_item *item = construct->items; item != construct->end; item++)
    if (item->argument == field->parent)
      return item->role == LT_ROLE_PRIVATE ? item->private_copy : NULL;
  return NULL;
}

/* If the field refers to a pointer that is also an argument of the kernel, returns that item. */
static const struct lt_map_item *passed_pointer(const struct lt_construct *construct,
                                                const struct lt_map_item *field) {
  char *value;
  if (field->size != sizeof value || !field->begin)
    return NULL;
  memcpy((void *)&value, field->begin, sizeof value);
  const struct lt_map_item *found = NULL;
  LT_EACH_ITEM (item, construct) {
    if (!(item->flags & LT_MAP_KERNEL_ARGUMENT) || item->base != value)
      continue;
    if (item->role == LT_ROLE_LITERAL) /* it may be a number that looks like the pointer */
      return NULL;
    if (item->mapping)
      found = item;
  }
  return found;
}

/* For a lambda that captures a pointer by reference. On a GPU, the kernel itself redirects the
 * field to its own, translated copy of that pointer. On the CPU device it does not, and would work
 * on the host's data, so this makes such a copy. The copy has to last as long as the
 * closure does. */
static lt_status attach_captured_pointer(struct lt_construct *construct,
                                         struct lt_map_item *field) {
  const struct lt_map_item *parameter = passed_pointer(construct, field);
  const struct lt_mapping *closure = private_closure(construct, field);
  if (!parameter || (!closure && !field->pointer_mapping))
    return NULL;
  char *value = device_value(parameter), **copy = &field->begin;
  struct lt_map_attachment *attachment = NULL;
  lt_map_table_lock(&construct->device->table);
  lt_status error = closure ? NULL
                            : lt_mapping_attach(field->pointer_mapping, field->pointer,
                                                sizeof value, &attachment);
  if (attachment) {
    attachment->has_arrived = false;
    copy = &attachment->value;
  }
  if (*copy != value) /* another thread's kernel may be reading it */
    *copy = value;
  lt_map_table_unlock(&construct->device->table);
  field->base = (char *)copy;
  return error ? error : send_pointer(construct, field, closure ? closure : field->pointer_mapping);
}

static lt_status attach_item(struct lt_construct *construct, struct lt_map_item *item) {
  if (item->role == LT_ROLE_PRIVATE)
    return item->private_copy ? send_pointer(construct, item, item->private_copy) : NULL;
  if (item->role == LT_ROLE_CAPTURE && !item->mapping && lt_device_is_cpu(construct->device->core))
    return attach_captured_pointer(construct, item);
  /* A newly mapped pointer to unmapped data gets the host's value, which no other item sends. So
   * does any pointer to the device's own memory. */
  if (!item->mapping)
    return (item->role == LT_ROLE_DATA && item->pointer_is_new) ||
                   (item->pointer_mapping &&
                    lt_gpu_memory_owner(item->begin) == construct->device->core)
               ? send_pointer(construct, item, item->pointer_mapping)
               : NULL;
  const struct lt_mapping *closure =
      item->role == LT_ROLE_CAPTURE ? private_closure(construct, item) : NULL;
  if (closure)
    return send_pointer(construct, item, closure);
  bool is_due = item->role != LT_ROLE_ATTACH || item->is_new || item->pointer_is_new ||
                item->flags & LT_MAP_ALWAYS || construct->device->always_attaches;
  return item->pointer_mapping && is_due ? attach(construct, item) : NULL;
}

lt_status lt_construct_attach(struct lt_construct *construct) {
  LT_EACH_ITEM (item, construct)
    if (item->pointer)
      LT_TRY(attach_item(construct, item));
  return NULL;
}
