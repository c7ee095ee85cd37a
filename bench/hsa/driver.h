/* Uses AMD's HSA runtime directly, with one GPU, one queue and one code object. */
#pragma once
#include <dlfcn.h>
#include <string.h>

#include "../timing.h"
#include "backends/hsa/driver_api.h"

/* NOLINTNEXTLINE(bugprone-macro-parentheses): a declarator */
#define DECLARE(name, result, parameters) result(*name) parameters;
static struct {
  LT_HSA_FUNCTIONS(DECLARE)
} driver;

#define CALL(name, ...) require(driver.name(__VA_ARGS__) == 0, "hsa_" #name)

enum { QUEUE_PACKETS = 2048, HSA_WAIT_STATE_SPINNING = 1 };

static struct processor {
  hsa_agent agent;
  hsa_pool pool;
} host, gpu;
static hsa_queue queue;
static hsa_executable executable;
static hsa_signal done;

/* Picks a coarse-grained pool for the GPU, and for the host a pool that can hold kernel
 * arguments. */
static inline hsa_result take_pool(hsa_pool pool, void *owner) {
  struct processor *processor = owner;
  uint32_t segment, flags;
  uint32_t wanted = processor == &gpu ? LT_HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_COARSE_GRAINED
                                      : LT_HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_KERNARG_INIT;
  CALL(amd_memory_pool_get_info, pool, LT_HSA_AMD_MEMORY_POOL_INFO_SEGMENT, &segment);
  if (segment != LT_HSA_AMD_SEGMENT_GLOBAL || processor->pool.handle)
    return 0;
  CALL(amd_memory_pool_get_info, pool, LT_HSA_AMD_MEMORY_POOL_INFO_GLOBAL_FLAGS, &flags);
  if (flags & wanted)
    processor->pool = pool;
  return 0;
}

static inline hsa_result take_agent(hsa_agent agent, void *unused) {
  uint32_t type;
  (void)unused;
  CALL(agent_get_info, agent, LT_HSA_AGENT_INFO_DEVICE, &type);
  struct processor *processor = type == LT_HSA_DEVICE_TYPE_GPU ? &gpu : &host;
  if (!processor->pool.handle && (processor == &gpu || type == LT_HSA_DEVICE_TYPE_CPU)) {
    processor->agent = agent;
    CALL(amd_agent_iterate_memory_pools, agent, take_pool, processor);
  }
  return 0;
}

static inline void open_gpu(const void *image, size_t size) {
  char path[4096];
  const char *root = getenv("ROCM_PATH");
  snprintf(path, sizeof path, "%s/lib/libhsa-runtime64.so.1", root ? root : "/opt/rocm");
  void *library = dlopen("libhsa-runtime64.so.1", RTLD_NOW);
  library = library ? library : dlopen(path, RTLD_NOW);
  require(library, "there is no HSA runtime");
#define RESOLVE(name, result, parameters) *(void **)&driver.name = dlsym(library, "hsa_" #name);
  LT_HSA_FUNCTIONS(RESOLVE)
  require(driver.init() == 0, "hsa_init");
  CALL(iterate_agents, take_agent, NULL);
  require(gpu.pool.handle && host.pool.handle, "there is no AMD GPU");
  CALL(queue_create, gpu.agent, QUEUE_PACKETS, LT_HSA_QUEUE_TYPE_MULTI, NULL, NULL, UINT32_MAX,
       UINT32_MAX, &queue);
  CALL(amd_signal_create, 0, 0, NULL, 0, &done);

  hsa_reader reader;
  uint32_t profile;
  CALL(agent_get_info, gpu.agent, LT_HSA_AGENT_INFO_PROFILE, &profile);
  CALL(code_object_reader_create_from_memory, image, size, &reader);
  CALL(executable_create_alt, profile, LT_HSA_DEFAULT_FLOAT_ROUNDING_MODE_DEFAULT, "", &executable);
  CALL(executable_load_agent_code_object, executable, gpu.agent, reader, "", NULL);
  CALL(executable_freeze, executable, "");
}

static inline void *on_gpu(size_t size) {
  void *memory;
  CALL(amd_memory_pool_allocate, gpu.pool, size, 0, &memory);
  return memory;
}

static inline void *pinned(size_t size) {
  void *memory;
  CALL(amd_memory_pool_allocate, host.pool, size, 0, &memory);
  CALL(amd_agents_allow_access, 1, &gpu.agent, NULL, memory);
  return memset(memory, 0, size);
}

static inline void wait_until_done(void) {
  while (driver.signal_wait_scacquire(done, LT_HSA_SIGNAL_CONDITION_LT, 1, UINT64_MAX,
                                      HSA_WAIT_STATE_SPINNING) > 0)
    ;
}

static inline void copy_and_sync(void *to, const struct processor *receiver, const void *from,
                                 const struct processor *sender, size_t size) {
  driver.signal_store_screlease(done, 1);
  CALL(amd_memory_async_copy, to, receiver->agent, from, sender->agent, size, 0, NULL, done);
  wait_until_done();
}

/* Returns a dispatch packet that can be launched repeatedly. Each of the kernel's `count` arguments
 * has 8 bytes. */
static inline union lt_hsa_packet prepare(const char *descriptor, long groups, uint16_t threads,
                                          const uint64_t *arguments, size_t count) {
  hsa_symbol symbol;
  union lt_hsa_packet packet = {.dispatch = {.dimensions = 1,
                                             .items = {threads, 1, 1},
                                             .grid = {(uint32_t)groups * threads, 1, 1},
                                             .arguments = pinned(4096)}};
  CALL(executable_get_symbol_by_name, executable, descriptor, &gpu.agent, &symbol);
  CALL(executable_symbol_get_info, symbol, LT_HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_OBJECT,
       &packet.dispatch.kernel);
  CALL(executable_symbol_get_info, symbol, LT_HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_GROUP_SEGMENT_SIZE,
       &packet.dispatch.group_memory);
  if (count)
    memcpy(packet.dispatch.arguments, arguments, count * sizeof *arguments);
  return packet;
}

/* The launches run in order. `launches` must be less than QUEUE_PACKETS. */
static inline void launch_and_sync(union lt_hsa_packet packet, long launches) {
  const struct lt_hsa_queue_layout *layout = (const struct lt_hsa_queue_layout *)queue;
  uint32_t header = LT_HSA_PACKET_TYPE_KERNEL_DISPATCH | 1 << LT_HSA_PACKET_HEADER_BARRIER |
                    LT_HSA_FENCE_SCOPE_SYSTEM << LT_HSA_PACKET_HEADER_SCACQUIRE_FENCE_SCOPE |
                    LT_HSA_FENCE_SCOPE_SYSTEM << LT_HSA_PACKET_HEADER_SCRELEASE_FENCE_SCOPE;
  driver.signal_store_screlease(done, 1);
  for (long i = 0; i < launches; i++) {
    uint64_t index = driver.queue_add_write_index_relaxed(queue, 1);
    uint32_t *slot = (uint32_t *)((union lt_hsa_packet *)layout->packets + index % layout->size);
    if (i == launches - 1)
      packet.dispatch.completion = done;
    /* The first word hands the packet over, so it comes last. */
    memcpy(slot + 1, (const char *)&packet + sizeof *slot, sizeof packet - sizeof *slot);
    __atomic_store_n(slot, header | (uint32_t)packet.dispatch.dimensions << 16, __ATOMIC_RELEASE);
    driver.signal_store_screlease(layout->doorbell, (int64_t)index);
  }
  wait_until_done();
}
