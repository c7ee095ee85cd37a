/* Declares the implementation of each function in entry.c. The public headers say what they do and
 * when they block. Their arguments have been checked, and handles have been replaced by objects. A
 * null platform or device is the HOST one, and a null queue means that the work is synchronous. A
 * function that fails to create an object leaves nothing allocated. */
#pragma once
#include <string.h>

#include "core/diagnostics.h"
#include "core/memory/pinning.h"
#include "core/queue/event.h"
#include "offload/OffloadExt.h"

/* For enumerators that pass between the API and the core by a cast. */
#define LT_OL_SAME(api, core) _Static_assert((unsigned)(api) == (unsigned)(core), #api " differs")

/* Where a query's answer goes. Its bytes are written to `value`, or, if that is null, its size is
 * written to *size. */
struct lt_ol_reply {
  void *value;
  size_t capacity;
  size_t *size;
};

static inline lt_status lt_ol_reply_bytes(struct lt_ol_reply reply, const void *bytes,
                                          size_t size) {
  if (!reply.value)
    *reply.size = size;
  else if (reply.capacity < size)
    return lt_fail(LT_ERR_INVALID_SIZE, "the property takes %zu bytes, but PropSize is %zu", size,
                   reply.capacity);
  else if (size)
    memcpy(reply.value, bytes, size);
  return NULL;
}

static inline lt_status lt_ol_reply_text(struct lt_ol_reply reply, const char *text) {
  return lt_ol_reply_bytes(reply, text, strlen(text) + 1);
}

#define LT_OL_REPLY(reply, type, ...) lt_ol_reply_bytes(reply, &(type){__VA_ARGS__}, sizeof(type))

/* shutdown.c */
lt_status lt_ol_shut_down(void);

/* log.c */
void lt_ol_log_to(olx_log_cb_t callback, void *data);

/* iterate.c */
lt_status lt_ol_iterate_platforms(olx_platform_iterate_cb_t callback, void *data);
lt_status lt_ol_iterate_devices(ol_device_iterate_cb_t callback, void *data);
lt_status lt_ol_iterate_platform_devices(struct lt_platform *platform,
                                         ol_device_iterate_cb_t callback, void *data);
lt_status lt_ol_iterate_compatible_devices(const void *bytes, size_t size,
                                           ol_device_iterate_cb_t callback, void *data);

/* devices.c */
lt_status lt_ol_check_platform(struct lt_platform *platform);
lt_status lt_ol_platform_info(struct lt_platform *platform, ol_platform_info_t what,
                              struct lt_ol_reply reply);
lt_status lt_ol_device_info(struct lt_device *device, ol_device_info_t what,
                            struct lt_ol_reply reply);
lt_status lt_ol_device_extra_info(struct lt_device *device, olx_device_info_t what,
                                  struct lt_ol_reply reply);
lt_status lt_ol_native_context(struct lt_device *device, void **out);

/* queues.c */
struct lt_ol_queue {
  struct lt_queue *core;
  struct lt_device *device;
  void *handle;
};
struct lt_ol_event;

lt_status lt_ol_queue_create(struct lt_device *device, ol_queue_handle_t *out);
lt_status lt_ol_queue_destroy(struct lt_ol_queue *queue);
lt_status lt_ol_queue_sync(struct lt_ol_queue *queue);
lt_status lt_ol_queue_call(struct lt_ol_queue *queue, ol_host_function_cb_t callback, void *data);
lt_status lt_ol_queue_wait_events(struct lt_ol_queue *queue, const ol_event_handle_t *events,
                                  size_t count);
lt_status lt_ol_queue_info(struct lt_ol_queue *queue, ol_queue_info_t what,
                           struct lt_ol_reply reply);
lt_status lt_ol_queue_native(struct lt_ol_queue *queue, void **out);
lt_status lt_ol_event_create(struct lt_ol_queue *queue, ol_event_handle_t *out);
lt_status lt_ol_event_create_timed(struct lt_ol_queue *queue, ol_event_handle_t *out);
lt_status lt_ol_event_destroy(struct lt_ol_event *event);
lt_status lt_ol_event_sync(struct lt_ol_event *event);
lt_status lt_ol_event_info(struct lt_ol_event *event, ol_event_info_t what,
                           struct lt_ol_reply reply);
lt_status lt_ol_event_elapsed(struct lt_ol_event *start, struct lt_ol_event *end, int64_t *out);

/* memory.c */
lt_status lt_ol_alloc(struct lt_device *device, ol_alloc_type_t type, size_t size, void **out);
lt_status lt_ol_alloc_aligned(struct lt_device *device, ol_alloc_type_t type, size_t size,
                              size_t alignment, void **out);
lt_status lt_ol_memory_info(const void *address, ol_mem_info_t what, struct lt_ol_reply reply);
lt_status lt_ol_copy(struct lt_ol_queue *queue, void *to, struct lt_device *to_device,
                     const void *from, struct lt_device *from_device, size_t size);
lt_status lt_ol_fill(struct lt_ol_queue *queue, void *to, size_t width, const void *pattern,
                     size_t size);
lt_status lt_ol_register(struct lt_device *device, void *address, size_t size,
                         ol_memory_register_flags_t flags, void **out);
lt_status lt_ol_unregister(struct lt_device *device, void *address);

/* programs.c */
lt_status lt_ol_image_check(struct lt_device *device, const void *bytes, size_t size);
lt_status lt_ol_image_is_valid(struct lt_device *device, const void *bytes, size_t size, bool *out);
lt_status lt_ol_program_create(struct lt_device *device, const void *bytes, size_t size,
                               ol_program_handle_t *out);
lt_status lt_ol_program_destroy(struct lt_program *program);
lt_status lt_ol_symbol_find(struct lt_program *program, const char *name, ol_symbol_kind_t kind,
                            ol_symbol_handle_t *out);
lt_status lt_ol_symbol_info(struct lt_symbol *symbol, ol_symbol_info_t what,
                            struct lt_ol_reply reply);

/* kernels.c */
lt_status lt_ol_launch(struct lt_ol_queue *queue, struct lt_device *device,
                       struct lt_symbol *kernel, const void *arguments, size_t size,
                       const ol_kernel_launch_size_args_t *shape);
lt_status lt_ol_launch_values(struct lt_ol_queue *queue, struct lt_device *device,
                              struct lt_symbol *kernel, void *const *values, size_t count,
                              const ol_kernel_launch_size_args_t *shape);
lt_status lt_ol_best_group_size(struct lt_device *device, struct lt_symbol *kernel,
                                size_t group_memory_per_item, size_t *out);
lt_status lt_ol_kernel_info(struct lt_symbol *kernel, olx_kernel_info_t what,
                            struct lt_ol_reply reply);
