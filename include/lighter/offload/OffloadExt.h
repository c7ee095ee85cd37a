/* This header declares Lighter's additions to the Offload API. They follow the rules in
 * OffloadAPI.h and are in the same library, at symbol version LIGHTER_1.0. */
#pragma once
#include "OffloadAPI.h"

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Choosing a device without starting the others ------------------------------------------ */

/* The callback returns false to stop the iteration. It may call the API. */
typedef bool (*olx_platform_iterate_cb_t)(ol_platform_handle_t Platform, void *UserData);

/* Visits every platform that Lighter knows, whether or not it has devices. The host's platform
 * comes last. Loads no driver. */
ol_result_t olxIteratePlatforms(olx_platform_iterate_cb_t Callback, void *UserData);

/* Visits one platform's devices. Loads that platform's driver and no other. */
ol_result_t olxIteratePlatformDevices(ol_platform_handle_t Platform,
                                      ol_device_iterate_cb_t Callback, void *UserData);

/* Visits the devices for which olIsValidBinary holds, loading only the drivers of the vendors that
 * the image has code for. Returns OL_ERRC_INVALID_BINARY if the bytes are not an image. */
ol_result_t olxIterateCompatibleDevices(const void *ProgData, size_t ProgDataSize,
                                        ol_device_iterate_cb_t Callback, void *UserData);

/* Succeeds if the platform has a device; otherwise the error says why it has none. Loads its
 * driver. */
ol_result_t olxCheckPlatform(ol_platform_handle_t Platform);

/* Succeeds if olIsValidBinary holds; otherwise the error says why it does not. */
ol_result_t olxCheckBinary(ol_device_handle_t Device, const void *ProgData, size_t ProgDataSize);

/* ---- More about devices and kernels --------------------------------------------------------- */

typedef enum olx_device_info_t {
  OLX_DEVICE_INFO_LABEL = 0,        /* char[]: "cuda:1", as in LIGHTER_DEVICES and in messages */
  OLX_DEVICE_INFO_ARCHITECTURE = 1, /* char[]: "sm_90", "x86_64" */
  OLX_DEVICE_INFO_WARP_SIZE = 2,    /* uint32_t: work items in a warp or wavefront */
  OLX_DEVICE_INFO_FREE_MEMORY = 3,  /* uint64_t: bytes that the driver has left; opens the device */
  OLX_DEVICE_INFO_LAST = 4,
  OLX_DEVICE_INFO_FORCE_UINT32 = 0x7fffffff
} olx_device_info_t;

/* The HOST device has none of these properties. */
ol_result_t olxGetDeviceInfo(ol_device_handle_t Device, olx_device_info_t PropName, size_t PropSize,
                             void *PropValue);
ol_result_t olxGetDeviceInfoSize(ol_device_handle_t Device, olx_device_info_t PropName,
                                 size_t *PropSizeRet);

/* Where a parameter lies in the arguments of olLaunchKernel, in bytes. */
typedef struct olx_parameter_t {
  uint32_t Offset, Size;
} olx_parameter_t;

typedef enum olx_kernel_info_t {
  /* These two return OL_ERRC_UNSUPPORTED if the image or the driver does not report them. */
  OLX_KERNEL_INFO_NUM_PARAMETERS = 0, /* uint32_t */
  OLX_KERNEL_INFO_PARAMETERS = 1,     /* olx_parameter_t[] */

  OLX_KERNEL_INFO_MAX_WORK_GROUP_SIZE = 2,       /* uint32_t; can be less than the device's */
  OLX_KERNEL_INFO_STATIC_SHARED_MEMORY = 3,      /* uint64_t: bytes that the kernel declares */
  OLX_KERNEL_INFO_MAX_DYNAMIC_SHARED_MEMORY = 4, /* uint64_t: the limit on DynSharedMemory */
  OLX_KERNEL_INFO_LAST = 5,
  OLX_KERNEL_INFO_FORCE_UINT32 = 0x7fffffff
} olx_kernel_info_t;

ol_result_t olxGetKernelInfo(ol_symbol_handle_t Kernel, olx_kernel_info_t PropName, size_t PropSize,
                             void *PropValue);
ol_result_t olxGetKernelInfoSize(ol_symbol_handle_t Kernel, olx_kernel_info_t PropName,
                                 size_t *PropSizeRet);

/* ---- Launching, allocating and timing ------------------------------------------------------- */

/* As olLaunchKernel, but takes a pointer to the value of each parameter. The values are read during
 * the call. The kernel's OLX_KERNEL_INFO_PARAMETERS must be known. */
ol_result_t olxLaunchKernel(ol_queue_handle_t Queue, ol_device_handle_t Device,
                            ol_symbol_handle_t Kernel, void *const *Arguments, size_t NumArguments,
                            const ol_kernel_launch_size_args_t *LaunchSizeArgs);

/* As olMemAlloc, but the address is a multiple of Alignment, which must be a power of two. */
ol_result_t olxMemAllocAligned(ol_device_handle_t Device, ol_alloc_type_t Type, size_t Size,
                               size_t Alignment, void **AllocationOut);

/* As olCreateEvent, but the event also records the time at which it completes. That costs a little
 * more on a GPU. */
ol_result_t olxCreateTimedEvent(ol_queue_handle_t Queue, ol_event_handle_t *Event);

/* Blocks until two timed events of one device have completed, and reports the time from Start to
 * End, which is negative if End came first. */
ol_result_t olxGetElapsedTime(ol_event_handle_t Start, ol_event_handle_t End, int64_t *Nanoseconds);

/* ---- Working with the vendor's own libraries ------------------------------------------------ */

/* Lighter owns these objects: do not destroy them. The CPU device has none, and reports null. */

/* Reports the CUcontext, which is the device's primary context, or an hsa_agent_t *. Opens the
 * device. */
ol_result_t olxGetNativeContext(ol_device_handle_t Device, void **Context);

/* Reports the CUstream or hsa_queue_t *. Blocks until everything queued so far has reached that
 * stream, so call it again each time that your own work has to follow the queue's. olSyncQueue
 * waits for your work too. */
ol_result_t olxGetNativeStream(ol_queue_handle_t Queue, void **Stream);

/* ---- Messages ------------------------------------------------------------------------------- */

typedef enum olx_log_level_t {
  OLX_LOG_LEVEL_ERROR = 1,
  OLX_LOG_LEVEL_WARNING = 2,
  OLX_LOG_LEVEL_INFO = 3,
  OLX_LOG_LEVEL_DEBUG = 4,
  OLX_LOG_LEVEL_FORCE_UINT32 = 0x7fffffff
} olx_log_level_t;

/* The callback may run on any thread, and must not call the API. Message has no final newline, and
 * is valid only during the call. */
typedef void (*olx_log_cb_t)(olx_log_level_t Level, const char *Message, void *UserData);

/* Sends the messages that LIGHTER_LOG enables to Callback, or back to standard error if that is
 * null. It needs no olInit, and the setting survives olShutDown. A message that another thread is
 * already sending can still reach the previous callback. */
ol_result_t olxSetLogCallback(olx_log_cb_t Callback, void *UserData);

#ifdef __cplusplus
}
#endif
