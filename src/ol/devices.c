/* Answers the queries about platforms and devices. */
#include "ol/implementation.h"

#include "ol/handles.h"

#define HOST_VERSION "Lighter " LIGHTER_VERSION
#define HOST_NAME "Host"

/* The HOST device has the same processors and memory as a CPU device, even where the settings admit
 * none. The CPU backend can describe them without having started. */
static const struct lt_backend *host_backend(void) {
  size_t row = 0;
  while (!lt_vendor_at(row)->is_host)
    row++;
  return lt_vendor_at(row)->backend;
}

/* It runs no kernels, so it has no group memory. The size of a group is 1 rather than 0 because
 * callers divide by it. */
static lt_status describe_host(struct lt_device_info *info) {
  *info = (struct lt_device_info){0};
  LT_TRY(host_backend()->describe(0, info));
  strcpy(info->uid, "HOST");
  info->group_memory = 0;
  info->max_group_size = 1;
  for (int axis = 0; axis < 3; axis++) {
    info->max_items[axis] = 1;
    info->max_groups[axis] = UINT32_MAX;
  }
  return NULL;
}

lt_status lt_ol_check_platform(struct lt_platform *platform) {
  lt_status why = platform ? lt_platform_why_empty(platform) : NULL;
  return why ? lt_error_wrap(why, "the %s platform has no devices", platform->backend->title)
             : NULL;
}

static ol_platform_backend_t backend_of(const struct lt_platform *platform) {
  return platform ? (ol_platform_backend_t)platform->vendor->offload_backend
                  : OL_PLATFORM_BACKEND_HOST;
}

static lt_status reply_version(struct lt_platform *platform, struct lt_ol_reply reply) {
  if (platform && lt_platform_start(platform))
    return lt_ol_check_platform(platform);
  return lt_ol_reply_text(reply, platform ? platform->version.text : HOST_VERSION);
}

lt_status lt_ol_platform_info(struct lt_platform *platform, ol_platform_info_t what,
                              struct lt_ol_reply reply) {
  switch (what) {
  case OL_PLATFORM_INFO_NAME:
    return lt_ol_reply_text(reply, platform ? platform->backend->title : HOST_NAME);
  case OL_PLATFORM_INFO_VENDOR_NAME:
    return lt_ol_reply_text(reply, platform ? platform->backend->vendor : "Lighter");
  case OL_PLATFORM_INFO_VERSION:
    return reply_version(platform, reply);
  default:
    return LT_OL_REPLY(reply, ol_platform_backend_t, backend_of(platform));
  }
}

static ol_device_type_t type_of(const struct lt_device *device) {
  if (!device)
    return OL_DEVICE_TYPE_HOST;
  return lt_device_is_cpu(device) ? OL_DEVICE_TYPE_CPU : OL_DEVICE_TYPE_GPU;
}

static uint32_t capped_product(uint32_t a, uint32_t b) {
  return (uint32_t)lt_min((uint64_t)a * b, UINT32_MAX);
}

static uint32_t max_items_along(const struct lt_device_info *info, int axis) {
  return capped_product(info->max_groups[axis], info->max_items[axis]);
}

static uint32_t max_items(const struct lt_device_info *info) {
  uint32_t items = info->max_group_size;
  for (int axis = 0; axis < 3; axis++)
    items = capped_product(items, info->max_groups[axis]);
  return items;
}

static ol_device_fp_capability_flags_t fp_config(const struct lt_device_info *info, bool is_half) {
  if (is_half && !info->has_half_precision)
    return 0;
  ol_device_fp_capability_flags_t flags = OL_DEVICE_FP_CAPABILITY_FLAG_ROUND_TO_NEAREST |
                                          OL_DEVICE_FP_CAPABILITY_FLAG_INF_NAN |
                                          OL_DEVICE_FP_CAPABILITY_FLAG_DENORM;
  if (info->has_fma)
    flags |= OL_DEVICE_FP_CAPABILITY_FLAG_FMA;
  if (!is_half)
    flags |= OL_DEVICE_FP_CAPABILITY_FLAG_CORRECTLY_ROUNDED_DIVIDE_SQRT |
             OL_DEVICE_FP_CAPABILITY_FLAG_ROUND_TO_ZERO | OL_DEVICE_FP_CAPABILITY_FLAG_ROUND_TO_INF;
  return flags;
}

static uint32_t vector_width(const struct lt_device_info *info, size_t element_size) {
  return (uint32_t)lt_max(info->vector_bytes / element_size, 1);
}

/* Returns one of the uint32_t properties that follow from lt_device_info alone. */
static uint32_t integer_property(const struct lt_device_info *info, ol_device_info_t what) {
  switch (what) {
  case OL_DEVICE_INFO_MAX_WORK_GROUP_SIZE:
    return info->max_group_size;
  case OL_DEVICE_INFO_MAX_WORK_SIZE:
    return max_items(info);
  case OL_DEVICE_INFO_VENDOR_ID:
    return info->vendor_id;
  case OL_DEVICE_INFO_NUM_COMPUTE_UNITS:
    return info->compute_units;
  case OL_DEVICE_INFO_ADDRESS_BITS:
    return 8 * sizeof(void *);
  case OL_DEVICE_INFO_SINGLE_FP_CONFIG:
  case OL_DEVICE_INFO_DOUBLE_FP_CONFIG:
  case OL_DEVICE_INFO_HALF_FP_CONFIG:
    return fp_config(info, what == OL_DEVICE_INFO_HALF_FP_CONFIG);
  case OL_DEVICE_INFO_NATIVE_VECTOR_WIDTH_CHAR:
    return vector_width(info, 1);
  case OL_DEVICE_INFO_NATIVE_VECTOR_WIDTH_SHORT:
    return vector_width(info, 2);
  case OL_DEVICE_INFO_NATIVE_VECTOR_WIDTH_INT:
  case OL_DEVICE_INFO_NATIVE_VECTOR_WIDTH_FLOAT:
    return vector_width(info, 4);
  case OL_DEVICE_INFO_NATIVE_VECTOR_WIDTH_LONG:
  case OL_DEVICE_INFO_NATIVE_VECTOR_WIDTH_DOUBLE:
    return vector_width(info, 8);
  default:
    return info->has_half_precision ? vector_width(info, 2) : 0;
  }
}

static lt_status reply_clock(struct lt_device *device, enum lt_query clock,
                             struct lt_ol_reply reply) {
  uint64_t megahertz = 0;
  if (reply.value)
    LT_TRY(device ? lt_device_query(device, clock, &megahertz)
                  : host_backend()->query(0, NULL, clock, &megahertz));
  return LT_OL_REPLY(reply, uint32_t, (uint32_t)megahertz);
}

lt_status lt_ol_device_info(struct lt_device *device, ol_device_info_t what,
                            struct lt_ol_reply reply) {
  struct lt_platform *platform = device ? device->platform : NULL;
  /* Programs ask these two in order to find HOST, and describing it is slow in a virtual machine.
   */
  if (what == OL_DEVICE_INFO_TYPE)
    return LT_OL_REPLY(reply, ol_device_type_t, type_of(device));
  if (what == OL_DEVICE_INFO_PLATFORM)
    return LT_OL_REPLY(reply, void *, lt_ol_platform_handle(platform));

  struct lt_device_info host;
  if (!device)
    LT_TRY(describe_host(&host));
  const struct lt_device_info *info = device ? &device->info : &host;
  switch (what) {
  case OL_DEVICE_INFO_NAME:
    return lt_ol_reply_text(reply, device ? info->name : HOST_NAME);
  case OL_DEVICE_INFO_PRODUCT_NAME:
    return lt_ol_reply_text(reply, info->name);
  case OL_DEVICE_INFO_UID:
    return lt_ol_reply_text(reply, info->uid);
  case OL_DEVICE_INFO_VENDOR:
    return lt_ol_reply_text(reply, info->vendor);
  case OL_DEVICE_INFO_DRIVER_VERSION:
    return reply_version(platform, reply);
  case OL_DEVICE_INFO_MAX_WORK_GROUP_SIZE_PER_DIMENSION:
    return LT_OL_REPLY(reply, ol_dimensions_t, info->max_items[0], info->max_items[1],
                       info->max_items[2]);
  case OL_DEVICE_INFO_MAX_WORK_SIZE_PER_DIMENSION:
    return LT_OL_REPLY(reply, ol_dimensions_t, max_items_along(info, 0), max_items_along(info, 1),
                       max_items_along(info, 2));
  case OL_DEVICE_INFO_MAX_CLOCK_FREQUENCY:
    return reply_clock(device, LT_QUERY_CLOCK_MHZ, reply);
  case OL_DEVICE_INFO_MEMORY_CLOCK_RATE:
    return reply_clock(device, LT_QUERY_MEMORY_CLOCK_MHZ, reply);
  case OL_DEVICE_INFO_MAX_MEM_ALLOC_SIZE:
  case OL_DEVICE_INFO_GLOBAL_MEM_SIZE:
    return LT_OL_REPLY(reply, uint64_t, info->memory);
  case OL_DEVICE_INFO_WORK_GROUP_LOCAL_MEM_SIZE:
    return LT_OL_REPLY(reply, uint64_t, info->group_memory);
  default:
    return LT_OL_REPLY(reply, uint32_t, integer_property(info, what));
  }
}

lt_status lt_ol_device_extra_info(struct lt_device *device, olx_device_info_t what,
                                  struct lt_ol_reply reply) {
  uint64_t free_bytes = 0;
  switch (what) {
  case OLX_DEVICE_INFO_LABEL:
    return lt_ol_reply_text(reply, device->label);
  case OLX_DEVICE_INFO_ARCHITECTURE:
    return lt_ol_reply_text(reply, lt_target_name(&device->info.target).text);
  case OLX_DEVICE_INFO_WARP_SIZE:
    return LT_OL_REPLY(reply, uint32_t, device->info.warp_size);
  default:
    if (reply.value)
      LT_TRY(lt_device_query(device, LT_QUERY_FREE_MEMORY, &free_bytes));
    return LT_OL_REPLY(reply, uint64_t, free_bytes);
  }
}

lt_status lt_ol_native_context(struct lt_device *device, void **out) {
  uint64_t context;
  LT_TRY(lt_device_query(device, LT_QUERY_NATIVE_CONTEXT, &context));
  *out = (void *)context;
  return NULL;
}
