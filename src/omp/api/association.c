/* omp_target_is_present, omp_get_mapped_ptr, and the routines that associate memory. */
#include "mapping/bounds.h"
#include "mapping/events.h"
#include "mapping/permanent.h"
#include "omp/common/exports.h"
#include "omp/common/report.h"
#include "omp/devices/select.h"

int lt_omp_target_is_present(const void *host, int number) {
  lt_omp_device_check(NULL, number);
  if (!host)
    return false;
  struct omp_device *device = lt_omp_device_find(NULL, number);
  if (!device)
    return true;
  /* A device that could not be opened has left its work to the host. */
  return lt_map_is_present(&device->map, host) ||
         (lt_once_is_done(&device->opened) && device->opened.outcome);
}

void *lt_omp_get_mapped_ptr(const void *host, int number) {
  lt_omp_device_check(NULL, number);
  if (!host || number < TGT_INITIAL_DEVICE || number > lt_omp_get_num_devices())
    return NULL;
  struct omp_device *device = lt_omp_device_use(NULL, number);
  if (!device)
    return (void *)host;
  char *address = NULL;
  if (lt_omp_routine_result("omp_get_mapped_ptr",
                            lt_map_find_address(&device->map, host, &address)))
    return NULL;
  return address;
}

int lt_omp_target_associate_ptr(const void *host, const void *address, size_t size, size_t offset,
                                int number) {
  static const char routine[] = "omp_target_associate_ptr";
  lt_omp_device_check(NULL, number);
  if (!host || !address || !size || size > UINTPTR_MAX - (uintptr_t)host)
    return lt_omp_routine_result(routine, lt_fail(LT_ERR_INVALID_ARGUMENT,
                                                  "cannot associate %zu bytes at %p with %p", size,
                                                  host, address));
  struct omp_device *device = lt_omp_device_use(NULL, number);
  if (!device)
    return lt_omp_routine_result(routine,
                                 lt_fail(LT_ERR_INVALID_DEVICE, "device %d is the host", number));
  struct lt_data_event event = {.kind = LT_DATA_ASSOCIATE,
                                .from = host,
                                .to = (char *)((uintptr_t)address + offset),
                                .to_device = lt_omp_map_device(device),
                                .size = size};
  lt_status error =
      lt_map_check_bounds(lt_omp_map_device(device), address, event.to, size, "buffer");
  if (error)
    return lt_omp_routine_result(routine, error);
  lt_data_event_begin(&event);
  error = lt_map_associate(&device->map, host, event.to, size);
  lt_data_event_end(&event);
  return lt_omp_routine_result(routine, error);
}

int lt_omp_target_disassociate_ptr(const void *host, int number) {
  static const char routine[] = "omp_target_disassociate_ptr";
  struct omp_device *device = lt_omp_device_use(NULL, number);
  if (!device)
    return lt_omp_routine_result(routine,
                                 lt_fail(LT_ERR_INVALID_DEVICE, "device %d is the host", number));
  struct lt_data_event event = {
      .kind = LT_DATA_DISASSOCIATE, .from = host, .to_device = lt_omp_map_device(device)};
  lt_status error = lt_map_disassociate(&device->map, host, &event.to);
  if (error)
    return lt_omp_routine_result(routine,
                                 lt_fail(error->code, "%s on device %d", error->text, number));
  lt_data_event_begin(&event);
  lt_data_event_end(&event);
  return 0;
}
