/* The HSA backend's parts. See backends/backend.h for what each operation means. */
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

/* Loads the runtime, unless there is no kernel driver for it to talk to, and initialises it. */
lt_status lt_hsa_load_driver(void);

/* Describes a failed call, with the runtime's name and text for the result. */
LT_COLD lt_status lt_hsa_error(const char *call, hsa_result result);

static inline lt_status lt_hsa_check(const char *call, hsa_result result) {
  return LT_LIKELY(result == LT_HSA_STATUS_SUCCESS) ? NULL : lt_hsa_error(call, result);
}

#define LT_HSA(function, ...) lt_hsa_check("hsa_" #function, lt_hsa.function(__VA_ARGS__))

/* A GPU's scheduler has few slots for all processes together, and slows down beyond them. */
enum { LT_HSA_SHARED_QUEUES = 4 };

/* For each work item. The 64 of a wavefront can have 8 MiB less 1 KiB together. */
enum { LT_HSA_LARGEST_STACK = ((8 << 20) - 1024) / 64 };

/* A hardware queue. It is never destroyed. */
struct lt_hsa_queue {
  _Alignas(64) struct lt_lock lock; /* for writing packets */
  hsa_queue native;

  /* Whose packet is the newest, and its signal. They only guide the choice of a queue. */
  _Atomic(const struct lt_hsa_stream *) last_stream;
  _Atomic uint64_t last_signal;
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
  struct lt_lock queues_lock; /* for adding one */

  /* The times are on lt_clock_now's clock. */
  struct {
    struct lt_lock lock;
    _Atomic uint64_t due;
    struct lt_hsa_stream *stream; /* for an empty packet, which shows that the GPU still works */
    uint64_t sent;
  } probe;

  /* Both kinds are reused and never freed, so these lists of all only grow, at their heads. */
  _Atomic(struct lt_hsa_stream *) streams;
  _Atomic(struct lt_hsa_marker *) markers;
  struct lt_lock spares_lock;
  struct lt_hsa_stream *spare_streams;
  struct lt_hsa_marker *spare_markers;
};

/* Constant once the platform has started, but for the flag. */
extern struct lt_hsa_system {
  atomic_bool hides_faults; /* the runtime has reported its one memory fault, or tells another */
  struct lt_hsa_gpu *gpus;
  unsigned count;
  uint64_t ticks_per_second;

  /* Host memory is opened to the GPUs that LIGHTER_DEVICES admits, and to no other. */
  hsa_agent admitted[LT_MAX_PLATFORM_DEVICES];
  unsigned admitted_count;
} lt_hsa_system;

/* Check this before calling the runtime for a GPU: the call might never return otherwise. */
static inline lt_status lt_hsa_failure(struct lt_hsa_gpu *gpu) {
  return atomic_load_explicit(&gpu->failure, memory_order_acquire);
}

/* Has faults and the process's exit recorded as failures from now on. */
lt_status lt_hsa_watch_for_failures(void);
void lt_hsa_queue_failed(hsa_result result, hsa_queue queue, void *gpu);

/* Records a fault unless there is one already, and gives the one that stands. */
LT_COLD lt_status lt_hsa_fail(struct lt_hsa_gpu *gpu, lt_status cause);

/* For a thread that is waiting: now and then, looks for a fault that no handler is told of. */
void lt_hsa_probe(struct lt_hsa_gpu *gpu);

lt_status lt_hsa_find_pools(struct lt_hsa_gpu *gpu);
lt_status lt_hsa_alloc(void *context, enum lt_memory_kind kind, size_t size, void **address);
void lt_hsa_free(void *context, enum lt_memory_kind kind, void *address);
lt_status lt_hsa_pin(void *context, void *begin, size_t size, void **alias);
void lt_hsa_unpin(void *context, void *begin);
size_t lt_hsa_pinned_extent(void *context, const void *address);
bool lt_hsa_reaches_peer(void *context, void *peer);

/* Host memory from which this GPU alone reads kernel arguments and small uploads. */
lt_status lt_hsa_alloc_ring(struct lt_hsa_gpu *gpu, size_t size, void **address);

/* Lets the GPU use the allocation of another that holds `address`. */
lt_status lt_hsa_open_to(struct lt_hsa_gpu *gpu, const void *address);

/* What lt_kernel_info.native points to. It belongs to its module. */
struct lt_hsa_kernel {
  const struct lt_amd_kernel *about;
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
