/* Lets a test in the same process read the KFD simulator's counters, make its ioctls fail and hold
 * its work back. Any thread may call these functions, at any time. */
#pragma once
#include <dlfcn.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* X(name, word in the report). reset_counts sets the totals to zero and leaves the levels alone. */
#define KFD_DOUBLE_TOTALS(X)                                                              \
  X(OPENS, "opens")   /* Opens of /dev/kfd, failed ones too. Not per GPU. */              \
  X(PROBES, "probes") /* Uses of any simulated path. Not per GPU. */                      \
  X(QUEUES, "queues") /* AQL queues, ROCr's own among them. */                            \
  X(COPY_QUEUES, "copy_queues")                                                           \
  X(ALLOCATIONS, "allocations")               /* Allocations of VRAM. */                  \
  X(PINS, "pins")                             /* Pins of non-ROCr memory. Not per GPU. */ \
  X(DISPATCHES, "dispatches")                 /* Kernels from code objects. */            \
  X(RUNTIME_DISPATCHES, "runtime_dispatches") /* ROCr's own copy and fill kernels. */     \
  X(BARRIERS, "barriers")                                                                 \
  X(SCRATCH_REQUESTS, "scratch_requests")                                                 \
  X(COPIES, "copies") /* SDMA copies and fills. */                                        \
  X(COPIED_BYTES, "copied_bytes")                                                         \
  X(FAULTS, "faults") /* Memory faults, traps and refused packets. */
#define KFD_DOUBLE_LEVELS(X)                                                      \
  X(LIVE_QUEUES, "live_queues")                                                   \
  X(LIVE_DEVICE_BYTES, "live_device_bytes")                                       \
  X(LIVE_HOST_BYTES, "live_host_bytes")     /* Allocated by ROCr. Not per GPU. */ \
  X(LIVE_PINNED_BYTES, "live_pinned_bytes") /* Not per GPU. */                    \
  X(LIVE_EVENTS, "live_events")             /* Not per GPU. */

#define KFD_DOUBLE_COUNTER(name, word) KFD_DOUBLE_##name,
typedef enum {
  KFD_DOUBLE_TOTALS(KFD_DOUBLE_COUNTER) KFD_DOUBLE_LEVELS(KFD_DOUBLE_COUNTER) KFD_DOUBLE_COUNTERS
} kfd_double_counter;

enum { KFD_DOUBLE_ALL_DEVICES = -1, KFD_DOUBLE_UNTIL_RELEASED = -1 };

/* X(result, name, parameters), exported as kfd_double_<name>. An ioctl is named without its
 * AMDKFD_IOC_ prefix, or "*" for any; a name that the simulator lacks aborts. A device is a
 * position in KFD_DOUBLE_DEVICES. */
#define KFD_DOUBLE_CONTROLS(X)                                                                  \
  X(uint64_t, calls, (const char *ioctl_name))                                                  \
  X(uint64_t, count, (kfd_double_counter counter, int device))                                  \
  X(void, reset_counts, (void))                                                                 \
  /* The nth call from now (1 is the next) does nothing and sets errno. 0 disarms. */           \
  X(void, fail_call, (const char *ioctl_name, uint64_t nth, int error))                         \
  /* No packet starts during a hold. ROCr itself sometimes waits for a packet, as when it loads \
   * code. */                                                                                   \
  X(void, hold, (int milliseconds))                                                             \
  X(void, release, (void))

/* NOLINTNEXTLINE(bugprone-macro-parentheses): the arguments form a declarator. */
#define KFD_DOUBLE_MEMBER(result, name, parameters) result(*name) parameters;
typedef struct {
  KFD_DOUBLE_CONTROLS(KFD_DOUBLE_MEMBER)
} kfd_double;

/* Loads and starts nothing. Returns false if the simulator was not preloaded. */
static inline bool kfd_double_open(kfd_double *out) {
  void *symbol;
#define KFD_DOUBLE_BIND(result, name, parameters)    \
  symbol = dlsym(RTLD_DEFAULT, "kfd_double_" #name); \
  memcpy((void *)&out->name, (void *)&symbol, sizeof symbol);
  KFD_DOUBLE_CONTROLS(KFD_DOUBLE_BIND)
  return symbol != NULL;
}
