/* The names of the API's enumerators, for the trace and for checking arguments. */
#pragma once
#include "base/base.h"
#include "offload/OffloadExt.h"

/* Valid values run from 0 to count - 1. */
struct lt_ol_enumeration {
  const char *type, *prefix;
  const char *const *names;
  size_t count;
};

/* Each is named lt_ followed by its type's name. */
extern const struct lt_ol_enumeration lt_ol_errc_t, lt_ol_alloc_type_t, lt_ol_symbol_kind_t,
    lt_ol_platform_info_t, lt_ol_device_info_t, lt_ol_queue_info_t, lt_ol_event_info_t,
    lt_ol_mem_info_t, lt_ol_symbol_info_t, lt_olx_device_info_t, lt_olx_kernel_info_t;
