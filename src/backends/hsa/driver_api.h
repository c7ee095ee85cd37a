/* The part of the HSA runtime's API that Lighter uses, declared here so that building needs no
 * ROCm. A test includes AMD's headers before this file and compares the two entry by entry. */
#pragma once
#include <stddef.h>
#include <stdint.h>

/* X(name, value), where name is AMD's. Use as LT_<name>. */
#define LT_HSA_CONSTANTS(X)                                     \
  X(HSA_STATUS_SUCCESS, 0)                                      \
  X(HSA_STATUS_ERROR, 0x1000)                                   \
  X(HSA_STATUS_ERROR_INVALID_ARGUMENT, 0x1001)                  \
  X(HSA_STATUS_ERROR_INVALID_ALLOCATION, 0x1003)                \
  X(HSA_STATUS_ERROR_OUT_OF_RESOURCES, 0x1008)                  \
  X(HSA_STATUS_ERROR_INCOMPATIBLE_ARGUMENTS, 0x100d)            \
  X(HSA_STATUS_ERROR_INVALID_ISA, 0x100f)                       \
  X(HSA_STATUS_ERROR_INVALID_CODE_OBJECT, 0x1010)               \
  X(HSA_STATUS_ERROR_INVALID_SYMBOL_NAME, 0x1013)               \
  X(HSA_STATUS_ERROR_VARIABLE_UNDEFINED, 0x1015)                \
  X(HSA_STATUS_ERROR_EXCEPTION, 0x1016)                         \
  X(HSA_STATUS_ERROR_INVALID_ISA_NAME, 0x1017)                  \
  X(HSA_STATUS_ERROR_MEMORY_APERTURE_VIOLATION, 41)             \
  X(HSA_STATUS_ERROR_MEMORY_FAULT, 43)                          \
  X(HSA_SYSTEM_INFO_VERSION_MAJOR, 0)                           \
  X(HSA_SYSTEM_INFO_VERSION_MINOR, 1)                           \
  X(HSA_SYSTEM_INFO_TIMESTAMP_FREQUENCY, 3)                     \
  X(HSA_AMD_SYSTEM_INFO_SVM_ACCESSIBLE_BY_DEFAULT, 0x202)       \
  X(HSA_AGENT_INFO_NAME, 0)                                     \
  X(HSA_AGENT_INFO_PROFILE, 4)                                  \
  X(HSA_AGENT_INFO_WAVEFRONT_SIZE, 6)                           \
  X(HSA_AGENT_INFO_WORKGROUP_MAX_DIM, 7)                        \
  X(HSA_AGENT_INFO_WORKGROUP_MAX_SIZE, 8)                       \
  X(HSA_AGENT_INFO_DEVICE, 17)                                  \
  X(HSA_AGENT_INFO_ISA, 19)                                     \
  X(HSA_AMD_AGENT_INFO_COMPUTE_UNIT_COUNT, 0xa002)              \
  X(HSA_AMD_AGENT_INFO_MAX_CLOCK_FREQUENCY, 0xa003)             \
  X(HSA_AMD_AGENT_INFO_DRIVER_NODE_ID, 0xa004)                  \
  X(HSA_AMD_AGENT_INFO_BDFID, 0xa006)                           \
  X(HSA_AMD_AGENT_INFO_MEMORY_MAX_FREQUENCY, 0xa008)            \
  X(HSA_AMD_AGENT_INFO_PRODUCT_NAME, 0xa009)                    \
  X(HSA_AMD_AGENT_INFO_MAX_WAVES_PER_CU, 0xa00a)                \
  X(HSA_AMD_AGENT_INFO_DOMAIN, 0xa00f)                          \
  X(HSA_AMD_AGENT_INFO_UUID, 0xa011)                            \
  X(HSA_AMD_AGENT_INFO_MEMORY_AVAIL, 0xa015)                    \
  X(HSA_AMD_AGENT_INFO_TIMESTAMP_FREQUENCY, 0xa016)             \
  X(HSA_AMD_AGENT_INFO_NEAREST_CPU, 0xa113)                     \
  X(HSA_AMD_AGENT_INFO_MEMORY_PROPERTIES, 0xa114)               \
  X(HSA_AMD_MEMORY_PROPERTY_AGENT_IS_APU, 1)                    \
  X(HSA_DEVICE_TYPE_CPU, 0)                                     \
  X(HSA_DEVICE_TYPE_GPU, 1)                                     \
  X(HSA_ISA_INFO_NAME_LENGTH, 0)                                \
  X(HSA_ISA_INFO_NAME, 1)                                       \
  X(HSA_AMD_MEMORY_POOL_INFO_SEGMENT, 0)                        \
  X(HSA_AMD_MEMORY_POOL_INFO_GLOBAL_FLAGS, 1)                   \
  X(HSA_AMD_MEMORY_POOL_INFO_SIZE, 2)                           \
  X(HSA_AMD_MEMORY_POOL_INFO_RUNTIME_ALLOC_ALLOWED, 5)          \
  X(HSA_AMD_SEGMENT_GLOBAL, 0)                                  \
  X(HSA_AMD_SEGMENT_GROUP, 3)                                   \
  X(HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_KERNARG_INIT, 1)            \
  X(HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_FINE_GRAINED, 2)            \
  X(HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_COARSE_GRAINED, 4)          \
  X(HSA_AMD_AGENT_MEMORY_POOL_INFO_ACCESS, 0)                   \
  X(HSA_AMD_MEMORY_POOL_ACCESS_NEVER_ALLOWED, 0)                \
  X(HSA_EXT_POINTER_TYPE_UNKNOWN, 0)                            \
  X(HSA_EXT_POINTER_TYPE_HSA, 1)                                \
  X(HSA_DEFAULT_FLOAT_ROUNDING_MODE_DEFAULT, 0)                 \
  X(HSA_EXECUTABLE_SYMBOL_INFO_TYPE, 0)                         \
  X(HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_KERNARG_SEGMENT_SIZE, 11) \
  X(HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_GROUP_SEGMENT_SIZE, 13)   \
  X(HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_PRIVATE_SEGMENT_SIZE, 14) \
  X(HSA_EXECUTABLE_SYMBOL_INFO_VARIABLE_ADDRESS, 21)            \
  X(HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_OBJECT, 22)               \
  X(HSA_SYMBOL_KIND_VARIABLE, 0)                                \
  X(HSA_SYMBOL_KIND_KERNEL, 1)                                  \
  X(HSA_QUEUE_TYPE_MULTI, 0)                                    \
  X(HSA_PACKET_TYPE_KERNEL_DISPATCH, 2)                         \
  X(HSA_PACKET_TYPE_BARRIER_AND, 3)                             \
  X(HSA_PACKET_HEADER_BARRIER, 8)                               \
  X(HSA_PACKET_HEADER_SCACQUIRE_FENCE_SCOPE, 9)                 \
  X(HSA_PACKET_HEADER_SCRELEASE_FENCE_SCOPE, 11)                \
  X(HSA_FENCE_SCOPE_SYSTEM, 2)                                  \
  X(HSA_SIGNAL_CONDITION_LT, 2)                                 \
  X(HSA_WAIT_STATE_BLOCKED, 0)                                  \
  X(HSA_AMD_SIGNAL_AMD_GPU_ONLY, 1)                             \
  X(HSA_AMD_GPU_MEMORY_FAULT_EVENT, 0)                          \
  X(HSA_AMD_GPU_HW_EXCEPTION_EVENT, 1)                          \
  X(HSA_AMD_MEMORY_FAULT_PAGE_NOT_PRESENT, 1)                   \
  X(HSA_AMD_MEMORY_FAULT_READ_ONLY, 2)                          \
  X(HSA_AMD_MEMORY_FAULT_NX, 4)                                 \
  X(HSA_AMD_MEMORY_FAULT_DRAMECC, 16)                           \
  X(HSA_AMD_MEMORY_FAULT_SRAMECC, 64)

#define LT_HSA_ENUMERATOR(name, value) LT_##name = (value),
enum { LT_HSA_CONSTANTS(LT_HSA_ENUMERATOR) };

/* The runtime's enumerations have no negative member, which makes them compatible with unsigned. */
typedef unsigned hsa_result;
typedef unsigned hsa_enum;

/* X(our name, AMD's tag): objects that are passed as a number in a struct. */
#define LT_HSA_HANDLES(X)                 \
  X(hsa_agent, hsa_agent_s)               \
  X(hsa_isa, hsa_isa_s)                   \
  X(hsa_pool, hsa_amd_memory_pool_s)      \
  X(hsa_signal, hsa_signal_s)             \
  X(hsa_reader, hsa_code_object_reader_s) \
  X(hsa_executable, hsa_executable_s)     \
  X(hsa_symbol, hsa_executable_symbol_s)

/* NOLINTBEGIN(bugprone-macro-parentheses): these are declarations */
#ifdef HSA_RUNTIME_INC_HSA_H_
#define LT_HSA_HANDLE(name, tag) typedef struct tag name;
#else
#define LT_HSA_HANDLE(name, tag) \
  typedef struct tag {           \
    uint64_t handle;             \
  } name;
#endif
/* NOLINTEND(bugprone-macro-parentheses) */
LT_HSA_HANDLES(LT_HSA_HANDLE)

/* Functions take pointers to AMD's structs. What Lighter needs of each is laid out below. */
typedef struct hsa_queue_s *hsa_queue;
struct hsa_loaded_code_object_s;
struct hsa_amd_pointer_info_s;
struct hsa_amd_event_s;
struct hsa_amd_profiling_dispatch_time_s;

struct lt_hsa_queue_layout {
  uint32_t type, features;
  void *packets;
  hsa_signal doorbell;
  uint32_t size, reserved;
  uint64_t unused[4];
  uint32_t shared_base, private_base; /* the upper halves of the apertures' addresses */
};

struct lt_hsa_pointer_info {
  uint32_t size;
  hsa_enum type;
  char *agent_base, *host_base;
  size_t bytes;
  void *user_data;
  hsa_agent owner;
};

struct lt_hsa_system_event {
  hsa_enum type;
  hsa_agent agent;
  uint64_t address; /* these two for a memory fault */
  uint32_t reasons;
};

struct lt_hsa_times {
  uint64_t start, end;
};

union lt_hsa_packet {
  struct {
    uint16_t header, dimensions, items[3], reserved;
    uint32_t grid[3], private_memory, group_memory;
    uint64_t kernel;
    void *arguments;
    uint64_t reserved2;
    hsa_signal completion;
  } dispatch;
  struct {
    uint16_t header, reserved[3];
    hsa_signal awaited[5];
    uint64_t reserved2;
    hsa_signal completion;
  } barrier;
};

/* X(name after "hsa_", result, parameters). ROCm 5.2 has them all. */
#define LT_HSA_FUNCTIONS(X)                                                                        \
  X(init, hsa_result, (void))                                                                      \
  X(status_string, hsa_result, (hsa_result, const char **))                                        \
  X(system_get_info, hsa_result, (hsa_enum, void *))                                               \
  X(iterate_agents, hsa_result, (hsa_result (*)(hsa_agent, void *), void *))                       \
  X(agent_get_info, hsa_result, (hsa_agent, hsa_enum, void *))                                     \
  X(isa_get_info_alt, hsa_result, (hsa_isa, hsa_enum, void *))                                     \
  X(amd_register_system_event_handler, hsa_result,                                                 \
    (hsa_result (*)(const struct hsa_amd_event_s *, void *), void *))                              \
  X(amd_agent_iterate_memory_pools, hsa_result,                                                    \
    (hsa_agent, hsa_result (*)(hsa_pool, void *), void *))                                         \
  X(amd_memory_pool_get_info, hsa_result, (hsa_pool, hsa_enum, void *))                            \
  X(amd_agent_memory_pool_get_info, hsa_result, (hsa_agent, hsa_pool, hsa_enum, void *))           \
  X(amd_memory_pool_allocate, hsa_result, (hsa_pool, size_t, uint32_t, void **))                   \
  X(amd_memory_pool_free, hsa_result, (void *))                                                    \
  X(amd_agents_allow_access, hsa_result,                                                           \
    (uint32_t, const hsa_agent *, const uint32_t *, const void *))                                 \
  X(amd_memory_lock_to_pool, hsa_result,                                                           \
    (void *, size_t, hsa_agent *, int, hsa_pool, uint32_t, void **))                               \
  X(amd_memory_unlock, hsa_result, (void *))                                                       \
  X(amd_pointer_info, hsa_result,                                                                  \
    (const void *, struct hsa_amd_pointer_info_s *, void *(*)(size_t), uint32_t *, hsa_agent **))  \
  X(amd_memory_async_copy, hsa_result,                                                             \
    (void *, hsa_agent, const void *, hsa_agent, size_t, uint32_t, const hsa_signal *,             \
     hsa_signal))                                                                                  \
  X(code_object_reader_create_from_memory, hsa_result, (const void *, size_t, hsa_reader *))       \
  X(code_object_reader_destroy, hsa_result, (hsa_reader))                                          \
  X(executable_create_alt, hsa_result, (hsa_enum, hsa_enum, const char *, hsa_executable *))       \
  X(executable_load_agent_code_object, hsa_result,                                                 \
    (hsa_executable, hsa_agent, hsa_reader, const char *, struct hsa_loaded_code_object_s *))      \
  X(executable_freeze, hsa_result, (hsa_executable, const char *))                                 \
  X(executable_destroy, hsa_result, (hsa_executable))                                              \
  X(executable_get_symbol_by_name, hsa_result,                                                     \
    (hsa_executable, const char *, const hsa_agent *, hsa_symbol *))                               \
  X(executable_symbol_get_info, hsa_result, (hsa_symbol, hsa_enum, void *))                        \
  X(queue_create, hsa_result,                                                                      \
    (hsa_agent, uint32_t, uint32_t, void (*)(hsa_result, hsa_queue, void *), void *, uint32_t,     \
     uint32_t, hsa_queue *))                                                                       \
  X(queue_load_read_index_scacquire, uint64_t, (const struct hsa_queue_s *))                       \
  X(queue_load_write_index_relaxed, uint64_t, (const struct hsa_queue_s *))                        \
  X(queue_add_write_index_relaxed, uint64_t, (const struct hsa_queue_s *, uint64_t))               \
  X(amd_profiling_set_profiler_enabled, hsa_result, (hsa_queue, int))                              \
  X(amd_profiling_get_dispatch_time, hsa_result,                                                   \
    (hsa_agent, hsa_signal, struct hsa_amd_profiling_dispatch_time_s *))                           \
  X(amd_signal_create, hsa_result, (int64_t, uint32_t, const hsa_agent *, uint64_t, hsa_signal *)) \
  X(signal_load_scacquire, int64_t, (hsa_signal))                                                  \
  X(signal_store_screlease, void, (hsa_signal, int64_t))                                           \
  X(signal_silent_store_relaxed, void, (hsa_signal, int64_t))                                      \
  X(signal_wait_scacquire, int64_t, (hsa_signal, hsa_enum, int64_t, uint64_t, hsa_enum))
