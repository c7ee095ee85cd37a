/* Simulates the command processor: it runs AQL packets, completes their signals, and asks ROCr for
 * scratch memory. */
#include "queue.h"

#include <hsa/amd_hsa_queue.h>
#include <hsa/amd_hsa_signal.h>
#include <hsa/hsa_ext_amd.h>
#include <inttypes.h>
#include <stdlib.h>

enum { MAX_IN_FLIGHT = 16, LARGEST_GROUP = 1024, VENDOR_PM4 = 1, VENDOR_BARRIER_VALUE = 2 };

/* Values of a queue's inactive signal, each of which ROCr's handler understands. */
enum {
  NEEDS_SCRATCH = 1,
  BAD_DIMENSIONS = 2,
  TOO_MUCH_LDS = 4,
  NO_CODE = 8,
  GROUP_TOO_LARGE = 64,
  TOO_MANY_REGISTERS = 128,
  SCRATCH_IS_FREE = 512,
  NEEDS_SCRATCH_FOR_WAVE32 = 0x401,
};
#define WAVE_TRAPPED INT64_C(0x80000000)

union packet {
  hsa_kernel_dispatch_packet_t dispatch; /* Every kind has its header and completion signal. */
  hsa_barrier_and_packet_t barrier;
  hsa_amd_barrier_value_packet_t value;
};

struct kernel {
  struct job job;
  uint64_t id;
  /* The slot is released at once, though the kernel may still read it. This is the GPU's copy. */
  hsa_kernel_dispatch_packet_t packet;
};

static uint64_t descriptor_address(const struct queue *queue) {
  return queue->read_pointer - offsetof(amd_queue_t, read_dispatch_id);
}

static uint64_t slot_address(const struct queue *queue, uint64_t index) {
  return queue->ring + index * sizeof(union packet) % queue->ring_size;
}

/* These two return null after a fault. */
static amd_queue_t *descriptor_of(const struct queue *queue) {
  return memory_reach(queue->gpu, descriptor_address(queue), sizeof(amd_queue_t), GFX_WRITE);
}

static amd_signal_t *signal_at(const struct queue *queue, hsa_signal_t handle) {
  amd_signal_t *signal = memory_reach(queue->gpu, handle.handle, sizeof *signal, GFX_WRITE);
  if (signal && signal->kind != AMD_SIGNAL_KIND_USER)
    stop("a packet names 0x%" PRIx64 ", which is not a signal", handle.handle);
  return signal;
}

static int64_t value_of(const amd_signal_t *signal) {
  return __atomic_load_n(&signal->value, __ATOMIC_ACQUIRE);
}

static void add_to_signal(const struct queue *queue, amd_signal_t *signal, int64_t change) {
  /* A thread that sees the new value may destroy the signal. */
  uint64_t address = signal->event_mailbox_ptr, id = signal->event_id;
  __atomic_fetch_add(&signal->value, change, __ATOMIC_SEQ_CST);
  uint64_t *mailbox = address ? memory_reach(queue->gpu, address, sizeof id, GFX_WRITE) : NULL;
  if (mailbox) {
    *mailbox = id;
    event_interrupt();
  }
}

static void complete(const struct queue *queue, hsa_signal_t handle, uint64_t start) {
  const amd_queue_t *descriptor = descriptor_of(queue);
  amd_signal_t *signal = handle.handle && descriptor ? signal_at(queue, handle) : NULL;
  if (!signal)
    return;
  if (descriptor->queue_properties & AMD_QUEUE_PROPERTIES_ENABLE_PROFILING) {
    signal->start_ts = start;
    signal->end_ts = gpu_clock();
  }
  add_to_signal(queue, signal, -1);
}

static void tell_runtime(const struct queue *queue, int64_t news) {
  const amd_queue_t *descriptor = descriptor_of(queue);
  amd_signal_t *signal = descriptor ? signal_at(queue, descriptor->queue_inactive_signal) : NULL;
  if (signal)
    add_to_signal(queue, signal, news - value_of(signal));
}

static void fail(struct queue *queue, int64_t code, const char *why) {
  queue->failed = true;
  add_to_counter(KFD_DOUBLE_FAULTS, queue->gpu, 1);
  note("queue failed device=%d: %s", queue->gpu->index, why);
  tell_runtime(queue, code);
}

static bool translate(void *data, uint64_t address, enum gfx_access access, struct gfx_span *span) {
  const struct kernel *kernel = data;
  pthread_mutex_lock(&driver_lock);
  bool found = memory_translate(kernel->job.queue->gpu, address, access, span);
  span->is_over_pcie = kernel->job.queue->gpu->pcie && !memory_is_vram(address);
  pthread_mutex_unlock(&driver_lock);
  return found;
}

static bool is_cancelled(void *data) {
  const struct queue *queue = ((struct kernel *)data)->job.queue;
  pthread_mutex_lock(&driver_lock);
  bool cancelled = queue->cancelled || queue->failed || queue->gpu->faulted;
  pthread_mutex_unlock(&driver_lock);
  return cancelled;
}

static void count_dispatch(const struct gpu *gpu, const hsa_kernel_dispatch_packet_t *packet) {
  /* ROCr keeps its own kernels in system memory, and loads code objects into VRAM. */
  if (!memory_is_vram(packet->kernel_object)) {
    add_to_counter(KFD_DOUBLE_RUNTIME_DISPATCHES, gpu, 1);
    return;
  }
  add_to_counter(KFD_DOUBLE_DISPATCHES, gpu, 1);
  note("dispatch device=%d processor=%s grid=%u,%u,%u group=%u,%u,%u lds=%u scratch=%u", gpu->index,
       gpu->processor, packet->grid_size_x, packet->grid_size_y, packet->grid_size_z,
       packet->workgroup_size_x, packet->workgroup_size_y, packet->workgroup_size_z,
       packet->group_segment_size, packet->private_segment_size);
}

static void run_kernel(struct job *job) {
  struct kernel *kernel = (struct kernel *)job;
  struct queue *queue = job->queue;
  struct gpu *gpu = queue->gpu;
  if (!gfx_knows_target(gpu->target))
    stop("kernels cannot run on %s, for which there is no interpreter", gpu->processor);
  count_dispatch(gpu, &kernel->packet);
  uint64_t start = gpu_clock();
  pthread_mutex_unlock(&driver_lock);
  struct gfx_outcome outcome =
      gfx_run(&(struct gfx_dispatch){.target = gpu->target,
                                     .id = kernel->id,
                                     .packet = &kernel->packet,
                                     .slot = slot_address(queue, kernel->id),
                                     .queue = descriptor_address(queue),
                                     .group_aperture = GROUP_APERTURE,
                                     .private_aperture = PRIVATE_APERTURE,
                                     .translate = translate,
                                     .is_cancelled = is_cancelled,
                                     .data = kernel});
  pthread_mutex_lock(&driver_lock);
  if (outcome.status == GFX_UNMODELLED)
    stop("a kernel on %s cannot go on: %s", gpu->processor, outcome.text);
  if (outcome.status == GFX_MEMORY_FAULT) {
    note("kernel stopped device=%d: %s", gpu->index, outcome.text);
    memory_fault(gpu, outcome.address, outcome.access);
  } else if (outcome.status == GFX_TRAP) {
    fail(queue, WAVE_TRAPPED, outcome.text);
  } else if (outcome.status == GFX_TOO_MANY_REGISTERS) {
    fail(queue, TOO_MANY_REGISTERS, outcome.text);
  } else if (outcome.status == GFX_FINISHED) {
    if (queue->scratch == SCRATCH_LENT) {
      queue->scratch = SCRATCH_RETURNED;
      tell_runtime(queue, SCRATCH_IS_FREE);
    }
    complete(queue, kernel->packet.completion_signal, start);
  }
}

static bool is_well_formed(struct queue *queue, const hsa_kernel_dispatch_packet_t *packet) {
  unsigned dimensions = packet->setup & 3;
  uint64_t group =
      (uint64_t)packet->workgroup_size_x * packet->workgroup_size_y * packet->workgroup_size_z;
  if (!dimensions || !group || !packet->grid_size_x || !packet->grid_size_y || !packet->grid_size_z)
    fail(queue, BAD_DIMENSIONS, "a size or the number of dimensions is 0");
  else if (group > LARGEST_GROUP)
    fail(queue, GROUP_TOO_LARGE, "the work-group is too large");
  else if (packet->group_segment_size > LDS_BYTES)
    fail(queue, TOO_MUCH_LDS, "the group segment is too large");
  else if (!packet->kernel_object)
    fail(queue, NO_CODE, "the kernel object is null");
  else if ((uint64_t)packet->kernarg_address % 16)
    stop("kernel arguments at %p are not aligned to 16 bytes", packet->kernarg_address);
  return !queue->failed;
}

/* The interpreter has scratch of its own. This still asks ROCr for it, since that takes VRAM, can
 * fail, and needs ROCr's event thread to be free. */
static bool has_scratch(struct queue *queue, const amd_queue_t *descriptor,
                        const hsa_kernel_dispatch_packet_t *packet) {
  if (!packet->private_segment_size)
    return true;
  enum { PROPERTIES_AT = 56, WAVE32 = 1 << 10 };
  const uint16_t *properties =
      memory_reach(queue->gpu, packet->kernel_object + PROPERTIES_AT, sizeof *properties, GFX_READ);
  if (!properties)
    return false;
  bool is_wave32 = *properties & WAVE32;
  if (descriptor->compute_tmpring_size &&
      packet->private_segment_size >> is_wave32 <= descriptor->scratch_wave64_lane_byte_size) {
    if (descriptor->queue_properties & AMD_QUEUE_PROPERTIES_USE_SCRATCH_ONCE)
      queue->scratch = SCRATCH_LENT;
    return true;
  }
  if (!queue->jobs) {
    queue->scratch = SCRATCH_REQUESTED;
    add_to_counter(KFD_DOUBLE_SCRATCH_REQUESTS, queue->gpu, 1);
    tell_runtime(queue, is_wave32 ? NEEDS_SCRATCH_FOR_WAVE32 : NEEDS_SCRATCH);
  }
  return false;
}

static bool scratch_has_settled(struct queue *queue, const amd_queue_t *descriptor) {
  if (queue->scratch == SCRATCH_SETTLED || queue->scratch == SCRATCH_LENT)
    return queue->scratch == SCRATCH_SETTLED;
  const amd_signal_t *signal = signal_at(queue, descriptor->queue_inactive_signal);
  uint32_t properties = __atomic_load_n(&descriptor->queue_properties, __ATOMIC_ACQUIRE);
  if (!signal || value_of(signal) ||
      (queue->scratch == SCRATCH_RETURNED && properties & AMD_QUEUE_PROPERTIES_USE_SCRATCH_ONCE))
    return false;
  queue->scratch = SCRATCH_SETTLED;
  return true;
}

static bool launch(struct queue *queue, const amd_queue_t *descriptor,
                   const hsa_kernel_dispatch_packet_t *packet) {
  if (queue->jobs == MAX_IN_FLIGHT || !is_well_formed(queue, packet) ||
      !has_scratch(queue, descriptor, packet))
    return false;
  struct kernel *kernel = checked(malloc(sizeof *kernel));
  *kernel = (struct kernel){{.kind = JOB_KERNEL, .run = run_kernel}, queue->read, *packet};
  queue_add_job(queue, &kernel->job);
  return true;
}

static bool barrier_is_open(const struct queue *queue, const hsa_barrier_and_packet_t *packet,
                            bool needs_all) {
  unsigned named = 0, done = 0;
  for (size_t i = 0; i < COUNT_OF(packet->dep_signal); i++)
    if (packet->dep_signal[i].handle) {
      const amd_signal_t *signal = signal_at(queue, packet->dep_signal[i]);
      named++;
      done += signal && value_of(signal) == 0;
    }
  return needs_all ? done == named : done > 0;
}

static bool vendor_packet_is_done(const struct queue *queue,
                                  const hsa_amd_barrier_value_packet_t *packet) {
  /* ROCr's PM4 commands only flush caches. */
  if (packet->header.AmdFormat == VENDOR_PM4)
    return true;
  if (packet->header.AmdFormat != VENDOR_BARRIER_VALUE || packet->cond > HSA_SIGNAL_CONDITION_GTE)
    stop("the vendor packet of format %u is not modelled", packet->header.AmdFormat);
  if (!packet->signal.handle)
    return true;
  const amd_signal_t *signal = signal_at(queue, packet->signal);
  if (!signal)
    return false;
  int64_t value = value_of(signal) & packet->mask;
  const bool holds[] = {[HSA_SIGNAL_CONDITION_EQ] = value == packet->value,
                        [HSA_SIGNAL_CONDITION_NE] = value != packet->value,
                        [HSA_SIGNAL_CONDITION_LT] = value < packet->value,
                        [HSA_SIGNAL_CONDITION_GTE] = value >= packet->value};
  return holds[packet->cond];
}

bool aql_step(struct queue *queue) {
  amd_queue_t *descriptor = descriptor_of(queue);
  union packet *slot =
      memory_reach(queue->gpu, slot_address(queue, queue->read), sizeof *slot, GFX_WRITE);
  if (!descriptor || !slot || !scratch_has_settled(queue, descriptor))
    return false;
  uint16_t header = __atomic_load_n(&slot->dispatch.header, __ATOMIC_ACQUIRE);
  unsigned type = header & 0xFF;
  if (type == HSA_PACKET_TYPE_INVALID || (header >> HSA_PACKET_HEADER_BARRIER & 1 && queue->jobs))
    return false;

  union packet packet = *slot;
  bool is_barrier = type == HSA_PACKET_TYPE_BARRIER_AND || type == HSA_PACKET_TYPE_BARRIER_OR,
       taken;
  if (type == HSA_PACKET_TYPE_KERNEL_DISPATCH)
    taken = launch(queue, descriptor, &packet.dispatch);
  else if (is_barrier)
    taken = barrier_is_open(queue, &packet.barrier, type == HSA_PACKET_TYPE_BARRIER_AND);
  else if (type == HSA_PACKET_TYPE_VENDOR_SPECIFIC)
    taken = vendor_packet_is_done(queue, &packet.value);
  else
    stop("the AQL packet of type %u is not modelled", type);
  if (!taken)
    return false;

  __atomic_store_n(&slot->dispatch.header, HSA_PACKET_TYPE_INVALID, __ATOMIC_RELEASE);
  __atomic_store_n(&descriptor->read_dispatch_id, ++queue->read, __ATOMIC_RELEASE);
  add_to_counter(KFD_DOUBLE_BARRIERS, queue->gpu, is_barrier);
  if (type != HSA_PACKET_TYPE_KERNEL_DISPATCH)
    complete(queue, packet.dispatch.completion_signal, gpu_clock());
  return true;
}
