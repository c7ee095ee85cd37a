/* The interface between the core and a backend. A backend translates these operations for one
 * vendor's driver and decides nothing: pooling, staging, ordering and waiting are the core's.
 * CONTRIBUTING.md lists everything else that a new backend needs.
 *
 * Order of calls
 *   1. `start`, at most once. If it fails, nothing else is ever called. A child process may
 *      call it first, only to count the devices.
 *   2. `describe`, at once and on the same thread, for each device that LIGHTER_DEVICES admits, in
 *      the order of their indices. A device for which it fails is never used.
 *   3. `query` for a clock, at any later time. `lighter info` goes no further than this.
 *   4. `open`, at most once for each device, when the device is first used. If it fails, no
 *      operation that takes a context is ever called for that device.
 *   5. All other operations, with the context from `open`. Any thread may call, and several at
 *      once, even on one stream.
 *   No operation closes a device or stops the driver. In the child of a fork, the core uses no
 *   context of a driver that had been started, unless its vendor `is_host`.
 *
 * Ownership
 *   `context`, `module`, `stream` and `event` are the backend's own objects, which the core never
 *   reads. The core releases all but the context, once each, with the matching operation. Other
 *   pointers are valid only during the call, unless an operation says otherwise.
 *
 * Failure
 *   - An operation that fails has released whatever it acquired, and the core ignores its outputs.
 *     Objects that existed before are still valid, and are still released in the usual way. The
 *     exceptions are `start`, `find_kernel` and the operations that put work on a stream.
 *   - The error names the driver's call and carries the driver's text. The core adds the device.
 *     Where `start` or `describe` knows what the user should do, it adds lt_error_with_remedy.
 *   - After LT_ERR_OUT_OF_RESOURCES from `alloc`, `load`, `find_kernel`, `find_variable` or
 *     `launch`, the core may free idle memory and repeat the call.
 *   - LT_ERR_UNINITIALIZED means that the driver has shut down because the process is exiting.
 *   - Operations that return nothing are also called after a fault and during exit, and must be
 *     harmless then. */
#pragma once
#include <stdatomic.h>

#include "image/symbols.h"

/* What is known of a device before it is opened. A "group" is CUDA's block, an "item" is its
 * thread, and "group memory" is its shared memory. */
struct lt_device_info {
  char name[128], uid[64];
  struct lt_target target; /* decides which images the device is given */
  uint64_t memory;         /* bytes */
  uint64_t group_memory;   /* the most that one group can have, static and dynamic together */
  uint64_t timer_hz;       /* of the steady counter that a GPU's kernels can read */
  uint32_t compute_units, threads_per_unit, warp_size; /* none may be 0 */
  uint32_t max_group_size, max_items[3], max_groups[3];
  uint32_t vendor_id; /* PCI-SIG's */
  char vendor[32];
  uint32_t vector_bytes;       /* the width of a vector register, or 0 if each thread is scalar */
  bool has_half_precision;     /* it has arithmetic on 16-bit floating-point numbers */
  bool has_fma;                /* it has fused multiply-add */
  bool reaches_host_memory;    /* kernels can use any host pointer */
  bool is_integrated;          /* its memory and the host's are the same chips */
  bool has_host_float_atomics; /* its floating-point atomics also work on the host's memory */
};

/* Facts that are slow to get or that change. The last two need an open device. */
enum lt_query {
  LT_QUERY_CLOCK_MHZ,
  LT_QUERY_MEMORY_CLOCK_MHZ,
  LT_QUERY_FREE_MEMORY,   /* bytes */
  LT_QUERY_NATIVE_CONTEXT /* the driver's own handle, for applications */
};

/* The size of each work item's stack, and of the heap for malloc in kernels. */
enum lt_limit { LT_LIMIT_STACK, LT_LIMIT_HEAP };

/* The host and the device can both address pinned and managed memory, with the same pointer.
 * Unified memory is managed memory that the device will use most, so it should lie on the device.
 */
enum lt_memory_kind {
  LT_MEMORY_PINNED,
  LT_MEMORY_DEVICE,
  LT_MEMORY_MANAGED,
  LT_MEMORY_UNIFIED,
  LT_MEMORY_KINDS
};

/* Every allocation from a backend is aligned to this many bytes. */
enum { LT_ALIGNMENT = 256 };

/* Where one of a kernel's parameters lies in lt_launch.arguments. */
struct lt_parameter {
  uint32_t offset, size;
};

/* What `find_kernel` reports. Only `native` and `max_group_size` must be set. */
struct lt_kernel_info {
  void *native; /* the backend's handle, valid until the module is unloaded */
  /* It is an ordinary host function. A launch calls it once, whatever the launch's shape, with each
   * 8 bytes of the arguments as one integer parameter. */
  bool is_plain_function;
  bool is_leaf;          /* it is a plain function that is known to call no other */
  bool knows_parameters; /* the next two are set */
  uint32_t parameter_count;
  struct lt_parameter *parameters; /* in order of offset; from malloc, and the core frees it */
  uint32_t max_group_size;
  uint32_t static_group_memory;
  uint32_t resident_items; /* that the device can run at once, given its registers; 0 if unknown */
  atomic_bool large_group_memory_granted; /* for `launch`, if the driver needs an opt-in */
};

struct lt_launch {
  uint32_t groups[3], items[3]; /* the grid, and each group */
  size_t group_memory;          /* dynamic, in bytes */
  const void *arguments; /* laid out like a C struct; unaligned, and read only during the call */
  size_t arguments_size;
};

/* The operations of a device that works while the host goes on. Work on one stream runs in order.
 *
 * `copy`, `fill`, `upload`, `event_record`, `wait_event` and lt_backend's `launch` put work on a
 * stream and return without waiting for it. If one of the first five fails, its work may have been
 * queued all the same, so the core still waits for the stream. A failed `launch` queues no kernel.
 * Work that fails later is reported by `poll` and `event_poll`, from then on: the core repeats a
 * poll that fails, and concludes from a second failure that the work will never finish. */
struct lt_stream_ops {
  /* Required. */

  /* What it costs to be woken from `event_sync`, which tells the core how long to poll first. */
  uint32_t wake_ns;

  lt_status (*create)(void *context, void **stream);
  void (*destroy)(void *context, void *stream); /* its work has finished or failed */

  /* Sets *done to whether all of the stream's work has finished. Does not wait for that. */
  lt_status (*poll)(void *context, void *stream, bool *done);

  /* One end belongs to `context`. A null context at the other end means host memory; otherwise that
   * end belongs to any open device of this backend. Host memory lies wholly within one pinned range
   * or wholly within pageable memory. Device and pinned memory stay valid until the copy is over.
   *
   * Unless the device `reaches_host_memory`, pageable memory must have been read or written when
   * the call returns. That may wait for the stream, except in an upload of at most LT_PROMPT_UPLOAD
   * bytes. A backend that has `upload` is never given pageable memory here. */
  lt_status (*copy)(void *context, void *stream, void *to, void *to_context, const void *from,
                    void *from_context, size_t size);

  /* Returns how many bytes from `address` on lie in one range that the driver can copy without the
   * host's help, whoever pinned it. Returns 0 for pageable memory. */
  size_t (*pinned_extent)(void *context, const void *address);

  /* An event may be recorded many times, on any stream of its device, and destroyed while it is
   * pending. It is recorded before anything polls or waits for it. */
  lt_status (*event_create)(void *context, bool timed, void **event);
  void (*event_destroy)(void *context, void *event);
  lt_status (*event_record)(void *context, void *event, void *stream);
  lt_status (*event_poll)(void *context, void *event, bool *done);

  /* Sleeps, rather than spins, until the event is complete. If this fails, the core polls. */
  lt_status (*event_sync)(void *context, void *event);

  /* Both events are timed, complete, and this device's. */
  lt_status (*event_elapsed)(void *context, void *start, void *end, int64_t *nanoseconds);

  /* Makes later work on the stream wait for the event, which is of any device of this backend. */
  lt_status (*wait_event)(void *context, void *stream, void *event);

  /* Returns a new event that is complete once all the work that is now on the device has finished,
   * including other libraries'. If the driver cannot make one, this waits for that work instead and
   * returns null. The work of the backend's own streams may be left out. */
  void *(*record_all_work)(void *context);

  /* Optional. */

  /* Waits for one of the driver's streams that the application names. Null is the default stream.
   * Without this, the core waits for all work on the device. */
  lt_status (*sync_native)(void *context, void *native);

  /* Repeats a pattern of 1, 2 or 4 bytes, whose `width` divides both the address and the size.
   * Without this, the core fills by copying. */
  lt_status (*fill)(void *context, void *stream, void *to, const void *pattern, size_t width,
                    size_t size);

  /* Set this if the LT_ERR_BACKEND_FAILURE after a fault names no kernel. The core then adds the
   * names of the recent launches. */
  bool hides_faulting_kernel;

  /* Provide this if, and only if, the driver cannot copy pageable memory. It either reads the bytes
   * during the call and sets *taken, or clears *taken because it has no room for them, and never
   * waits for room. An idle stream must have room for LT_SHORT_UPLOAD bytes. */
  lt_status (*upload)(void *context, void *stream, void *to, const void *bytes, size_t size,
                      bool *taken);

  /* Returns whether `copy` works with the open device `peer` at the other end. If not, the core
   * copies through the host. Without this, `copy` must work between any two devices. */
  bool (*reaches_peer)(void *context, void *peer);

  /* Returns the driver's own object for a stream, on which applications may put work. That work
   * counts as the stream's from then on. Without this, `stream` itself is that object. */
  lt_status (*native)(void *context, void *stream, void **native);
};

#define LT_PROMPT_UPLOAD LT_MIB
#define LT_SHORT_UPLOAD (16 * LT_KIB)

struct lt_backend {
  /* Required. */

  const char *name;           /* as in LIGHTER_DEVICES: at most 16 letters and digits */
  const char *title, *vendor; /* the platform's name and vendor in the Offload API */

  /* Loads the driver with lt_library_open, and counts its devices without opening any. The core
   * uses the first LT_MAX_PLATFORM_DEVICES. The driver stays loaded even after a failure. */
  lt_status (*start)(unsigned *count, struct lt_name *version);

  /* *info starts as zeros. */
  lt_status (*describe)(unsigned index, struct lt_device_info *info);

  /* `context` is null for a clock, even if the device is open. An unknown clock may be 0. */
  lt_status (*query)(unsigned index, void *context, enum lt_query what, uint64_t *value);

  /* The context lasts as long as the process. With `streams`, it is not null and is this device's
   * alone, because `copy` tells its two ends apart by their contexts. */
  lt_status (*open)(unsigned index, void **context);

  /* All kinds are required. `free` is called when no work uses the memory any more. Both may
   * block. */
  lt_status (*alloc)(void *context, enum lt_memory_kind kind, size_t size, void **address);
  void (*free)(void *context, enum lt_memory_kind kind, void *address);

  /* The image fits the device, is not bitcode, has been through lt_image_unpack, and outlives the
   * module. `unload` is called when the module's kernels have finished. Both may block. */
  lt_status (*load)(void *context, const struct lt_image *image, void **module);
  void (*unload)(void *context, void *module);

  /* `symbols` are the image's, and are empty unless it is ELF. Both return LT_ERR_NOT_FOUND if the
   * module has no symbol of that name and kind, and may be called more than once for a name.
   * *kernel starts as zeros, and the core frees its `parameters` even after a failure. */
  lt_status (*find_kernel)(void *context, void *module, const struct lt_symbols *symbols,
                           const char *name, struct lt_kernel_info *kernel);
  lt_status (*find_variable)(void *context, void *module, const struct lt_symbols *symbols,
                             const char *name, void **address, size_t *size);

  /* Only for the host's processors: what the loader has added to the image's addresses. */
  uintptr_t (*load_address)(void *module);

  /* Puts the kernel on the stream. Without `streams`, `stream` is null and the kernel has finished
   * when this returns. Unless the kernel `is_plain_function`, the core has checked the shape
   * against the device's and the kernel's limits, and has cut the arguments to the end of the last
   * parameter if that is known. */
  lt_status (*launch)(void *context, void *stream, struct lt_kernel_info *kernel,
                      const struct lt_launch *launch);

  /* Null if, and only if, the vendor `is_host` (see core/vendors.h). The core then copies with
   * memcpy, and makes work asynchronous with threads of its own. */
  const struct lt_stream_ops *streams;

  /* Optional. */

  /* Whether anything in the process has started the driver. It may be called at any time, and loads
   * nothing. Required if the vendor has `visible_devices`. */
  bool (*has_started)(void);

  /* Pins host memory for all devices of the backend. Provide both or neither, and only with
   * `streams`. Without them, registered memory stays pageable. `pin` is given whole pages that are
   * not yet pinned, and leaves *alias alone. If `pins_under_alias`, it is instead given any bytes,
   * even on a page that is pinned already, and sets *alias to the address that devices must use.
   * `unpin` is given the same context and `begin`. */
  lt_status (*pin)(void *context, void *begin, size_t size, void **alias);
  void (*unpin)(void *context, void *begin);
  bool pins_under_alias;

  /* For a driver in which each thread has a current device: makes it this one, unless the
   * application has chosen the thread's device itself. */
  void (*make_current)(void *context);

  /* Without this, setting a limit succeeds and does nothing. */
  lt_status (*set_limit)(void *context, enum lt_limit limit, size_t size);

  /* Chooses the group size that keeps the device busiest, for olCalculateOptimalOccupancy. Without
   * this, that function fails with LT_ERR_UNSUPPORTED. */
  lt_status (*best_group_size)(void *context, const struct lt_kernel_info *kernel,
                               size_t group_memory_per_item, size_t *size);

  /* How the file names of the driver's libraries start, and then null. The first library is never
   * unloaded. Their exit handlers are postponed until the program's have run (core/device/exit.h).
   */
  const char *const *libraries;

  /* Called at exit, just before those handlers. It is for a driver that cannot itself refuse later
   * calls, which must fail with LT_ERR_UNINITIALIZED. */
  void (*stop)(void);
};

/* The error for `best_group_size` if not even one item's group memory fits. */
static inline lt_status lt_no_group_fits(size_t group_memory_per_item) {
  return lt_fail(LT_ERR_INVALID_SIZE, "no group fits with %zu bytes of group memory for each item",
                 group_memory_per_item);
}
