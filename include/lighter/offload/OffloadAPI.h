/* This header declares the Offload API, with the names, values and layouts of LLVM 22.1. Link with
 * -lLLVMOffload. OffloadExt.h has Lighter's additions.
 *
 * Any thread may make any call, except that a handle must not be destroyed while another thread is
 * using it. Pointers are borrowed for the length of the call unless its comment says otherwise.
 * Outputs come last and are written only on success. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* These are empty on every system that Lighter runs on, and exist for sources that mention them. */
#ifndef OL_APICALL
#define OL_APICALL
#endif
#ifndef OL_APIEXPORT
#define OL_APIEXPORT
#endif

/* The version of the API, not of Lighter. */
#define OL_VERSION_MAJOR 0
#define OL_VERSION_MINOR 0
#define OL_VERSION_PATCH 1

/* In each enumeration, _LAST is one step past the values in use; _FORCE_UINT32 fixes the size. */

/* ---- Results -------------------------------------------------------------------------------- */

typedef enum ol_errc_t {
  OL_ERRC_SUCCESS = 0, /* never found in a result, which is null for success */
  OL_ERRC_UNKNOWN = 1,
  OL_ERRC_HOST_IO = 2,
  OL_ERRC_INVALID_BINARY = 3, /* the image is damaged, or is for other devices */
  OL_ERRC_INVALID_NULL_POINTER = 4,
  OL_ERRC_INVALID_ARGUMENT = 5, /* also a bad program or symbol handle */
  OL_ERRC_NOT_FOUND = 6,
  OL_ERRC_OUT_OF_RESOURCES = 7,
  OL_ERRC_INVALID_SIZE = 8,
  OL_ERRC_INVALID_ENUMERATION = 9,
  OL_ERRC_HOST_TOOL_NOT_FOUND = 10,
  OL_ERRC_INVALID_VALUE = 11,
  OL_ERRC_UNIMPLEMENTED = 12,
  OL_ERRC_UNSUPPORTED = 13,
  OL_ERRC_ASSEMBLE_FAILURE = 14,
  OL_ERRC_COMPILE_FAILURE = 15,
  OL_ERRC_LINK_FAILURE = 16,
  OL_ERRC_BACKEND_FAILURE = 17, /* any other failure of a driver, such as a kernel's fault */
  OL_ERRC_UNINITIALIZED = 18,
  OL_ERRC_INVALID_NULL_HANDLE = 19,
  OL_ERRC_INVALID_PLATFORM = 20,
  OL_ERRC_INVALID_DEVICE = 21,
  OL_ERRC_INVALID_QUEUE = 22,
  OL_ERRC_INVALID_EVENT = 23,
  OL_ERRC_SYMBOL_KIND = 24, /* a variable where a kernel is needed, or the reverse */
  OL_ERRC_LAST = 25,
  OL_ERRC_FORCE_UINT32 = 0x7fffffff
} ol_errc_t;

typedef struct ol_error_struct_t {
  ol_errc_t Code;
  const char *Details; /* the cause, in words; never null */
} ol_error_struct_t;

/* Null for success. An error belongs to the library, and stays readable for the life of the
 * process. */
typedef const struct ol_error_struct_t *ol_result_t;

#define OL_SUCCESS NULL

/* ---- Handles -------------------------------------------------------------------------------- */

/* Handles are numbers, not addresses. A call returns an error for a handle that was destroyed, is
 * of another kind, or dates from before the last olShutDown. */
typedef struct ol_platform_impl_t *ol_platform_handle_t;
typedef struct ol_device_impl_t *ol_device_handle_t;
typedef struct ol_queue_impl_t *ol_queue_handle_t;
typedef struct ol_event_impl_t *ol_event_handle_t;
typedef struct ol_program_impl_t *ol_program_handle_t;
typedef struct ol_symbol_impl_t *ol_symbol_handle_t;
typedef struct ol_context_impl_t *ol_context_handle_t; /* no function takes one */

/* ---- Starting and stopping ------------------------------------------------------------------ */

/* Increments the library's reference count. It loads no driver and starts no thread. While the
 * count is 0, other calls return OL_ERRC_UNINITIALIZED. */
ol_result_t olInit(void);

/* Decrements the library's reference count. When that reaches 0, it waits for calls in progress and
 * for queued work, then releases every queue, event, program, allocation and registration. */
ol_result_t olShutDown(void);

/* ---- Platforms and devices ------------------------------------------------------------------ */

/* Properties are read through pairs of functions. olGet*InfoSize reports how many bytes a property
 * takes, counting a string's NUL. olGet*Info copies the property to PropValue, or returns
 * OL_ERRC_INVALID_SIZE if PropSize is too small. The comment on each property names its type. */

typedef enum ol_platform_backend_t {
  OL_PLATFORM_BACKEND_UNKNOWN = 0, /* the platform of the CPU devices */
  OL_PLATFORM_BACKEND_CUDA = 1,
  OL_PLATFORM_BACKEND_AMDGPU = 2,
  OL_PLATFORM_BACKEND_LEVEL_ZERO = 3,
  OL_PLATFORM_BACKEND_HOST = 4, /* the platform of the HOST device alone */
  OL_PLATFORM_BACKEND_LAST = 5,
  OL_PLATFORM_BACKEND_FORCE_UINT32 = 0x7fffffff
} ol_platform_backend_t;

typedef enum ol_platform_info_t {
  OL_PLATFORM_INFO_NAME = 0,        /* char[] */
  OL_PLATFORM_INFO_VENDOR_NAME = 1, /* char[] */
  OL_PLATFORM_INFO_VERSION = 2,     /* char[]; loads the driver */
  OL_PLATFORM_INFO_BACKEND = 3,     /* ol_platform_backend_t */
  OL_PLATFORM_INFO_LAST = 4,
  OL_PLATFORM_INFO_FORCE_UINT32 = 0x7fffffff
} ol_platform_info_t;

ol_result_t olGetPlatformInfo(ol_platform_handle_t Platform, ol_platform_info_t PropName,
                              size_t PropSize, void *PropValue);
ol_result_t olGetPlatformInfoSize(ol_platform_handle_t Platform, ol_platform_info_t PropName,
                                  size_t *PropSizeRet);

typedef enum ol_device_type_t {
  OL_DEVICE_TYPE_DEFAULT = 0, /* no device has this type or the next */
  OL_DEVICE_TYPE_ALL = 1,
  OL_DEVICE_TYPE_GPU = 2,
  OL_DEVICE_TYPE_CPU = 3,  /* runs kernels on the host's cores */
  OL_DEVICE_TYPE_HOST = 4, /* stands for the program's own memory in olMemcpy, and runs nothing */
  OL_DEVICE_TYPE_LAST = 5,
  OL_DEVICE_TYPE_FORCE_UINT32 = 0x7fffffff
} ol_device_type_t;

typedef enum ol_device_fp_capability_flag_t {
  OL_DEVICE_FP_CAPABILITY_FLAG_CORRECTLY_ROUNDED_DIVIDE_SQRT = 1,
  OL_DEVICE_FP_CAPABILITY_FLAG_ROUND_TO_NEAREST = 2,
  OL_DEVICE_FP_CAPABILITY_FLAG_ROUND_TO_ZERO = 4,
  OL_DEVICE_FP_CAPABILITY_FLAG_ROUND_TO_INF = 8,
  OL_DEVICE_FP_CAPABILITY_FLAG_INF_NAN = 16,
  OL_DEVICE_FP_CAPABILITY_FLAG_DENORM = 32,
  OL_DEVICE_FP_CAPABILITY_FLAG_FMA = 64,
  OL_DEVICE_FP_CAPABILITY_FLAG_SOFT_FLOAT = 128,
  OL_DEVICE_FP_CAPABILITY_FLAG_LAST = 256,
  OL_DEVICE_FP_CAPABILITY_FLAG_FORCE_UINT32 = 0x7fffffff
} ol_device_fp_capability_flag_t;

/* A set of the flags above. */
typedef uint32_t ol_device_fp_capability_flags_t;

typedef struct ol_dimensions_t {
  uint32_t x, y, z;
} ol_dimensions_t;

typedef enum ol_device_info_t {
  OL_DEVICE_INFO_TYPE = 0,     /* ol_device_type_t */
  OL_DEVICE_INFO_PLATFORM = 1, /* ol_platform_handle_t */

  /* char[] */
  OL_DEVICE_INFO_NAME = 2,
  OL_DEVICE_INFO_PRODUCT_NAME = 3,
  OL_DEVICE_INFO_UID = 4,
  OL_DEVICE_INFO_VENDOR = 5,
  OL_DEVICE_INFO_DRIVER_VERSION = 6,

  /* Work items in a group, and in a launch. A larger limit reads as UINT32_MAX. */
  OL_DEVICE_INFO_MAX_WORK_GROUP_SIZE = 7,               /* uint32_t */
  OL_DEVICE_INFO_MAX_WORK_GROUP_SIZE_PER_DIMENSION = 8, /* ol_dimensions_t */
  OL_DEVICE_INFO_MAX_WORK_SIZE = 9,                     /* uint32_t */
  OL_DEVICE_INFO_MAX_WORK_SIZE_PER_DIMENSION = 10,      /* ol_dimensions_t */

  /* uint32_t. Clocks are in MHz, and 0 if the system does not report them. For the host's memory,
   * the processor's clock then stands in. */
  OL_DEVICE_INFO_VENDOR_ID = 11,
  OL_DEVICE_INFO_NUM_COMPUTE_UNITS = 12,
  OL_DEVICE_INFO_MAX_CLOCK_FREQUENCY = 13,
  OL_DEVICE_INFO_MEMORY_CLOCK_RATE = 14,
  OL_DEVICE_INFO_ADDRESS_BITS = 15,

  /* uint64_t, in bytes */
  OL_DEVICE_INFO_MAX_MEM_ALLOC_SIZE = 16,
  OL_DEVICE_INFO_GLOBAL_MEM_SIZE = 17,
  OL_DEVICE_INFO_WORK_GROUP_LOCAL_MEM_SIZE = 18,

  /* ol_device_fp_capability_flags_t */
  OL_DEVICE_INFO_SINGLE_FP_CONFIG = 19,
  OL_DEVICE_INFO_DOUBLE_FP_CONFIG = 20,
  OL_DEVICE_INFO_HALF_FP_CONFIG = 21,

  /* uint32_t: elements in one register, or 0 if the device does not compute with the type */
  OL_DEVICE_INFO_NATIVE_VECTOR_WIDTH_CHAR = 22,
  OL_DEVICE_INFO_NATIVE_VECTOR_WIDTH_SHORT = 23,
  OL_DEVICE_INFO_NATIVE_VECTOR_WIDTH_INT = 24,
  OL_DEVICE_INFO_NATIVE_VECTOR_WIDTH_LONG = 25,
  OL_DEVICE_INFO_NATIVE_VECTOR_WIDTH_FLOAT = 26,
  OL_DEVICE_INFO_NATIVE_VECTOR_WIDTH_DOUBLE = 27,
  OL_DEVICE_INFO_NATIVE_VECTOR_WIDTH_HALF = 28,

  OL_DEVICE_INFO_LAST = 29,
  OL_DEVICE_INFO_FORCE_UINT32 = 0x7fffffff
} ol_device_info_t;

/* The callback returns false to stop the iteration. It may call the API. */
typedef bool (*ol_device_iterate_cb_t)(ol_device_handle_t Device, void *UserData);

/* Visits the GPUs, the CPU devices, and last the one HOST device. A platform's driver is loaded
 * when its turn comes. Neither this nor a query opens a device. */
ol_result_t olIterateDevices(ol_device_iterate_cb_t Callback, void *UserData);

ol_result_t olGetDeviceInfo(ol_device_handle_t Device, ol_device_info_t PropName, size_t PropSize,
                            void *PropValue);
ol_result_t olGetDeviceInfoSize(ol_device_handle_t Device, ol_device_info_t PropName,
                                size_t *PropSizeRet);

/* ---- Queues --------------------------------------------------------------------------------- */

/* A queue runs its work in order and asynchronously, so a failure may be reported only when the
 * queue is synchronised. Memory that the work uses must stay valid until then. */
ol_result_t olCreateQueue(ol_device_handle_t Device, ol_queue_handle_t *Queue);

/* Does not wait. What was queued still runs, and the queue's events can still be used. */
ol_result_t olDestroyQueue(ol_queue_handle_t Queue);

/* Blocks until all that was queued has finished. */
ol_result_t olSyncQueue(ol_queue_handle_t Queue);

typedef void (*ol_host_function_cb_t)(void *UserData);

/* Queues a call of Callback(UserData) on one of the library's threads. Later work waits for it to
 * return. Any API call that Callback makes returns OL_ERRC_UNSUPPORTED. */
ol_result_t olLaunchHostFunction(ol_queue_handle_t Queue, ol_host_function_cb_t Callback,
                                 void *UserData);

typedef enum ol_queue_info_t {
  OL_QUEUE_INFO_DEVICE = 0, /* ol_device_handle_t */
  OL_QUEUE_INFO_EMPTY = 1,  /* bool: all its work has finished */
  OL_QUEUE_INFO_LAST = 2,
  OL_QUEUE_INFO_FORCE_UINT32 = 0x7fffffff
} ol_queue_info_t;

ol_result_t olGetQueueInfo(ol_queue_handle_t Queue, ol_queue_info_t PropName, size_t PropSize,
                           void *PropValue);
ol_result_t olGetQueueInfoSize(ol_queue_handle_t Queue, ol_queue_info_t PropName,
                               size_t *PropSizeRet);

/* ---- Events --------------------------------------------------------------------------------- */

/* Records an event at the present end of the queue. It completes when all earlier work has. */
ol_result_t olCreateEvent(ol_queue_handle_t Queue, ol_event_handle_t *Event);

/* Does not wait. Queues that are waiting for the event continue to wait. */
ol_result_t olDestroyEvent(ol_event_handle_t Event);

/* Blocks until the event has completed. */
ol_result_t olSyncEvent(ol_event_handle_t Event);

/* Makes the queue's later work, but not the caller, wait until the events have completed. The
 * events may belong to any device. */
ol_result_t olWaitEvents(ol_queue_handle_t Queue, ol_event_handle_t *Events, size_t NumEvents);

typedef enum ol_event_info_t {
  OL_EVENT_INFO_QUEUE = 0,       /* ol_queue_handle_t, which may have been destroyed since */
  OL_EVENT_INFO_IS_COMPLETE = 1, /* bool */
  OL_EVENT_INFO_LAST = 2,
  OL_EVENT_INFO_FORCE_UINT32 = 0x7fffffff
} ol_event_info_t;

ol_result_t olGetEventInfo(ol_event_handle_t Event, ol_event_info_t PropName, size_t PropSize,
                           void *PropValue);
ol_result_t olGetEventInfoSize(ol_event_handle_t Event, ol_event_info_t PropName,
                               size_t *PropSizeRet);

/* ---- Memory --------------------------------------------------------------------------------- */

typedef enum ol_alloc_type_t {
  OL_ALLOC_TYPE_HOST = 0,    /* pinned host memory, which the device can reach too */
  OL_ALLOC_TYPE_DEVICE = 1,  /* for the device alone */
  OL_ALLOC_TYPE_MANAGED = 2, /* moves to whichever side touches it */
  OL_ALLOC_TYPE_LAST = 3,
  OL_ALLOC_TYPE_FORCE_UINT32 = 0x7fffffff
} ol_alloc_type_t;

/* Size must not be 0. The address is a multiple of 256, and unique among all devices. */
ol_result_t olMemAlloc(ol_device_handle_t Device, ol_alloc_type_t Type, size_t Size,
                       void **AllocationOut);

/* Address must come from olMemAlloc. Work that is already queued may continue to use the memory. */
ol_result_t olMemFree(void *Address);

/* Each pointer comes with its device, which is the HOST device for the program's own memory. With a
 * null queue, blocks until the copy is done. With a queue, the devices cannot both be HOST. */
ol_result_t olMemcpy(ol_queue_handle_t Queue, void *DstPtr, ol_device_handle_t DstDevice,
                     const void *SrcPtr, ol_device_handle_t SrcDevice, size_t Size);

/* Repeats a pattern of any length, which is read during the call and whose size divides FillSize.
 * With a null queue it blocks, and Ptr must be in an allocation or a program's variable. */
ol_result_t olMemFill(ol_queue_handle_t Queue, void *Ptr, size_t PatternSize,
                      const void *PatternPtr, size_t FillSize);

/* No flags are defined: pass 0. */
typedef uint32_t ol_memory_register_flags_t;

/* Pins the program's own memory, which makes copies faster; *PinnedPtr becomes Ptr. A range inside
 * a registered range increments that range's reference count. Any other overlap is refused. */
ol_result_t olMemRegister(ol_device_handle_t Device, void *Ptr, size_t Size,
                          ol_memory_register_flags_t Flags, void **PinnedPtr);

/* Decrements the reference count of the range that holds Ptr. When that reaches 0, it waits for
 * queued work and unpins the range. */
ol_result_t olMemUnregister(ol_device_handle_t Device, void *Ptr);

typedef enum ol_mem_info_t {
  OL_MEM_INFO_DEVICE = 0, /* ol_device_handle_t */
  OL_MEM_INFO_BASE = 1,   /* void * */
  OL_MEM_INFO_SIZE = 2,   /* size_t */
  OL_MEM_INFO_TYPE = 3,   /* ol_alloc_type_t */
  OL_MEM_INFO_LAST = 4,
  OL_MEM_INFO_FORCE_UINT32 = 0x7fffffff
} ol_mem_info_t;

/* These describe the allocation that holds Ptr, or return OL_ERRC_NOT_FOUND. */
ol_result_t olGetMemInfo(const void *Ptr, ol_mem_info_t PropName, size_t PropSize, void *PropValue);
ol_result_t olGetMemInfoSize(const void *Ptr, ol_mem_info_t PropName, size_t *PropSizeRet);

/* ---- Programs ------------------------------------------------------------------------------- */

/* Loads an image, or the member of a fatbin or offload wrapper that suits the device best, and runs
 * its constructors. Each program has variables of its own. */
ol_result_t olCreateProgram(ol_device_handle_t Device, const void *ProgData, size_t ProgDataSize,
                            ol_program_handle_t *Program);

/* Waits for the device's queues, and runs the destructors. The program's symbols become invalid. */
ol_result_t olDestroyProgram(ol_program_handle_t Program);

/* Reports whether the image is well formed and has code for the device, without opening the
 * device. */
ol_result_t olIsValidBinary(ol_device_handle_t Device, const void *ProgData, size_t ProgDataSize,
                            bool *Valid);

typedef enum ol_symbol_kind_t {
  OL_SYMBOL_KIND_KERNEL = 0,
  OL_SYMBOL_KIND_GLOBAL_VARIABLE = 1,
  OL_SYMBOL_KIND_LAST = 2,
  OL_SYMBOL_KIND_FORCE_UINT32 = 0x7fffffff
} ol_symbol_kind_t;

/* Yields the same handle each time, or returns OL_ERRC_NOT_FOUND. The program owns the symbol. */
ol_result_t olGetSymbol(ol_program_handle_t Program, const char *Name, ol_symbol_kind_t Kind,
                        ol_symbol_handle_t *Symbol);

typedef enum ol_symbol_info_t {
  OL_SYMBOL_INFO_KIND = 0,                    /* ol_symbol_kind_t */
  OL_SYMBOL_INFO_GLOBAL_VARIABLE_ADDRESS = 1, /* void *, on the device */
  OL_SYMBOL_INFO_GLOBAL_VARIABLE_SIZE = 2,    /* size_t */
  OL_SYMBOL_INFO_LAST = 3,
  OL_SYMBOL_INFO_FORCE_UINT32 = 0x7fffffff
} ol_symbol_info_t;

ol_result_t olGetSymbolInfo(ol_symbol_handle_t Symbol, ol_symbol_info_t PropName, size_t PropSize,
                            void *PropValue);
ol_result_t olGetSymbolInfoSize(ol_symbol_handle_t Symbol, ol_symbol_info_t PropName,
                                size_t *PropSizeRet);

/* ---- Kernels -------------------------------------------------------------------------------- */

typedef struct ol_kernel_launch_size_args_t {
  size_t Dimensions; /* 1 to 3; along the axes past that, both sizes are 1 */
  struct ol_dimensions_t NumGroups;
  struct ol_dimensions_t GroupSize;
  size_t DynSharedMemory; /* bytes for each group */
} ol_kernel_launch_size_args_t;

/* ArgumentsData is laid out like a C struct of the kernel's parameters, and is read during the
 * call; bytes after the last parameter are ignored. The queue and the kernel must belong to Device.
 * With a null queue, the call blocks until the kernel has finished. */
ol_result_t olLaunchKernel(ol_queue_handle_t Queue, ol_device_handle_t Device,
                           ol_symbol_handle_t Kernel, const void *ArgumentsData,
                           size_t ArgumentsSize,
                           const ol_kernel_launch_size_args_t *LaunchSizeArgs);

/* Suggests the group size that keeps the device busiest, if each work item needs SharedMemory bytes
 * of dynamic group memory. */
ol_result_t olCalculateOptimalOccupancy(ol_device_handle_t Device, ol_symbol_handle_t Kernel,
                                        size_t SharedMemory, size_t *GroupSize);

/* ---- The same calls, with the caller's location --------------------------------------------- */

/* OFFLOAD_TRACE prints the location. It may be null, as may its strings. */
typedef struct ol_code_location_t {
  const char *FunctionName;
  const char *SourceFile;
  uint32_t LineNumber;
  uint32_t ColumnNumber;
} ol_code_location_t;

ol_result_t olCalculateOptimalOccupancyWithCodeLoc(ol_device_handle_t Device,
                                                   ol_symbol_handle_t Kernel, size_t SharedMemory,
                                                   size_t *GroupSize,
                                                   ol_code_location_t *CodeLocation);
ol_result_t olCreateEventWithCodeLoc(ol_queue_handle_t Queue, ol_event_handle_t *Event,
                                     ol_code_location_t *CodeLocation);
ol_result_t olCreateProgramWithCodeLoc(ol_device_handle_t Device, const void *ProgData,
                                       size_t ProgDataSize, ol_program_handle_t *Program,
                                       ol_code_location_t *CodeLocation);
ol_result_t olCreateQueueWithCodeLoc(ol_device_handle_t Device, ol_queue_handle_t *Queue,
                                     ol_code_location_t *CodeLocation);
ol_result_t olDestroyEventWithCodeLoc(ol_event_handle_t Event, ol_code_location_t *CodeLocation);
ol_result_t olDestroyProgramWithCodeLoc(ol_program_handle_t Program,
                                        ol_code_location_t *CodeLocation);
ol_result_t olDestroyQueueWithCodeLoc(ol_queue_handle_t Queue, ol_code_location_t *CodeLocation);
ol_result_t olGetDeviceInfoWithCodeLoc(ol_device_handle_t Device, ol_device_info_t PropName,
                                       size_t PropSize, void *PropValue,
                                       ol_code_location_t *CodeLocation);
ol_result_t olGetDeviceInfoSizeWithCodeLoc(ol_device_handle_t Device, ol_device_info_t PropName,
                                           size_t *PropSizeRet, ol_code_location_t *CodeLocation);
ol_result_t olGetEventInfoWithCodeLoc(ol_event_handle_t Event, ol_event_info_t PropName,
                                      size_t PropSize, void *PropValue,
                                      ol_code_location_t *CodeLocation);
ol_result_t olGetEventInfoSizeWithCodeLoc(ol_event_handle_t Event, ol_event_info_t PropName,
                                          size_t *PropSizeRet, ol_code_location_t *CodeLocation);
ol_result_t olGetMemInfoWithCodeLoc(const void *Ptr, ol_mem_info_t PropName, size_t PropSize,
                                    void *PropValue, ol_code_location_t *CodeLocation);
ol_result_t olGetMemInfoSizeWithCodeLoc(const void *Ptr, ol_mem_info_t PropName,
                                        size_t *PropSizeRet, ol_code_location_t *CodeLocation);
ol_result_t olGetPlatformInfoWithCodeLoc(ol_platform_handle_t Platform, ol_platform_info_t PropName,
                                         size_t PropSize, void *PropValue,
                                         ol_code_location_t *CodeLocation);
ol_result_t olGetPlatformInfoSizeWithCodeLoc(ol_platform_handle_t Platform,
                                             ol_platform_info_t PropName, size_t *PropSizeRet,
                                             ol_code_location_t *CodeLocation);
ol_result_t olGetQueueInfoWithCodeLoc(ol_queue_handle_t Queue, ol_queue_info_t PropName,
                                      size_t PropSize, void *PropValue,
                                      ol_code_location_t *CodeLocation);
ol_result_t olGetQueueInfoSizeWithCodeLoc(ol_queue_handle_t Queue, ol_queue_info_t PropName,
                                          size_t *PropSizeRet, ol_code_location_t *CodeLocation);
ol_result_t olGetSymbolWithCodeLoc(ol_program_handle_t Program, const char *Name,
                                   ol_symbol_kind_t Kind, ol_symbol_handle_t *Symbol,
                                   ol_code_location_t *CodeLocation);
ol_result_t olGetSymbolInfoWithCodeLoc(ol_symbol_handle_t Symbol, ol_symbol_info_t PropName,
                                       size_t PropSize, void *PropValue,
                                       ol_code_location_t *CodeLocation);
ol_result_t olGetSymbolInfoSizeWithCodeLoc(ol_symbol_handle_t Symbol, ol_symbol_info_t PropName,
                                           size_t *PropSizeRet, ol_code_location_t *CodeLocation);
ol_result_t olInitWithCodeLoc(ol_code_location_t *CodeLocation);
ol_result_t olIsValidBinaryWithCodeLoc(ol_device_handle_t Device, const void *ProgData,
                                       size_t ProgDataSize, bool *Valid,
                                       ol_code_location_t *CodeLocation);
ol_result_t olIterateDevicesWithCodeLoc(ol_device_iterate_cb_t Callback, void *UserData,
                                        ol_code_location_t *CodeLocation);
ol_result_t olLaunchHostFunctionWithCodeLoc(ol_queue_handle_t Queue, ol_host_function_cb_t Callback,
                                            void *UserData, ol_code_location_t *CodeLocation);
ol_result_t olLaunchKernelWithCodeLoc(ol_queue_handle_t Queue, ol_device_handle_t Device,
                                      ol_symbol_handle_t Kernel, const void *ArgumentsData,
                                      size_t ArgumentsSize,
                                      const ol_kernel_launch_size_args_t *LaunchSizeArgs,
                                      ol_code_location_t *CodeLocation);
ol_result_t olMemAllocWithCodeLoc(ol_device_handle_t Device, ol_alloc_type_t Type, size_t Size,
                                  void **AllocationOut, ol_code_location_t *CodeLocation);
ol_result_t olMemFillWithCodeLoc(ol_queue_handle_t Queue, void *Ptr, size_t PatternSize,
                                 const void *PatternPtr, size_t FillSize,
                                 ol_code_location_t *CodeLocation);
ol_result_t olMemFreeWithCodeLoc(void *Address, ol_code_location_t *CodeLocation);
ol_result_t olMemRegisterWithCodeLoc(ol_device_handle_t Device, void *Ptr, size_t Size,
                                     ol_memory_register_flags_t Flags, void **PinnedPtr,
                                     ol_code_location_t *CodeLocation);
ol_result_t olMemUnregisterWithCodeLoc(ol_device_handle_t Device, void *Ptr,
                                       ol_code_location_t *CodeLocation);
ol_result_t olMemcpyWithCodeLoc(ol_queue_handle_t Queue, void *DstPtr, ol_device_handle_t DstDevice,
                                const void *SrcPtr, ol_device_handle_t SrcDevice, size_t Size,
                                ol_code_location_t *CodeLocation);
ol_result_t olShutDownWithCodeLoc(ol_code_location_t *CodeLocation);
ol_result_t olSyncEventWithCodeLoc(ol_event_handle_t Event, ol_code_location_t *CodeLocation);
ol_result_t olSyncQueueWithCodeLoc(ol_queue_handle_t Queue, ol_code_location_t *CodeLocation);
ol_result_t olWaitEventsWithCodeLoc(ol_queue_handle_t Queue, ol_event_handle_t *Events,
                                    size_t NumEvents, ol_code_location_t *CodeLocation);

/* ---- Pointers to each call's arguments, for tools that wrap the API ------------------------- */

typedef struct ol_calculate_optimal_occupancy_params_t {
  ol_device_handle_t *pDevice;
  ol_symbol_handle_t *pKernel;
  size_t *pSharedMemory;
  size_t **pGroupSize;
} ol_calculate_optimal_occupancy_params_t;

typedef struct ol_create_event_params_t {
  ol_queue_handle_t *pQueue;
  ol_event_handle_t **pEvent;
} ol_create_event_params_t;

typedef struct ol_create_program_params_t {
  ol_device_handle_t *pDevice;
  const void **pProgData;
  size_t *pProgDataSize;
  ol_program_handle_t **pProgram;
} ol_create_program_params_t;

typedef struct ol_create_queue_params_t {
  ol_device_handle_t *pDevice;
  ol_queue_handle_t **pQueue;
} ol_create_queue_params_t;

typedef struct ol_destroy_event_params_t {
  ol_event_handle_t *pEvent;
} ol_destroy_event_params_t;

typedef struct ol_destroy_program_params_t {
  ol_program_handle_t *pProgram;
} ol_destroy_program_params_t;

typedef struct ol_destroy_queue_params_t {
  ol_queue_handle_t *pQueue;
} ol_destroy_queue_params_t;

typedef struct ol_get_device_info_params_t {
  ol_device_handle_t *pDevice;
  ol_device_info_t *pPropName;
  size_t *pPropSize;
  void **pPropValue;
} ol_get_device_info_params_t;

typedef struct ol_get_device_info_size_params_t {
  ol_device_handle_t *pDevice;
  ol_device_info_t *pPropName;
  size_t **pPropSizeRet;
} ol_get_device_info_size_params_t;

typedef struct ol_get_event_info_params_t {
  ol_event_handle_t *pEvent;
  ol_event_info_t *pPropName;
  size_t *pPropSize;
  void **pPropValue;
} ol_get_event_info_params_t;

typedef struct ol_get_event_info_size_params_t {
  ol_event_handle_t *pEvent;
  ol_event_info_t *pPropName;
  size_t **pPropSizeRet;
} ol_get_event_info_size_params_t;

typedef struct ol_get_mem_info_params_t {
  const void **pPtr;
  ol_mem_info_t *pPropName;
  size_t *pPropSize;
  void **pPropValue;
} ol_get_mem_info_params_t;

typedef struct ol_get_mem_info_size_params_t {
  const void **pPtr;
  ol_mem_info_t *pPropName;
  size_t **pPropSizeRet;
} ol_get_mem_info_size_params_t;

typedef struct ol_get_platform_info_params_t {
  ol_platform_handle_t *pPlatform;
  ol_platform_info_t *pPropName;
  size_t *pPropSize;
  void **pPropValue;
} ol_get_platform_info_params_t;

typedef struct ol_get_platform_info_size_params_t {
  ol_platform_handle_t *pPlatform;
  ol_platform_info_t *pPropName;
  size_t **pPropSizeRet;
} ol_get_platform_info_size_params_t;

typedef struct ol_get_queue_info_params_t {
  ol_queue_handle_t *pQueue;
  ol_queue_info_t *pPropName;
  size_t *pPropSize;
  void **pPropValue;
} ol_get_queue_info_params_t;

typedef struct ol_get_queue_info_size_params_t {
  ol_queue_handle_t *pQueue;
  ol_queue_info_t *pPropName;
  size_t **pPropSizeRet;
} ol_get_queue_info_size_params_t;

typedef struct ol_get_symbol_params_t {
  ol_program_handle_t *pProgram;
  const char **pName;
  ol_symbol_kind_t *pKind;
  ol_symbol_handle_t **pSymbol;
} ol_get_symbol_params_t;

typedef struct ol_get_symbol_info_params_t {
  ol_symbol_handle_t *pSymbol;
  ol_symbol_info_t *pPropName;
  size_t *pPropSize;
  void **pPropValue;
} ol_get_symbol_info_params_t;

typedef struct ol_get_symbol_info_size_params_t {
  ol_symbol_handle_t *pSymbol;
  ol_symbol_info_t *pPropName;
  size_t **pPropSizeRet;
} ol_get_symbol_info_size_params_t;

typedef struct ol_is_valid_binary_params_t {
  ol_device_handle_t *pDevice;
  const void **pProgData;
  size_t *pProgDataSize;
  bool **pValid;
} ol_is_valid_binary_params_t;

typedef struct ol_iterate_devices_params_t {
  ol_device_iterate_cb_t *pCallback;
  void **pUserData;
} ol_iterate_devices_params_t;

typedef struct ol_launch_host_function_params_t {
  ol_queue_handle_t *pQueue;
  ol_host_function_cb_t *pCallback;
  void **pUserData;
} ol_launch_host_function_params_t;

typedef struct ol_launch_kernel_params_t {
  ol_queue_handle_t *pQueue;
  ol_device_handle_t *pDevice;
  ol_symbol_handle_t *pKernel;
  const void **pArgumentsData;
  size_t *pArgumentsSize;
  const ol_kernel_launch_size_args_t **pLaunchSizeArgs;
} ol_launch_kernel_params_t;

typedef struct ol_mem_alloc_params_t {
  ol_device_handle_t *pDevice;
  ol_alloc_type_t *pType;
  size_t *pSize;
  void ***pAllocationOut;
} ol_mem_alloc_params_t;

typedef struct ol_mem_fill_params_t {
  ol_queue_handle_t *pQueue;
  void **pPtr;
  size_t *pPatternSize;
  const void **pPatternPtr;
  size_t *pFillSize;
} ol_mem_fill_params_t;

typedef struct ol_mem_free_params_t {
  void **pAddress;
} ol_mem_free_params_t;

typedef struct ol_mem_register_params_t {
  ol_device_handle_t *pDevice;
  void **pPtr;
  size_t *pSize;
  ol_memory_register_flags_t *pFlags;
  void ***pPinnedPtr;
} ol_mem_register_params_t;

typedef struct ol_mem_unregister_params_t {
  ol_device_handle_t *pDevice;
  void **pPtr;
} ol_mem_unregister_params_t;

typedef struct ol_memcpy_params_t {
  ol_queue_handle_t *pQueue;
  void **pDstPtr;
  ol_device_handle_t *pDstDevice;
  const void **pSrcPtr;
  ol_device_handle_t *pSrcDevice;
  size_t *pSize;
} ol_memcpy_params_t;

typedef struct ol_sync_event_params_t {
  ol_event_handle_t *pEvent;
} ol_sync_event_params_t;

typedef struct ol_sync_queue_params_t {
  ol_queue_handle_t *pQueue;
} ol_sync_queue_params_t;

typedef struct ol_wait_events_params_t {
  ol_queue_handle_t *pQueue;
  ol_event_handle_t **pEvents;
  size_t *pNumEvents;
} ol_wait_events_params_t;

#ifdef __cplusplus
}
#endif
