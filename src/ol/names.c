/* Lists the names of the API's enumerators, and checks at compile time that each list
 * is complete. */
#include "ol/names.h"

#include "base/error.h"

/* The names follow in the order of their values. */
#define ENUMERATION(type, prefix, ...)                                           \
  static const char *const type##_names[] = {__VA_ARGS__};                       \
  _Static_assert(LT_COUNT(type##_names) == prefix##LAST, #type " lacks a name"); \
  const struct lt_ol_enumeration lt_##type = {#type, #prefix, type##_names, prefix##LAST}

#define CODE_NAME(name, value) [value] = #name,
ENUMERATION(ol_errc_t, OL_ERRC_, "SUCCESS", LT_ERROR_CODES(CODE_NAME));

ENUMERATION(ol_alloc_type_t, OL_ALLOC_TYPE_, "HOST", "DEVICE", "MANAGED");
ENUMERATION(ol_symbol_kind_t, OL_SYMBOL_KIND_, "KERNEL", "GLOBAL_VARIABLE");
ENUMERATION(ol_platform_info_t, OL_PLATFORM_INFO_, "NAME", "VENDOR_NAME", "VERSION", "BACKEND");
ENUMERATION(ol_device_info_t, OL_DEVICE_INFO_, "TYPE", "PLATFORM", "NAME", "PRODUCT_NAME", "UID",
            "VENDOR", "DRIVER_VERSION", "MAX_WORK_GROUP_SIZE", "MAX_WORK_GROUP_SIZE_PER_DIMENSION",
            "MAX_WORK_SIZE", "MAX_WORK_SIZE_PER_DIMENSION", "VENDOR_ID", "NUM_COMPUTE_UNITS",
            "MAX_CLOCK_FREQUENCY", "MEMORY_CLOCK_RATE", "ADDRESS_BITS", "MAX_MEM_ALLOC_SIZE",
            "GLOBAL_MEM_SIZE", "WORK_GROUP_LOCAL_MEM_SIZE", "SINGLE_FP_CONFIG", "DOUBLE_FP_CONFIG",
            "HALF_FP_CONFIG", "NATIVE_VECTOR_WIDTH_CHAR", "NATIVE_VECTOR_WIDTH_SHORT",
            "NATIVE_VECTOR_WIDTH_INT", "NATIVE_VECTOR_WIDTH_LONG", "NATIVE_VECTOR_WIDTH_FLOAT",
            "NATIVE_VECTOR_WIDTH_DOUBLE", "NATIVE_VECTOR_WIDTH_HALF");
ENUMERATION(ol_queue_info_t, OL_QUEUE_INFO_, "DEVICE", "EMPTY");
ENUMERATION(ol_event_info_t, OL_EVENT_INFO_, "QUEUE", "IS_COMPLETE");
ENUMERATION(ol_mem_info_t, OL_MEM_INFO_, "DEVICE", "BASE", "SIZE", "TYPE");
ENUMERATION(ol_symbol_info_t, OL_SYMBOL_INFO_, "KIND", "GLOBAL_VARIABLE_ADDRESS",
            "GLOBAL_VARIABLE_SIZE");
ENUMERATION(olx_device_info_t, OLX_DEVICE_INFO_, "LABEL", "ARCHITECTURE", "WARP_SIZE",
            "FREE_MEMORY");
ENUMERATION(olx_kernel_info_t, OLX_KERNEL_INFO_, "NUM_PARAMETERS", "PARAMETERS",
            "MAX_WORK_GROUP_SIZE", "STATIC_SHARED_MEMORY", "MAX_DYNAMIC_SHARED_MEMORY");
