/* Routines that read or change the mapping table. */
#include "mapping/bounds.h"
#include "omp/common/exports.h"
#include "omp/common/report.h"
#include "omp/tools/events.h"

int lt_omp_target_is_present(const void *host, int number) {
  lt_omp_device_check(NULL, number);
  if (!host)
    return false;
  struct omp_device *device = lt_omp_device_find(NULL, number);
  if (!device)
    return true;
  lt_omp_table_lock(&device->table);
  bool is_present = lt_omp_table_find(&device->table, host, 1);
  lt_omp_table_unlock(&device->table);
  /* A device that could not be opened has left its work to the host. */
  return is_present || (lt_once_is_done(&device->opened) && device->opened.outcome);
}

/* The lock is held, and may be let go meanwhile. */
static lt_status find_ready(struct omp_device *device, const void *host, size_t size,
                            struct omp_mapping **out) {
  struct omp_mapping *mapping;
  while ((mapping = lt_omp_table_find(&device->table, host, size)) &&
         !lt_omp_mapping_is_ready(mapping))
    LT_TRY(lt_omp_table_await(device, mapping));
  *out = mapping;
  return NULL;
}

void *lt_omp_get_mapped_ptr(const void *host, int number) {
  lt_omp_device_check(NULL, number);
  if (!host || number < TGT_INITIAL_DEVICE || number > lt_omp_get_num_devices())
    return NULL;
  struct omp_device *device = lt_omp_device_use(NULL, number);
  if (!device)
    return (void *)host;
  struct omp_mapping *mapping = NULL;
  lt_omp_table_lock(&device->table);
  lt_status error = find_ready(device, host, 1, &mapping);
  if (mapping)
    mapping->is_exposed = true;
  void *address = mapping                      ? lt_omp_translate(mapping, host)
                  : device->shares_host_memory ? (void *)host
                                               : NULL;
  lt_omp_table_unlock(&device->table);
  return lt_omp_outcome("omp_get_mapped_ptr", error) ? NULL : address;
}

static bool is_association(const struct omp_mapping *mapping, const void *host) {
  return mapping->is_permanent && !mapping->entry && mapping->host.begin == (uintptr_t)host;
}

static lt_status associate(struct omp_device *device, const void *host, char *address,
                           size_t size) {
  struct omp_mapping *mapping = NULL;
  LT_TRY(find_ready(device, host, size, &mapping));
  if (mapping && is_association(mapping, host) && mapping->device == address)
    return NULL;
  if (mapping)
    return lt_fail(LT_ERR_INVALID_ARGUMENT, "%s overlap what is already mapped: %s",
                   lt_omp_data_label(NULL, (uintptr_t)host, size).text,
                   lt_omp_mapping_label(mapping).text);
  LT_TRY(lt_omp_table_create(&device->table, host, host, size, true, &mapping));
  mapping->is_permanent = true;
  mapping->device = address;
  return NULL;
}

int lt_omp_target_associate_ptr(const void *host, const void *address, size_t size, size_t offset,
                                int number) {
  static const char routine[] = "omp_target_associate_ptr";
  lt_omp_device_check(NULL, number);
  if (!host || !address || !size || size > UINTPTR_MAX - (uintptr_t)host)
    return lt_omp_outcome(routine,
                          lt_fail(LT_ERR_INVALID_ARGUMENT,
                                  "cannot associate %zu bytes at %p with %p", size, host, address));
  struct omp_device *device = lt_omp_device_use(NULL, number);
  if (!device)
    return lt_omp_outcome(routine, lt_fail(LT_ERR_INVALID_DEVICE, "device %d is the host", number));
  struct omp_data_event event = {.kind = OMP_DATA_ASSOCIATE,
                                 .from = host,
                                 .to = (char *)((uintptr_t)address + offset),
                                 .to_device = device,
                                 .size = size};
  lt_status error = lt_omp_check_range(device, address, event.to, size, "buffer");
  if (error)
    return lt_omp_outcome(routine, error);
  lt_omp_watch_data_begin(&event);
  lt_omp_table_lock(&device->table);
  error = associate(device, host, event.to, size);
  lt_omp_table_unlock(&device->table);
  lt_omp_watch_data_end(&event);
  return lt_omp_outcome(routine, error);
}

int lt_omp_target_disassociate_ptr(const void *host, int number) {
  static const char routine[] = "omp_target_disassociate_ptr";
  struct omp_device *device = lt_omp_device_use(NULL, number);
  if (!device)
    return lt_omp_outcome(routine, lt_fail(LT_ERR_INVALID_DEVICE, "device %d is the host", number));
  struct omp_data_event event = {.kind = OMP_DATA_DISASSOCIATE, .from = host, .to_device = device};
  lt_omp_table_lock(&device->table);
  struct omp_mapping *mapping = lt_omp_table_find(&device->table, host, 1);
  bool was_associated = mapping && is_association(mapping, host);
  if (was_associated) {
    event.to = mapping->device;
    lt_omp_table_unlist(&device->table, mapping);
  }
  bool is_unused = was_associated && !mapping->users;
  lt_omp_table_unlock(&device->table);
  if (!was_associated)
    return lt_omp_outcome(
        routine, lt_fail(LT_ERR_NOT_FOUND, "%p was not associated on device %d", host, number));
  if (is_unused)
    lt_omp_table_destroy(device, mapping);
  lt_omp_watch_data_begin(&event);
  lt_omp_watch_data_end(&event);
  return 0;
}
