/* Declares what the HSA backend's files share; stream.h has the part about streams.
 * backends/backend.h has the contract of each operation. Any thread may call. */
#pragma once
#include "backends/backend.h"
#include "backends/hsa/driver_api.h"
#include "base/settings.h"
#include "base/sync.h"
#include "image/amd_kernels.h"

/* NOLINTNEXTLINE(bugprone-macro-parentheses): these are parts of a declaration */
#define LT_HSA_POINTER(name, result, parameters) result(*name) parameters;

/* Filled by lt_hsa_load_driver. */
extern struct lt_hsa_driver {
  LT_HSA_FUNCTIONS(LT_HSA_POINTER)
} lt_hsa;

/* Loads and initialises the runtime, unless /dev/kfd cannot be opened. Called once. The library
 * stays loaded even after a failure. */
lt_status lt_hsa_load_driver(void);

/* Describes a failed call, with the runtime's name and text for the result. */
LT_COLD lt_status lt_hsa_error(const char *call, hsa_result result);

static inline lt_status lt_hsa_check(const char *call, hsa_result result) {
  return LT_LIKELY(result == LT_HSA_STATUS_SUCCESS) ? NULL : lt_hsa_error(call, result);
}

#define LT_HSA(function, ...) lt_hsa_check("hsa_" #function, lt_hsa.function(__VA_ARGS__))

/* Streams share this many hardware queues, because a GPU's scheduler has few slots for all
 * processes together, and slows down when there are more queues than slots. */
enum { LT_HSA_SHARED_QUEUES = 4 };

/* The largest stack of one work item. The 64 items of a wavefront can have 8 MiB less 1 KiB
 * together. */
enum { LT_HSA_MAX_STACK = ((8 << 20) - 1024) / 64 };

/* A hardware queue. It is never destroyed. */
struct lt_hsa_queue {
  _Alignas(64) struct lt_lock lock; /* for writing packets */
  hsa_queue native;

  /* The stream and the signal of the newest packet. They are only hints for choosing a queue. */
  _Atomic(const struct lt_hsa_stream *) last_stream;
  _Atomic uint64_t last_signal;
};

/* Bits for a packet's header: it waits for the packets before it, and sees and publishes memory as
 * the host does. */
enum {
  LT_HSA_IN_ORDER = 1 << LT_HSA_PACKET_HEADER_BARRIER |
                    LT_HSA_FENCE_SCOPE_SYSTEM << LT_HSA_PACKET_HEADER_SCACQUIRE_FENCE_SCOPE |
                    LT_HSA_FENCE_SCOPE_SYSTEM << LT_HSA_PACKET_HEADER_SCRELEASE_FENCE_SCOPE
};

/* A GPU, which is also the context of an open one. */
struct lt_hsa_gpu {
  hsa_agent agent, host; /* the host's agent is the nearest CPU */
  hsa_pool device_pool, host_pool, argument_pool;
  hsa_enum profile;
  struct lt_device_info info;
  atomic_bool is_open;
  _Atomic(lt_status) failure; /* a fault or the process's exit, which ends all its work */
  atomic_uint stack_size;

  struct lt_hsa_queue queues[LT_HSA_SHARED_QUEUES];
  atomic_uint queue_count, turn;
  struct lt_lock queues_lock; /* for adding a queue */

  /* The state of probe.c. The times are from lt_clock_now. */
  struct {
    struct lt_lock lock;
    _Atomic uint64_t due;
    struct lt_hsa_queue queue; /* for an empty packet, which shows that the GPU still works */
    hsa_signal signal;         /* of that packet */
    uint64_t sent;
  } probe;

  /* Streams and markers are reused and never freed. These lists hold all of them and only grow, at
   * their heads, so they can be read without a lock. */
  _Atomic(struct lt_hsa_stream *) streams;
  _Atomic(struct lt_hsa_marker *) markers;
  struct lt_lock spares_lock;
  struct lt_hsa_stream *spare_streams;
  struct lt_hsa_marker *spare_markers;
};

/* Constant once the platform has started, except for `hides_faults`. */
extern struct lt_hsa_system {
  /* Lighter will not be told of a memory fault: the runtime has already reported the only one that
   * it ever does, or it has another library's handler. */
  atomic_bool hides_faults;
  struct lt_hsa_gpu *gpus;
  unsigned count;
  uint64_t ticks_per_second;

  /* The GPUs that LIGHTER_DEVICES admits. They alone are given access to host memory. */
  hsa_agent visible[LT_MAX_PLATFORM_DEVICES];
  unsigned visible_count;
} lt_hsa_system;

/* Returns the failure that has ended the GPU's work, or null. Check it before calling the runtime
 * for that GPU, since the call might otherwise never return. */
static inline lt_status lt_hsa_failure(struct lt_hsa_gpu *gpu) {
  return atomic_load_explicit(&gpu->failure, memory_order_acquire);
}

/* Installs the handler that records faults as failures. Called once. */
lt_status lt_hsa_install_handlers(void);

/* Records the process's exit as every GPU's failure. */
void lt_hsa_stop(void);

/* The error callback of every hardware queue. */
void lt_hsa_queue_failed(hsa_result result, hsa_queue queue, void *gpu);

/* Records a fault unless the GPU has failed already, and returns the GPU's first failure. It takes
 * no stream's lock. */
LT_COLD lt_status lt_hsa_record_fault(struct lt_hsa_gpu *gpu, lt_status cause);

/* Checks for a fault that no handler is told of, and records it. A thread that is waiting calls
 * this as often as it likes: the checks run at most every 10 ms. */
void lt_hsa_probe_for_faults(struct lt_hsa_gpu *gpu);

/* Sets queue->native. That may have been set even after a failure, and the queue then works, but
 * cannot time events. */
lt_status lt_hsa_queue_create(struct lt_hsa_gpu *gpu, struct lt_hsa_queue *queue);

/* Writes a packet and rings the doorbell. The caller has claimed the write index `index`, and knows
 * that its slot is free. */
void lt_hsa_queue_publish(struct lt_hsa_queue *queue, uint64_t index,
                          const union lt_hsa_packet *packet);

lt_status lt_hsa_find_pools(struct lt_hsa_gpu *gpu);
lt_status lt_hsa_alloc(void *context, enum lt_memory_kind kind, size_t size, void **address);
void lt_hsa_free(void *context, enum lt_memory_kind kind, void *address);
lt_status lt_hsa_pin(void *context, void *begin, size_t size, void **alias);
void lt_hsa_unpin(void *context, void *begin);
size_t lt_hsa_pinned_extent(void *context, const void *address);
bool lt_hsa_reaches_peer(void *context, void *peer);

/* The backend's `record_all_work`. It always returns null. */
void *lt_hsa_wait_for_hip(void *context);

/* Allocates a stream's ring buffer: host memory from which this GPU alone reads kernel arguments
 * and small uploads. It is never freed. */
lt_status lt_hsa_alloc_ring(struct lt_hsa_gpu *gpu, size_t size, void **address);

/* Gives the GPU access to the peer's allocation that holds `address`, until that is freed. */
lt_status lt_hsa_allow_access(struct lt_hsa_gpu *gpu, const void *address);

/* What lt_kernel_info.native points to. It belongs to its module. */
struct lt_hsa_kernel {
  const struct lt_amd_kernel *metadata;
  uint64_t descriptor;
  uint32_t arguments_size, private_memory;
};

lt_status lt_hsa_load(void *context, const struct lt_image *image, void **out);
void lt_hsa_unload(void *context, void *loaded);
lt_status lt_hsa_find_kernel(void *context, void *loaded, const struct lt_symbols *symbols,
                             const char *name, struct lt_kernel_info *kernel);
lt_status lt_hsa_find_variable(void *context, void *module, const struct lt_symbols *symbols,
                               const char *name, void **address, size_t *size);

lt_status lt_hsa_launch(void *context, void *handle, struct lt_kernel_info *info,
                        const struct lt_launch *launch);
lt_status lt_hsa_best_group_size(void *context, const struct lt_kernel_info *kernel,
                                 size_t group_memory_per_item, size_t *size);
