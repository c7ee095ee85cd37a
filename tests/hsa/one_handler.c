/* Builds a library that is loaded in front of the HSA runtime and refuses an event handler, as
 * AMD's header says the runtime does when it has one already. */
#include <hsa/hsa_ext_amd.h>

hsa_status_t hsa_amd_register_system_event_handler(hsa_amd_system_event_callback_t callback,
                                                   void *data) {
  (void)callback, (void)data;
  return HSA_STATUS_ERROR;
}
