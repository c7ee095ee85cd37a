/* Finds HSA's memory pools, allocates and pins memory, and grants GPUs access to it. Pinned and
 * managed memory are both the host's fine-grained memory, which has the same address everywhere and
 * is coherent while kernels run. Unified memory is the GPU's own, with access for everyone. */
#include "backends/hsa/internal.h"

#include <string.h>

/* The first pool of each kind that an agent has. */
struct pools {
  hsa_pool coarse, fine, arguments, group;
};

static hsa_result classify_pool(hsa_pool pool, void *data) {
  struct pools *pools = data;
  hsa_enum segment = 0;
  uint32_t flags = 0;
  bool allocates = false;
  hsa_result result =
      lt_hsa.amd_memory_pool_get_info(pool, LT_HSA_AMD_MEMORY_POOL_INFO_SEGMENT, &segment);
  if (!result && segment == LT_HSA_AMD_SEGMENT_GLOBAL)
    result = lt_hsa.amd_memory_pool_get_info(
        pool, LT_HSA_AMD_MEMORY_POOL_INFO_RUNTIME_ALLOC_ALLOWED, &allocates);
  if (!result && allocates)
    result =
        lt_hsa.amd_memory_pool_get_info(pool, LT_HSA_AMD_MEMORY_POOL_INFO_GLOBAL_FLAGS, &flags);
  if (result)
    return result;
  hsa_pool *kind = segment == LT_HSA_AMD_SEGMENT_GROUP                         ? &pools->group
                   : flags & LT_HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_KERNARG_INIT   ? &pools->arguments
                   : flags & LT_HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_FINE_GRAINED   ? &pools->fine
                   : flags & LT_HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_COARSE_GRAINED ? &pools->coarse
                                                                               : NULL;
  if (kind && !kind->handle)
    *kind = pool;
  return LT_HSA_STATUS_SUCCESS;
}

/* Takes the agent as the GPU's host if it is a CPU with memory, and the GPU has no host yet. A NUMA
 * node may have processors and no memory. */
static hsa_result adopt_host_with_memory(hsa_agent agent, void *data) {
  struct lt_hsa_gpu *gpu = data;
  struct pools pools = {0};
  hsa_enum type;
  if (gpu->argument_pool.handle)
    return LT_HSA_STATUS_SUCCESS;
  hsa_result result = lt_hsa.agent_get_info(agent, LT_HSA_AGENT_INFO_DEVICE, &type);
  if (!result && type == LT_HSA_DEVICE_TYPE_CPU)
    result = lt_hsa.amd_agent_iterate_memory_pools(agent, classify_pool, &pools);
  if (!result && pools.arguments.handle) {
    gpu->host = agent;
    gpu->argument_pool = pools.arguments;
    gpu->host_pool = pools.fine.handle ? pools.fine : pools.arguments;
  }
  return result;
}

lt_status lt_hsa_find_pools(struct lt_hsa_gpu *gpu) {
  struct pools own = {0};
  LT_TRY(LT_HSA(amd_agent_iterate_memory_pools, gpu->agent, classify_pool, &own));
  adopt_host_with_memory(gpu->host, gpu);
  LT_TRY(LT_HSA(iterate_agents, adopt_host_with_memory, gpu));
  if (!gpu->argument_pool.handle || !own.group.handle)
    return lt_fail(LT_ERR_INVALID_DEVICE, "the HSA runtime lists no %s memory for it",
                   own.group.handle ? "host" : "group");
  gpu->device_pool = own.coarse.handle ? own.coarse : own.fine.handle ? own.fine : gpu->host_pool;
  LT_TRY(LT_HSA(amd_memory_pool_get_info, own.group, LT_HSA_AMD_MEMORY_POOL_INFO_SIZE,
                &gpu->info.group_memory));
  return LT_HSA(amd_memory_pool_get_info, gpu->device_pool, LT_HSA_AMD_MEMORY_POOL_INFO_SIZE,
                &gpu->info.memory);
}

static lt_status allocate(hsa_pool pool, size_t size, const hsa_agent *users, unsigned user_count,
                          void **address) {
  void *memory;
  LT_TRY(LT_HSA(amd_memory_pool_allocate, pool, size, 0, &memory));
  lt_status error =
      user_count ? LT_HSA(amd_agents_allow_access, user_count, users, NULL, memory) : NULL;
  if (error)
    lt_hsa.amd_memory_pool_free(memory);
  else
    *address = memory;
  return error;
}

static bool can_access(hsa_agent agent, hsa_pool pool) {
  hsa_enum access = LT_HSA_AMD_MEMORY_POOL_ACCESS_NEVER_ALLOWED;
  lt_hsa.amd_agent_memory_pool_get_info(agent, pool, LT_HSA_AMD_AGENT_MEMORY_POOL_INFO_ACCESS,
                                        &access);
  return access != LT_HSA_AMD_MEMORY_POOL_ACCESS_NEVER_ALLOWED;
}

/* The host can address a GPU's memory only through a large PCI window (BAR), and another GPU only
 * if it is a peer. Otherwise the one memory that all can address is the host's. */
static lt_status allocate_unified(struct lt_hsa_gpu *gpu, size_t size, void **address) {
  hsa_agent users[LT_MAX_PLATFORM_DEVICES + 1];
  unsigned gpus = lt_hsa_system.visible_count;
  memcpy(users, lt_hsa_system.visible, gpus * sizeof *users);
  users[gpus] = gpu->host;
  for (unsigned i = 0; i <= gpus; i++)
    if (!can_access(users[i], gpu->device_pool))
      return allocate(gpu->host_pool, size, users, gpus, address);
  return allocate(gpu->device_pool, size, users, gpus + 1, address);
}

lt_status lt_hsa_alloc(void *context, enum lt_memory_kind kind, size_t size, void **address) {
  struct lt_hsa_gpu *gpu = context;
  LT_TRY(lt_hsa_failure(gpu));
  if (size > SIZE_MAX / 2) /* rounding it up would wrap */
    return lt_hsa_error("hsa_amd_memory_pool_allocate", LT_HSA_STATUS_ERROR_INVALID_ALLOCATION);
  if (kind == LT_MEMORY_UNIFIED)
    return allocate_unified(gpu, size, address);
  hsa_pool pool = kind == LT_MEMORY_DEVICE ? gpu->device_pool : gpu->host_pool;
  bool is_host_memory = pool.handle == gpu->host_pool.handle;
  return allocate(pool, size, lt_hsa_system.visible,
                  is_host_memory ? lt_hsa_system.visible_count : 0, address);
}

lt_status lt_hsa_alloc_ring(struct lt_hsa_gpu *gpu, size_t size, void **address) {
  return allocate(gpu->argument_pool, size, &gpu->agent, 1, address);
}

/* After a fault the memory is not freed, because some of the GPU's work may still be running. */
void lt_hsa_free(void *context, enum lt_memory_kind kind, void *address) {
  (void)kind;
  if (!lt_hsa_failure(context))
    lt_hsa.amd_memory_pool_free(address);
}

lt_status lt_hsa_pin(void *context, void *begin, size_t size, void **alias) {
  struct lt_hsa_gpu *gpu = context;
  LT_TRY(lt_hsa_failure(gpu));
  hsa_result result =
      lt_hsa.amd_memory_lock_to_pool(begin, size, lt_hsa_system.visible,
                                     (int)lt_hsa_system.visible_count, gpu->host_pool, 0, alias);
  if (result == LT_HSA_STATUS_ERROR) /* whose text says nothing */
    return lt_fail(LT_ERR_BACKEND_FAILURE,
                   "hsa_amd_memory_lock_to_pool: the driver refused them; they must be writable, "
                   "and within its limit on pinned memory");
  return lt_hsa_check("hsa_amd_memory_lock_to_pool", result);
}

/* Unpins even after a fault. The application may unmap these pages next, and the driver stops every
 * queue of the process while a pinned range is unmapped. */
void lt_hsa_unpin(void *context, void *begin) {
  lt_status failure = lt_hsa_failure(context);
  if (!failure || failure->code != LT_ERR_UNINITIALIZED)
    lt_hsa.amd_memory_unlock(begin);
}

struct pointer {
  struct lt_hsa_pointer_info info;
  uint32_t user_count;
  hsa_agent users[2 * LT_MAX_PLATFORM_DEVICES + 1];
};

/* The runtime allocates the list of agents through a callback that has no user argument. */
static LT_THREAD_LOCAL struct pointer *being_described;

static void *allocate_users(size_t size) {
  return size < sizeof being_described->users ? being_described->users : NULL;
}

static bool describe_pointer(const void *address, struct pointer *out) {
  hsa_agent *users;
  out->info = (struct lt_hsa_pointer_info){.size = sizeof out->info};
  out->user_count = 0;
  being_described = out;
  /* A failed query is repeated. If pinned memory were taken for pageable, the host could read it
   * before a download to it had ended. */
  hsa_result result = LT_HSA_STATUS_ERROR;
  for (int attempts = 2; result && attempts; attempts--)
    result = lt_hsa.amd_pointer_info(address, (struct hsa_amd_pointer_info_s *)&out->info,
                                     allocate_users, &out->user_count, &users);
  being_described = NULL;
  return !result && out->info.type != LT_HSA_EXT_POINTER_TYPE_UNKNOWN;
}

static bool is_user(const struct pointer *pointer, hsa_agent agent) {
  for (uint32_t i = 0; i < pointer->user_count; i++)
    if (pointer->users[i].handle == agent.handle)
      return true;
  return false;
}

/* Memory that another library pinned counts only if this GPU can access it at the same address. */
size_t lt_hsa_pinned_extent(void *context, const void *address) {
  struct lt_hsa_gpu *gpu = context;
  struct pointer pointer;
  if (lt_hsa_failure(gpu) || !describe_pointer(address, &pointer) || !is_user(&pointer, gpu->agent))
    return 0;
  size_t offset = (uintptr_t)address - (uintptr_t)pointer.info.agent_base;
  return offset < pointer.info.bytes ? pointer.info.bytes - offset : 0;
}

bool lt_hsa_reaches_peer(void *context, void *peer) {
  struct lt_hsa_gpu *gpu = context, *other = peer;
  return !lt_hsa_failure(gpu) && !lt_hsa_failure(other) &&
         can_access(gpu->agent, other->device_pool);
}

/* hsa_amd_agents_allow_access replaces the whole list, so the agents that have access
 * are repeated. */
lt_status lt_hsa_allow_access(struct lt_hsa_gpu *gpu, const void *address) {
  static struct lt_lock lock;
  struct pointer pointer;
  lt_status error = NULL;
  lt_lock_acquire(&lock);
  if (describe_pointer(address, &pointer) && pointer.info.type == LT_HSA_EXT_POINTER_TYPE_HSA &&
      !is_user(&pointer, gpu->agent)) {
    pointer.users[pointer.user_count++] = gpu->agent;
    error = LT_HSA(amd_agents_allow_access, pointer.user_count, pointer.users, NULL,
                   pointer.info.agent_base);
  }
  lt_lock_release(&lock);
  return error;
}
