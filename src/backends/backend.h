/* What a backend provides. Backends translate these calls for one vendor's driver and decide
 * nothing: pooling, staging, ordering and waiting are the core's.
 *
 * Any thread may make any call. `context`, `module`, `stream` and `event` are the backend's own
 * objects. Outputs are written on success only. An error names the driver's call and carries its
 * text; the core adds the device. LT_ERR_UNINITIALIZED means that the driver has shut down because
 * the process is exiting. */
#pragma once
#include <stdatomic.h>

#include "image/symbols.h"

/* What is known of a device before it is opened. */
struct lt_device_info {
  char name[128], uid[64];
  struct lt_target target;
  uint64_t memory;       /* bytes */
  uint64_t group_memory; /* the most that one group can have, static and dynamic together */
  uint64_t timer_hz;     /* of the steady counter that a GPU's kernels can read */
  uint32_t compute_units, threads_per_unit, warp_size;
  uint32_t max_group_size, max_items[3], max_groups[3];
  uint32_t vendor_id; /* PCI-SIG's */
  char vendor[32];
  uint32_t vector_bytes;       /* the width of a vector register, or 0 if each thread is scalar */
  bool reaches_host_memory;    /* kernels can use any host pointer */
  bool is_integrated;          /* its memory and the host's are the same chips */
  bool has_host_float_atomics; /* its floating-point atomics also work on the host's memory */
};

/* Facts that are slow to get or that change. The last two need an open device. */
enum lt_query {
  LT_QUERY_CLOCK_MHZ,
  LT_QUERY_MEMORY_CLOCK_MHZ,
  LT_QUERY_FREE_MEMORY,
  LT_QUERY_NATIVE_CONTEXT
};

enum lt_limit { LT_LIMIT_STACK, LT_LIMIT_HEAP };

enum lt_memory_kind { LT_MEMORY_PINNED, LT_MEMORY_DEVICE, LT_MEMORY_MANAGED, LT_MEMORY_KINDS };

/* What every allocation from a backend is aligned to. */
enum { LT_ALIGNMENT = 256 };

struct lt_parameter {
  uint32_t offset, size;
};

struct lt_kernel_info {
  void *native;
  /* An ordinary host function. A launch calls it once, whatever its shape, with each 8 bytes of the
   * arguments as one integer parameter. */
  bool is_plain_function;
  bool is_leaf; /* such a function, which is known to call no other */
  bool knows_parameters;
  uint32_t parameter_count;
  struct lt_parameter *parameters; /* from malloc; the core frees it */
  uint32_t max_group_size;
  uint32_t static_group_memory;
  uint32_t resident_items; /* that the device can run at once, given its registers; 0 if unknown */
  atomic_bool large_group_memory_granted; /* for drivers that have to be asked */
};

struct lt_launch {
  uint32_t groups[3], items[3];
  size_t group_memory;   /* dynamic, in bytes */
  const void *arguments; /* laid out like a C struct; unaligned, and read only during the call */
  size_t arguments_size;
};

/* For devices that work while the host goes on. Work on one stream runs in order. */
struct lt_stream_ops {
  /* What it costs to be woken from `event_sync`, which tells the core how long to poll first. */
  uint32_t wake_ns;

  lt_status (*create)(void *context, void **stream);
  void (*destroy)(void *context, void *stream);
  lt_status (*poll)(void *context, void *stream, bool *done);

  /* A null context at one end means host memory; the other end may belong to any open device of
   * this backend. Host memory lies within one pinned range, or within pageable memory. Unless the
   * device `reaches_host_memory`, pageable memory has been read or written when the call returns.
   * Only an upload of at most LT_PROMPT_UPLOAD bytes of it is sure not to wait for the stream. A
   * backend that has `upload` is never given pageable memory here. */
  lt_status (*copy)(void *context, void *stream, void *to, void *to_context, const void *from,
                    void *from_context, size_t size);

  /* How many bytes from `address` on lie in one range that the driver can copy without the host's
   * help, whoever pinned it; 0 for pageable memory. */
  size_t (*pinned_extent)(void *context, const void *address);

  /* `width` is 1, 2 or 4, and divides both the address and the size. May be null if there is
   * `upload`. */
  lt_status (*fill)(void *context, void *stream, void *to, const void *pattern, size_t width,
                    size_t size);

  lt_status (*event_create)(void *context, bool timed, void **event);
  void (*event_destroy)(void *context, void *event);
  lt_status (*event_record)(void *context, void *event, void *stream);
  lt_status (*event_poll)(void *context, void *event, bool *done);
  lt_status (*event_sync)(void *context, void *event); /* sleeps rather than spins */
  lt_status (*event_elapsed)(void *context, void *start, void *end, int64_t *nanoseconds);

  /* Later work on the stream waits for the event, which may be another device's. */
  lt_status (*wait_event)(void *context, void *stream, void *event);

  /* The rest are optional. */

  /* A fault's LT_ERR_BACKEND_FAILURE names no kernel, so the core has to. */
  bool hides_faulting_kernel;

  /* For a driver that cannot copy pageable memory. Never waits: it either reads the bytes during
   * the call, or clears *taken if it has no room. An idle stream has room for LT_SHORT_UPLOAD. */
  lt_status (*upload)(void *context, void *stream, void *to, const void *bytes, size_t size,
                      bool *taken);

  /* Whether `copy` works with that open device at the other end. Null means always. */
  bool (*reaches_peer)(void *context, void *peer);

  /* The driver's own object, if `stream` is not that. Work that others put there is the stream's
   * from then on. */
  lt_status (*native)(void *context, void *stream, void **native);
};

#define LT_PROMPT_UPLOAD LT_MIB
#define LT_SHORT_UPLOAD (16 * LT_KIB)

struct lt_backend {
  const char *name; /* as in LIGHTER_DEVICES */
  const char *title, *vendor;

  /* Loads the driver and counts devices, once, without opening any. */
  lt_status (*start)(unsigned *count, struct lt_name *version);
  lt_status (*describe)(unsigned index, struct lt_device_info *info); /* *info starts as zeros */
  lt_status (*query)(unsigned index, void *context, enum lt_query what, uint64_t *value);

  /* Once for each device that is used. The context lasts as long as the process. */
  lt_status (*open)(unsigned index, void **context);

  /* LT_ERR_OUT_OF_RESOURCES invites the core to free something and ask again. */
  lt_status (*alloc)(void *context, enum lt_memory_kind kind, size_t size, void **address);
  void (*free)(void *context, enum lt_memory_kind kind, void *address);

  /* The image fits the device, has been through lt_image_unpack, and outlives the module. */
  lt_status (*load)(void *context, const struct lt_image *image, void **module);
  void (*unload)(void *context, void *module);

  /* `symbols` are the image's. An absent name gives LT_ERR_NOT_FOUND. *kernel starts as zeros. */
  lt_status (*find_kernel)(void *context, void *module, const struct lt_symbols *symbols,
                           const char *name, struct lt_kernel_info *kernel);
  lt_status (*find_variable)(void *context, void *module, const struct lt_symbols *symbols,
                             const char *name, void **address, size_t *size);

  /* The core has checked the shape against the device's and the kernel's limits, and has cut the
   * arguments to the end of the last parameter if that is known. */
  lt_status (*launch)(void *context, void *stream, struct lt_kernel_info *kernel,
                      const struct lt_launch *launch);

  /* Null for a device that is the host's own processors: the host can address its memory, a launch
   * has finished when it returns, and the device survives a fork. */
  const struct lt_stream_ops *streams;

  /* Optional. Pinning is for all devices of the backend. It takes whole pages and leaves *alias
   * alone, unless `pins_under_alias`: then it takes any bytes, even on a page that is pinned
   * already, and devices have them at *alias. */
  lt_status (*pin)(void *context, void *begin, size_t size, void **alias);
  void (*unpin)(void *context, void *begin);
  bool pins_under_alias;
  lt_status (*set_limit)(void *context, enum lt_limit limit, size_t size);
  lt_status (*best_group_size)(void *context, const struct lt_kernel_info *kernel,
                               size_t group_memory_per_item, size_t *size);
};

/* What `best_group_size` gives if not even one item has room. */
static inline lt_status lt_no_group_fits(size_t group_memory_per_item) {
  return lt_fail(LT_ERR_INVALID_SIZE, "no group fits with %zu bytes of group memory for each item",
                 group_memory_per_item);
}
