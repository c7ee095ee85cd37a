/* Gives the device's copies of pointers the device's addresses. */
#include "mapping/construct.h"

#include <string.h>

#include "base/settings.h"
#include "omp/common/report.h"
#include "omp/tools/events.h"

static char *device_value(const struct omp_item *item) {
  return item->mapping ? lt_omp_translate(item->mapping, item->base) : item->base;
}

/* A Fortran descriptor starts with the pointer, and the bounds that follow go with it. */
static size_t pointer_size(const struct omp_item *item, const struct omp_mapping *holder) {
  size_t size = lt_min(item->size, holder->host.end - (uintptr_t)item->pointer);
  return item->type & TGT_MAP_ATTACH ? lt_max(size, sizeof(void *)) : sizeof(void *);
}

/* The pointer is the host's too, so it has to keep its value. */
static void leave_in_place(struct omp_device *device, const struct omp_item *item) {
  if (device_value(item) != item->base && !atomic_exchange(&device->has_warned_of_pointer, true))
    lt_log(LT_LOG_WARN,
           "%s maps without copying, so a pointer in mapped data leads to the host's copy of %s "
           "rather than the device's; with HSA_XNACK=0 all data is copied",
           device->core->label, lt_omp_mapping_label(item->mapping).text);
}

static lt_status send_pointer(struct omp_construct *construct, const struct omp_item *item,
                              const struct omp_mapping *holder) {
  if (LT_UNLIKELY(lt_omp_mapping_is_in_place(holder))) {
    leave_in_place(construct->device, item);
    return NULL;
  }
  char *value = device_value(item), *to = lt_omp_translate(holder, item->pointer);
  LT_TRY(lt_omp_send_value(construct, item, holder, to, (void *)&value, sizeof value));
  size_t size = pointer_size(item, holder);
  if (size == sizeof value)
    return NULL;
  return lt_omp_send_value(construct, item, holder, to + sizeof value, item->pointer + sizeof value,
                           size - sizeof value);
}

static lt_status attach(struct omp_construct *construct, struct omp_item *item) {
  struct omp_table *table = &construct->device->table;
  struct omp_attachment *attachment;
  char *value = device_value(item);
  size_t size = pointer_size(item, item->holder);
  bool is_descriptor = size > sizeof value;
  lt_omp_table_lock(table);
  lt_status error = lt_omp_mapping_attach(item->holder, item->pointer, size, &attachment);
  /* New data may have the address of the old, whatever has been written to the pointer since. */
  if (!error &&
      (item->is_new || !attachment->has_arrived || attachment->value != value || is_descriptor)) {
    attachment->value = value;
    attachment->has_arrived = false;
    item->attachment = attachment;
  }
  lt_omp_table_unlock(table);
  if (lt_omp_is_watched())
    lt_omp_watch_attachment(item);
  return item->attachment ? send_pointer(construct, item, item->holder) : error;
}

/* The private copy of the lambda that a captured field belongs to, or null if it is mapped. */
static const struct omp_mapping *private_closure(const struct omp_construct *construct,
                                                 const struct omp_item *field) {
  for (const struct omp_item *item = construct->items; item != construct->end; item++)
    if (item->argument == TGT_MAP_PARENT(field->type))
      return item->role == OMP_ROLE_PRIVATE ? item->holder : NULL;
  return NULL;
}

/* If a lambda refers to a pointer that the kernel is also passed, gives that parameter. */
static const struct omp_item *passed_pointer(const struct omp_construct *construct,
                                             const struct omp_item *field) {
  char *value;
  if (field->size != sizeof value || !field->begin)
    return NULL;
  memcpy((void *)&value, field->begin, sizeof value);
  const struct omp_item *found = NULL;
  OMP_EACH_ITEM (item, construct) {
    if (!(item->type & TGT_MAP_PARAMETER) || item->base != value)
      continue;
    if (item->role == OMP_ROLE_LITERAL) /* it may be a number that only looks like one */
      return NULL;
    if (item->mapping)
      found = item;
  }
  return found;
}

/* A GPU's kernel points such a field to its own, translated copy of the pointer. The CPU's does
 * not, and would work on the host's data. The copy has to last as long as the closure does. */
static lt_status redirect(struct omp_construct *construct, struct omp_item *field) {
  const struct omp_item *parameter = passed_pointer(construct, field);
  const struct omp_mapping *closure = private_closure(construct, field);
  if (!parameter || (!closure && !field->holder))
    return NULL;
  char *value = device_value(parameter), **copy = &field->begin;
  struct omp_attachment *attachment = NULL;
  lt_omp_table_lock(&construct->device->table);
  lt_status error =
      closure ? NULL
              : lt_omp_mapping_attach(field->holder, field->pointer, sizeof value, &attachment);
  if (attachment) {
    attachment->has_arrived = false;
    copy = &attachment->value;
  }
  if (*copy != value) /* another thread's kernel may be reading it */
    *copy = value;
  lt_omp_table_unlock(&construct->device->table);
  field->base = (char *)copy;
  return error ? error : send_pointer(construct, field, closure ? closure : field->holder);
}

static lt_status link_item(struct omp_construct *construct, struct omp_item *item) {
  if (item->role == OMP_ROLE_PRIVATE)
    return item->holder ? send_pointer(construct, item, item->holder) : NULL;
  if (item->role == OMP_ROLE_CAPTURE && !item->mapping && lt_device_is_cpu(construct->device->core))
    return redirect(construct, item);
  /* With nothing to attach it to, a new pointer keeps the host's value, which no item may copy. */
  if (!item->mapping)
    return item->role == OMP_ROLE_DATA && item->holder_is_new
               ? send_pointer(construct, item, item->holder)
               : NULL;
  const struct omp_mapping *closure =
      item->role == OMP_ROLE_CAPTURE ? private_closure(construct, item) : NULL;
  if (closure)
    return send_pointer(construct, item, closure);
  bool is_due = item->role != OMP_ROLE_ATTACH || item->is_new || item->holder_is_new ||
                item->type & TGT_MAP_ALWAYS || lt_settings()->omp_always_attach;
  return item->holder && is_due ? attach(construct, item) : NULL;
}

lt_status lt_omp_attach(struct omp_construct *construct) {
  OMP_EACH_ITEM (item, construct)
    if (item->pointer)
      LT_TRY(link_item(construct, item));
  return NULL;
}
