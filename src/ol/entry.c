/* Describes every function that the library exports: its name, its implementation, and what each
 * parameter must be. describe.h generates the checks, the trace and the WithCodeLoc variant. */
#include "ol/describe.h"

/* An ol_result_t points to the core's error, of which applications see the first two members. */
_Static_assert(sizeof(ol_error_struct_t) <= sizeof(struct lt_error) &&
                   sizeof(ol_errc_t) == sizeof(enum lt_error_code) &&
                   offsetof(ol_error_struct_t, Code) == offsetof(struct lt_error, code) &&
                   offsetof(ol_error_struct_t, Details) == offsetof(struct lt_error, text),
               "the layouts of errors differ");
#define SAME_CODE(name, value) LT_OL_SAME(OL_ERRC_##name, LT_ERR_##name);
LT_ERROR_CODES(SAME_CODE)

/* Parameters that recur. */
#define PLATFORM REQUIRED(ol_platform_handle_t, Platform)
#define DEVICE REQUIRED(ol_device_handle_t, Device)
#define QUEUE REQUIRED(ol_queue_handle_t, Queue)
#define QUEUE_OR_NULL OPTIONAL(ol_queue_handle_t, Queue)
#define EVENT REQUIRED(ol_event_handle_t, Event)
#define KERNEL REQUIRED(ol_symbol_handle_t, Kernel)
#define IMAGE REQUIRED(const void *, ProgData), NUMBER(size_t, ProgDataSize)
#define CALLBACK(type) REQUIRED(type, Callback), OPTIONAL(void *, UserData)

SESSION_FUNCTION(olInit, lt_ol_session_retain)
SESSION_FUNCTION(olShutDown, lt_ol_shut_down)

/* Platforms and devices */
FUNCTION(olIterateDevices, lt_ol_iterate_devices, CALLBACK(ol_device_iterate_cb_t))
QUERY(FUNCTION, olGetPlatformInfo, lt_ol_platform_info, struct lt_platform *, PLATFORM,
      ol_platform_info_t)
QUERY(FUNCTION, olGetDeviceInfo, lt_ol_device_info, struct lt_device *, DEVICE, ol_device_info_t)
EXTENSION(olxIteratePlatforms, lt_ol_iterate_platforms, CALLBACK(olx_platform_iterate_cb_t))
EXTENSION(olxIteratePlatformDevices, lt_ol_iterate_platform_devices, PLATFORM,
          CALLBACK(ol_device_iterate_cb_t))
EXTENSION(olxIterateCompatibleDevices, lt_ol_iterate_compatible_devices, IMAGE,
          CALLBACK(ol_device_iterate_cb_t))
EXTENSION(olxCheckPlatform, lt_ol_check_platform, PLATFORM)
QUERY(EXTENSION, olxGetDeviceInfo, lt_ol_device_extra_info, struct lt_device *,
      COMPUTE_DEVICE(Device), olx_device_info_t)
EXTENSION(olxGetNativeContext, lt_ol_native_context, COMPUTE_DEVICE(Device), OUT(void **, Context))

/* Queues and events */
FUNCTION(olCreateQueue, lt_ol_queue_create, COMPUTE_DEVICE(Device), OUT(ol_queue_handle_t *, Queue))
FUNCTION(olDestroyQueue, lt_ol_queue_destroy, DESTROYED(ol_queue_handle_t, Queue))
FUNCTION(olSyncQueue, lt_ol_queue_sync, QUEUE)
FUNCTION(olLaunchHostFunction, lt_ol_queue_call, QUEUE, CALLBACK(ol_host_function_cb_t))
QUERY(FUNCTION, olGetQueueInfo, lt_ol_queue_info, struct lt_ol_queue *, QUEUE, ol_queue_info_t)
FUNCTION(olCreateEvent, lt_ol_event_create, QUEUE, OUT(ol_event_handle_t *, Event))
FUNCTION(olDestroyEvent, lt_ol_event_destroy, DESTROYED(ol_event_handle_t, Event))
FUNCTION(olSyncEvent, lt_ol_event_sync, EVENT)
FUNCTION(olWaitEvents, lt_ol_queue_wait_events, QUEUE, REQUIRED(ol_event_handle_t *, Events),
         NUMBER(size_t, NumEvents))
QUERY(FUNCTION, olGetEventInfo, lt_ol_event_info, struct lt_ol_event *, EVENT, ol_event_info_t)
EXTENSION(olxGetNativeStream, lt_ol_queue_native, QUEUE, OUT(void **, Stream))
EXTENSION(olxCreateTimedEvent, lt_ol_event_create_timed, QUEUE, OUT(ol_event_handle_t *, Event))
EXTENSION(olxGetElapsedTime, lt_ol_event_elapsed, REQUIRED(ol_event_handle_t, Start),
          REQUIRED(ol_event_handle_t, End), OUT(int64_t *, Nanoseconds))

/* Memory */
FUNCTION(olMemAlloc, lt_ol_alloc, COMPUTE_DEVICE(Device), ENUM(ol_alloc_type_t, Type), SIZE(Size),
         OUT(void **, AllocationOut))
FUNCTION(olMemFree, lt_memory_free, REQUIRED(void *, Address))
FUNCTION(olMemcpy, lt_ol_copy, QUEUE_OR_NULL, REQUIRED(void *, DstPtr),
         REQUIRED(ol_device_handle_t, DstDevice), REQUIRED(const void *, SrcPtr),
         REQUIRED(ol_device_handle_t, SrcDevice), NUMBER(size_t, Size))
FUNCTION(olMemFill, lt_ol_fill, QUEUE_OR_NULL, REQUIRED(void *, Ptr), SIZE(PatternSize),
         REQUIRED(const void *, PatternPtr), MULTIPLE(FillSize, PatternSize))
FUNCTION(olMemRegister, lt_ol_register, COMPUTE_DEVICE(Device), REQUIRED(void *, Ptr), SIZE(Size),
         NUMBER(ol_memory_register_flags_t, Flags), OUT(void **, PinnedPtr))
FUNCTION(olMemUnregister, lt_ol_unregister, COMPUTE_DEVICE(Device), REQUIRED(void *, Ptr))
QUERY(FUNCTION, olGetMemInfo, lt_ol_memory_info, const void *, REQUIRED(const void *, Ptr),
      ol_mem_info_t)
EXTENSION(olxMemAllocAligned, lt_ol_alloc_aligned, COMPUTE_DEVICE(Device),
          ENUM(ol_alloc_type_t, Type), SIZE(Size), NUMBER(size_t, Alignment),
          OUT(void **, AllocationOut))

/* Programs */
FUNCTION(olCreateProgram, lt_ol_program_create, COMPUTE_DEVICE(Device), IMAGE,
         OUT(ol_program_handle_t *, Program))
FUNCTION(olDestroyProgram, lt_ol_program_destroy, DESTROYED(ol_program_handle_t, Program))
FUNCTION(olIsValidBinary, lt_ol_image_is_valid, DEVICE, IMAGE, OUT(bool *, Valid))
FUNCTION(olGetSymbol, lt_ol_symbol_find, REQUIRED(ol_program_handle_t, Program), STRING(Name),
         ENUM(ol_symbol_kind_t, Kind), OUT(ol_symbol_handle_t *, Symbol))
QUERY(FUNCTION, olGetSymbolInfo, lt_ol_symbol_info, struct lt_symbol *,
      REQUIRED(ol_symbol_handle_t, Symbol), ol_symbol_info_t)
EXTENSION(olxCheckBinary, lt_ol_image_check, COMPUTE_DEVICE(Device), IMAGE)

/* Kernels */
FUNCTION(olLaunchKernel, lt_ol_launch, QUEUE_OR_NULL, COMPUTE_DEVICE(Device), KERNEL,
         ARRAY(const void *, ArgumentsData, ArgumentsSize), NUMBER(size_t, ArgumentsSize),
         SHAPE(LaunchSizeArgs))
FUNCTION(olCalculateOptimalOccupancy, lt_ol_best_group_size, COMPUTE_DEVICE(Device), KERNEL,
         NUMBER(size_t, SharedMemory), OUT(size_t *, GroupSize))
EXTENSION(olxLaunchKernel, lt_ol_launch_values, QUEUE_OR_NULL, COMPUTE_DEVICE(Device), KERNEL,
          ARRAY(void *const *, Arguments, NumArguments), NUMBER(size_t, NumArguments),
          SHAPE(LaunchSizeArgs))
QUERY(EXTENSION, olxGetKernelInfo, lt_ol_kernel_info, struct lt_symbol *, KERNEL, olx_kernel_info_t)

/* This one needs no session and has nothing to check. */
LT_API ol_result_t olxSetLogCallback(olx_log_cb_t Callback, void *UserData) {
  const char *function = __func__;
  lt_ol_log_to(Callback, UserData);
  TRACE(NULL, NULL, CALLBACK(olx_log_cb_t))
  return OL_SUCCESS;
}
