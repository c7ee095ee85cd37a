/* The HSA backend's tables of operations, and the code that lists, describes and opens AMD GPUs. */
#include "backends/hsa/stream.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The stack of each work item, in a kernel whose stack the compiler could not bound. */
#define DEFAULT_STACK (16 * LT_KIB)

struct agent_list {
  hsa_agent gpus[LT_MAX_PLATFORM_DEVICES], first_cpu;
  unsigned count;
};

static hsa_result add_agent(hsa_agent agent, void *data) {
  struct agent_list *agents = data;
  hsa_enum type;
  hsa_result result = lt_hsa.agent_get_info(agent, LT_HSA_AGENT_INFO_DEVICE, &type);
  if (!result && type == LT_HSA_DEVICE_TYPE_CPU && !agents->first_cpu.handle)
    agents->first_cpu = agent;
  if (!result && type == LT_HSA_DEVICE_TYPE_GPU && agents->count < LT_COUNT(agents->gpus))
    agents->gpus[agents->count++] = agent;
  return result;
}

static lt_status hsa_start(unsigned *count, struct lt_name *version) {
  struct agent_list agents = {0};
  uint16_t major, minor;
  LT_TRY(lt_hsa_load_driver());
  LT_TRY(LT_HSA(system_get_info, LT_HSA_SYSTEM_INFO_VERSION_MAJOR, &major));
  LT_TRY(LT_HSA(system_get_info, LT_HSA_SYSTEM_INFO_VERSION_MINOR, &minor));
  LT_TRY(LT_HSA(system_get_info, LT_HSA_SYSTEM_INFO_TIMESTAMP_FREQUENCY,
                &lt_hsa_system.ticks_per_second));
  LT_TRY(LT_HSA(iterate_agents, add_agent, &agents));

  size_t size = lt_max(agents.count, 1) * sizeof(struct lt_hsa_gpu);
  struct lt_hsa_gpu *gpus = aligned_alloc(_Alignof(struct lt_hsa_gpu), size);
  if (!gpus)
    return &lt_no_host_memory;
  for (unsigned i = 0; i < agents.count; i++)
    gpus[i] = (struct lt_hsa_gpu){
        .agent = agents.gpus[i], .host = agents.first_cpu, .stack_size = DEFAULT_STACK};
  lt_hsa_system.gpus = gpus;
  lt_hsa_system.count = agents.count;
  LT_TRY(lt_hsa_install_handlers());
  *count = agents.count;
  snprintf(version->text, sizeof version->text, "HSA %u.%u", major, minor);
  return NULL;
}

static bool hsa_has_started(void) {
  void *library = dlopen("libhsa-runtime64.so.1", RTLD_LAZY | RTLD_NOLOAD);
  if (!library)
    return false;
  hsa_result (*get)(hsa_enum, void *) =
      (hsa_result (*)(hsa_enum, void *))dlsym(library, "hsa_system_get_info");
  bool has_started = get && !get(LT_HSA_SYSTEM_INFO_VERSION_MAJOR, &(uint16_t){0});
  dlclose(library);
  return has_started;
}

static lt_status read_target(struct lt_hsa_gpu *gpu) {
  hsa_isa isa;
  uint32_t length;
  char name[128] = "";
  LT_TRY(LT_HSA(agent_get_info, gpu->agent, LT_HSA_AGENT_INFO_ISA, &isa));
  LT_TRY(LT_HSA(isa_get_info_alt, isa, LT_HSA_ISA_INFO_NAME_LENGTH, &length));
  if (length < sizeof name)
    LT_TRY(LT_HSA(isa_get_info_alt, isa, LT_HSA_ISA_INFO_NAME, name));
  if (!lt_target_parse(name, &gpu->info.target))
    return lt_error_with_remedy(
        lt_fail(LT_ERR_UNSUPPORTED, "Lighter does not know its processor, \"%s\"", name),
        "update Lighter");
  return NULL;
}

static lt_status read_attributes(struct lt_hsa_gpu *gpu) {
  struct lt_device_info *info = &gpu->info;
  uint16_t items[3];
  uint32_t waves, node;
  const struct {
    hsa_enum attribute;
    void *value;
  } wanted[] = {
      {LT_HSA_AGENT_INFO_PROFILE, &gpu->profile},
      {LT_HSA_AGENT_INFO_WAVEFRONT_SIZE, &info->warp_size},
      {LT_HSA_AGENT_INFO_WORKGROUP_MAX_DIM, items},
      {LT_HSA_AGENT_INFO_WORKGROUP_MAX_SIZE, &info->max_group_size},
      {LT_HSA_AMD_AGENT_INFO_COMPUTE_UNIT_COUNT, &info->compute_units},
      {LT_HSA_AMD_AGENT_INFO_MAX_WAVES_PER_CU, &waves},
      {LT_HSA_AMD_AGENT_INFO_DRIVER_NODE_ID, &node},
      {LT_HSA_AMD_AGENT_INFO_PRODUCT_NAME, info->name},
      {LT_HSA_AMD_AGENT_INFO_UUID, info->uid},
  };
  for (size_t i = 0; i < LT_COUNT(wanted); i++)
    LT_TRY(LT_HSA(agent_get_info, gpu->agent, wanted[i].attribute, wanted[i].value));
  if (!*info->name)
    LT_TRY(LT_HSA(agent_get_info, gpu->agent, LT_HSA_AGENT_INFO_NAME, info->name));
  if (!strcmp(info->uid, "GPU-XX")) /* what every GPU without a serial number answers */
    snprintf(info->uid, sizeof info->uid, "GPU-node-%u", node);
  info->threads_per_unit = waves * info->warp_size;
  for (int axis = 0; axis < 3; axis++) {
    info->max_items[axis] = items[axis];
    info->max_groups[axis] = axis ? UINT16_MAX : INT32_MAX;
  }
  return NULL;
}

/* Older runtimes answer none of these, which leaves the defaults. */
static void read_optional_attributes(struct lt_hsa_gpu *gpu) {
  unsigned char properties[8] = {0};
  bool pages_on_demand = false;
  hsa_agent nearest = {0};
  lt_hsa.agent_get_info(gpu->agent, LT_HSA_AMD_AGENT_INFO_MEMORY_PROPERTIES, properties);
  lt_hsa.system_get_info(LT_HSA_AMD_SYSTEM_INFO_SVM_ACCESSIBLE_BY_DEFAULT, &pages_on_demand);
  if (!lt_hsa.agent_get_info(gpu->agent, LT_HSA_AMD_AGENT_INFO_NEAREST_CPU, &nearest) &&
      nearest.handle)
    gpu->host = nearest;
  lt_hsa.agent_get_info(gpu->agent, LT_HSA_AMD_AGENT_INFO_TIMESTAMP_FREQUENCY, &gpu->info.timer_hz);
  if (!gpu->info.timer_hz) /* the usual rates of the GPUs that such a runtime knows */
    gpu->info.timer_hz = gpu->info.warp_size == 64 ? 25000000 : 100000000;
  gpu->info.is_integrated = properties[0] >> LT_HSA_AMD_MEMORY_PROPERTY_AGENT_IS_APU & 1;
  gpu->info.reaches_host_memory = pages_on_demand && gpu->info.target.xnack == LT_AMD_ON;
  /* From ROCm's tables of atomic operations. */
  struct lt_name name = lt_target_name(&gpu->info.target);
  gpu->info.has_host_float_atomics =
      gpu->info.is_integrated || !strncmp(name.text, "gfx94", 5) || !strncmp(name.text, "gfx95", 5);
}

static lt_status hsa_describe(unsigned index, struct lt_device_info *info) {
  struct lt_hsa_gpu *gpu = &lt_hsa_system.gpus[index];
  gpu->info = (struct lt_device_info){
      .vendor_id = 0x1002, .vendor = "AMD", .has_half_precision = true, .has_fma = true};
  LT_TRY(read_target(gpu));
  LT_TRY(read_attributes(gpu));
  read_optional_attributes(gpu);
  LT_TRY(lt_hsa_find_pools(gpu));
  lt_hsa_system.visible[lt_hsa_system.visible_count++] = gpu->agent;
  *info = gpu->info;
  return NULL;
}

static lt_status hsa_query(unsigned index, void *context, enum lt_query what, uint64_t *value) {
  (void)context;
  struct lt_hsa_gpu *gpu = &lt_hsa_system.gpus[index];
  if (what == LT_QUERY_NATIVE_CONTEXT) {
    *value = (uintptr_t)&gpu->agent;
    return NULL;
  }
  lt_status failure = lt_hsa_failure(gpu);
  if (failure && failure->code == LT_ERR_UNINITIALIZED)
    return failure;
  uint64_t answer = 0; /* for a clock, the runtime writes only the lower 32 bits */
  hsa_enum attribute = what == LT_QUERY_FREE_MEMORY ? LT_HSA_AMD_AGENT_INFO_MEMORY_AVAIL
                       : what == LT_QUERY_CLOCK_MHZ ? LT_HSA_AMD_AGENT_INFO_MAX_CLOCK_FREQUENCY
                                                    : LT_HSA_AMD_AGENT_INFO_MEMORY_MAX_FREQUENCY;
  hsa_result result = lt_hsa.agent_get_info(gpu->agent, attribute, &answer);
  if (result == LT_HSA_STATUS_ERROR_INVALID_ARGUMENT)
    return lt_fail(LT_ERR_UNSUPPORTED, "the HSA runtime or the driver is too old to tell");
  LT_TRY(lt_hsa_check("hsa_agent_get_info", result));
  *value = answer;
  return NULL;
}

/* HSA has no contexts. Queues and signals are made when work first needs them. */
static lt_status hsa_open(unsigned index, void **context) {
  struct lt_hsa_gpu *gpu = &lt_hsa_system.gpus[index];
  LT_TRY(lt_hsa_failure(gpu));
  gpu->is_open = true;
  *context = gpu;
  return NULL;
}

/* On an AMD GPU the device runtime provides the heap, so the driver has only a stack to set. */
static lt_status hsa_set_limit(void *context, enum lt_limit limit, size_t size) {
  if (limit != LT_LIMIT_STACK)
    return NULL;
  if (size > LT_HSA_MAX_STACK)
    return lt_fail(LT_ERR_INVALID_VALUE, "a stack can have at most %d bytes", LT_HSA_MAX_STACK);
  ((struct lt_hsa_gpu *)context)->stack_size = (unsigned)lt_align_up(size, 16);
  return NULL;
}

static const struct lt_stream_ops streams = {
    .wake_ns = LT_HSA_WAKE_NS,
    .create = lt_hsa_stream_create,
    .destroy = lt_hsa_stream_destroy,
    .poll = lt_hsa_stream_poll,
    .copy = lt_hsa_copy,
    .pinned_extent = lt_hsa_pinned_extent,
    .event_create = lt_hsa_event_create,
    .event_destroy = lt_hsa_event_destroy,
    .event_record = lt_hsa_event_record,
    .event_poll = lt_hsa_event_poll,
    .event_sync = lt_hsa_event_sync,
    .event_elapsed = lt_hsa_event_elapsed,
    .wait_event = lt_hsa_stream_wait_event,
    .record_all_work = lt_hsa_wait_for_hip,
    .upload = lt_hsa_upload,
    .reaches_peer = lt_hsa_reaches_peer,
    .native = lt_hsa_stream_export_queue,
};

const struct lt_backend lt_hsa_backend = {
    .name = "hsa",
    .title = "AMDGPU",
    .vendor = "AMD",
    .start = hsa_start,
    .describe = hsa_describe,
    .query = hsa_query,
    .open = hsa_open,
    .alloc = lt_hsa_alloc,
    .free = lt_hsa_free,
    .load = lt_hsa_load,
    .unload = lt_hsa_unload,
    .find_kernel = lt_hsa_find_kernel,
    .find_variable = lt_hsa_find_variable,
    .launch = lt_hsa_launch,
    .streams = &streams,
    .has_started = hsa_has_started,
    .pin = lt_hsa_pin,
    .unpin = lt_hsa_unpin,
    .pins_under_alias = true,
    .set_limit = hsa_set_limit,
    .best_group_size = lt_hsa_best_group_size,
    .libraries = (const char *const[]){"libhsa-runtime64.so", "libhsakmt.so", NULL},
    .stop = lt_hsa_stop,
};
