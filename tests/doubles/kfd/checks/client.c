/* Implements client.h over the HSA API. */
#include "client.h"

#include <fcntl.h>

kfd_double control;
struct device cpu, gpus[4];
int gpu_count;
_Atomic hsa_status_t queue_error;
_Atomic bool has_faulted;
hsa_amd_gpu_memory_fault_info_t fault;

static hsa_status_t choose_pool(hsa_amd_memory_pool_t pool, void *data) {
  struct device *device = data;
  uint32_t flags = 0;
  OK(hsa_amd_memory_pool_get_info(pool, HSA_AMD_MEMORY_POOL_INFO_GLOBAL_FLAGS, &flags));
  if (flags & (device == &cpu ? HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_KERNARG_INIT
                              : HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_COARSE_GRAINED))
    device->pool = pool;
  return HSA_STATUS_SUCCESS;
}

static hsa_status_t add_agent(hsa_agent_t agent, void *unused) {
  (void)unused;
  hsa_device_type_t type;
  OK(hsa_agent_get_info(agent, HSA_AGENT_INFO_DEVICE, &type));
  struct device *device = type == HSA_DEVICE_TYPE_CPU ? &cpu : &gpus[gpu_count++];
  device->agent = agent;
  return hsa_amd_agent_iterate_memory_pools(agent, choose_pool, device);
}

void start(void) {
  gpu_count = 0;
  OK(hsa_init());
  OK(hsa_iterate_agents(add_agent, NULL));
}

bool rocr_is_old(void) {
  uint8_t properties[8];
  return hsa_agent_get_info(gpus[0].agent, (unsigned)MEMORY_PROPERTIES, properties) != 0;
}

static hsa_status_t on_event(const hsa_amd_event_t *event, void *unused) {
  (void)unused;
  assert_int_equal(event->event_type, HSA_AMD_GPU_MEMORY_FAULT_EVENT);
  fault = event->memory_fault;
  has_faulted = true;
  return HSA_STATUS_SUCCESS;
}

void catch_faults(void) { OK(hsa_amd_register_system_event_handler(on_event, NULL)); }

void await_fault(int gpu, const void *address) {
  while (!has_faulted)
    usleep(200);
  assert_int_equal(fault.agent.handle, gpus[gpu].agent.handle);
  assert_int_equal(fault.virtual_address, (uintptr_t)address & ~(uintptr_t)4095);
  assert_int_equal(fault.fault_reason_mask, HSA_AMD_MEMORY_FAULT_PAGE_NOT_PRESENT);
  assert_int_equal(control.count(KFD_DOUBLE_FAULTS, gpu), 1);
}

void await_queue_error(hsa_status_t status) {
  while (!queue_error)
    usleep(200);
  assert_int_equal(queue_error, status);
  queue_error = HSA_STATUS_SUCCESS;
}

unsigned *allocate(struct device device, size_t size) {
  void *memory;
  OK(hsa_amd_memory_pool_allocate(device.pool, size, 0, &memory));
  return memory;
}

unsigned *allocate_shared(size_t size) {
  unsigned *memory = allocate(cpu, size);
  hsa_agent_t agents[] = {gpus[0].agent, gpus[1].agent, gpus[2].agent, gpus[3].agent};
  OK(hsa_amd_agents_allow_access(gpu_count, agents, NULL, memory));
  return memory;
}

hsa_signal_t pending(void) {
  hsa_signal_t signal;
  OK(hsa_signal_create(1, 0, NULL, &signal));
  return signal;
}

void finish(hsa_signal_t signal) {
  while (hsa_signal_wait_scacquire(signal, HSA_SIGNAL_CONDITION_EQ, 0, UINT64_MAX,
                                   HSA_WAIT_STATE_BLOCKED))
    continue;
}

void pause_briefly(void) { usleep(30000); }

hsa_signal_t copy(void *to, const void *from, size_t size, const hsa_signal_t *after_or_null) {
  hsa_amd_pointer_info_t target = {.size = sizeof target};
  OK(hsa_amd_pointer_info(to, &target, NULL, NULL, NULL));
  bool is_upload =
      target.type == HSA_EXT_POINTER_TYPE_HSA && target.agentOwner.handle == gpus[0].agent.handle;
  hsa_signal_t done = pending();
  OK(hsa_amd_memory_async_copy(to, is_upload ? gpus[0].agent : cpu.agent, from,
                               is_upload ? cpu.agent : gpus[0].agent, size, after_or_null != NULL,
                               after_or_null, done));
  return done;
}

static void on_queue_error(hsa_status_t status, hsa_queue_t *queue, void *unused) {
  (void)queue;
  (void)unused;
  queue_error = status;
}

hsa_queue_t *new_queue(int gpu) {
  hsa_queue_t *queue;
  OK(hsa_queue_create(gpus[gpu].agent, 64, HSA_QUEUE_TYPE_MULTI, on_queue_error, NULL, UINT32_MAX,
                      UINT32_MAX, &queue));
  return queue;
}

static hsa_executable_t load(hsa_agent_t agent) {
  char processor[64], path[4096];
  OK(hsa_agent_get_info(agent, HSA_AGENT_INFO_NAME, processor));
  snprintf(path, sizeof path, "%s/kernels.%s.v5.hsaco", IMAGES, processor);
  hsa_code_object_reader_t reader;
  hsa_executable_t executable;
  OK(hsa_code_object_reader_create_from_file(open(path, O_RDONLY), &reader));
  OK(hsa_executable_create_alt(HSA_PROFILE_BASE, HSA_DEFAULT_FLOAT_ROUNDING_MODE_DEFAULT, NULL,
                               &executable));
  OK(hsa_executable_load_agent_code_object(executable, agent, reader, NULL, NULL));
  OK(hsa_executable_freeze(executable, NULL));
  return executable;
}

hsa_kernel_dispatch_packet_t kernel(int gpu, const char *name, const void *first, uint64_t second) {
  static hsa_executable_t executables[4];
  if (!executables[gpu].handle)
    executables[gpu] = load(gpus[gpu].agent);
  uint64_t *arguments = (uint64_t *)allocate_shared(2 * sizeof *arguments);
  arguments[0] = (uint64_t)first;
  arguments[1] = second;
  hsa_kernel_dispatch_packet_t packet = {.header = HSA_PACKET_TYPE_KERNEL_DISPATCH,
                                         .setup = 1,
                                         .workgroup_size_x = LANES,
                                         .workgroup_size_y = 1,
                                         .workgroup_size_z = 1,
                                         .grid_size_x = LANES,
                                         .grid_size_y = 1,
                                         .grid_size_z = 1,
                                         .kernarg_address = arguments,
                                         .completion_signal = pending()};
  char descriptor[64];
  snprintf(descriptor, sizeof descriptor, "%s.kd", name);
  hsa_executable_symbol_t symbol;
  OK(hsa_executable_get_symbol_by_name(executables[gpu], descriptor, &gpus[gpu].agent, &symbol));
  OK(hsa_executable_symbol_get_info(symbol, HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_OBJECT,
                                    &packet.kernel_object));
  OK(hsa_executable_symbol_get_info(symbol, HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_PRIVATE_SEGMENT_SIZE,
                                    &packet.private_segment_size));
  return packet;
}

hsa_barrier_and_packet_t barrier(hsa_packet_type_t type, hsa_signal_t first, hsa_signal_t second) {
  return (hsa_barrier_and_packet_t){
      .header = type, .dep_signal = {first, {0}, second}, .completion_signal = pending()};
}

hsa_signal_t enqueue(hsa_queue_t *queue, const void *packet, uint16_t header_bits) {
  uint64_t index = hsa_queue_add_write_index_relaxed(queue, 1);
  while (index - hsa_queue_load_read_index_scacquire(queue) >= queue->size)
    usleep(50);
  hsa_barrier_and_packet_t body, *slot = queue->base_address;
  slot += index % queue->size;
  memcpy(&body, packet, sizeof body);
  memcpy(&slot->reserved0, &body.reserved0, sizeof body - sizeof body.header);
  header_bits |= HSA_FENCE_SCOPE_SYSTEM << HSA_PACKET_HEADER_SCACQUIRE_FENCE_SCOPE |
                 HSA_FENCE_SCOPE_SYSTEM << HSA_PACKET_HEADER_SCRELEASE_FENCE_SCOPE;
  __atomic_store_n(&slot->header, body.header | header_bits, __ATOMIC_RELEASE);
  return body.completion_signal;
}

hsa_signal_t submit(hsa_queue_t *queue, const void *packet, uint16_t header_bits) {
  hsa_signal_t done = enqueue(queue, packet, header_bits);
  hsa_signal_store_screlease(queue->doorbell_signal,
                             (int64_t)hsa_queue_load_write_index_relaxed(queue) - 1);
  return done;
}
