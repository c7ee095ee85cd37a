/* Declares the parts of the simulated driver. One lock guards them all, and a function expects its
 * caller to hold the lock unless it says otherwise. An ioctl's handler returns 0 or an errno
 * value. */
#pragma once
#include <linux/kfd_ioctl.h>
#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "control.h"
#include "doubles/gfx/gfx.h"

#define EXPORT __attribute__((visibility("default")))
#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

enum { MAX_GPUS = 16, FIRST_RENDER_MINOR = 128, PAGE = 4096, LDS_BYTES = 64 << 10 };
#define GROUP_APERTURE (UINT64_C(1) << 48)
#define PRIVATE_APERTURE (UINT64_C(2) << 48)

/* support.c. Only wait_until needs the lock. */

#define FOREVER UINT64_MAX
enum { MICROSECOND = 1000, MILLISECOND = 1000000, GPU_CLOCK_HZ = 25000000 };
extern pthread_mutex_t driver_lock;

/* Prints the message and aborts. This is for misuse that hardware leaves undefined, and for
 * anything that is not modelled. */
_Noreturn void stop(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* Appends to the file that the variable names, if it is set. */
void append_to(const char *variable, const char *text);
void note(const char *format, ...) __attribute__((format(printf, 1, 2)));
void *checked(void *allocation);
uint64_t now(void); /* In nanoseconds. */
uint64_t gpu_clock(void);
void wait_until(pthread_cond_t *condition, uint64_t deadline);

/* settings.c. Constant once read, except for `faulted`. */

struct gpu {
  int index;
  uint32_t id, target, compute_units;
  uint64_t memory;
  char processor[16];
  bool sramecc, no_xnack, apu, large_bar, small_bar, no_peer, svm, pcie;
  int render_error; /* The errno for opening its render node. */
  bool faulted;
};

extern struct machine {
  struct gpu gpus[MAX_GPUS];
  int gpu_count;
  int device_error;        /* The errno for opening /dev/kfd. */
  uint64_t delay, overlap; /* In nanoseconds. */
} machine;

void settings_read(void); /* Call without the lock. Only the first call does anything. */
struct gpu *gpu_with_id(uint32_t id);
static inline bool are_peers(const struct gpu *a, const struct gpu *b) {
  return a != b && !a->no_peer && !b->no_peer;
}

/* control.c */

void add_to_counter(kfd_double_counter counter, const struct gpu *gpu_or_null, int64_t change);
void control_arm(const char *ioctl_name, uint64_t nth, bool onwards, int error);
int control_admit(unsigned ioctl_number); /* Counts the call; returns the error to inject, or 0. */
bool control_is_holding(void);

/* ioctl.c. None needs the lock. */

enum { IOCTL_NUMBERS = 64 };
const char *ioctl_name(unsigned number); /* Null if it is not modelled. */
void driver_open(void);
int driver_ioctl(int file, unsigned long request, void *arguments);

/* memory.c */

extern bool xnack_enabled;
int memory_allocate(struct kfd_ioctl_alloc_memory_of_gpu_args *arguments);
int memory_free(struct kfd_ioctl_free_memory_of_gpu_args *arguments);
int memory_map(struct kfd_ioctl_map_memory_to_gpu_args *arguments);
int memory_unmap(struct kfd_ioctl_unmap_memory_from_gpu_args *arguments);
int memory_available(struct kfd_ioctl_get_available_memory_args *arguments);
/* After the process has mapped a buffer's offset in a render node at `address`. */
void memory_expose(uint64_t offset, void *address);
void *memory_of_handle(uint64_t handle);
bool memory_is_vram(uint64_t address);
/* Finds the range of the process's own pages around `address` that allow the access. */
bool memory_host_span(uint64_t address, enum gfx_access access, struct gfx_span *span);
bool memory_translate(const struct gpu *gpu, uint64_t address, enum gfx_access access,
                      struct gfx_span *span);
/* Returns the host address of those bytes, or raises a fault and returns null. */
void *memory_reach(struct gpu *gpu, uint64_t address, size_t size, enum gfx_access access);
/* Stops all of that GPU's queues for good, and tells the process. */
void memory_fault(struct gpu *gpu, uint64_t address, enum gfx_access access);
/* Releases the storage of freed buffers. No job may be running. */
void memory_collect(void);
void memory_forget(void);

/* svm.c */

int svm_attributes(struct kfd_ioctl_svm_args *arguments);
/* For an address that no buffer holds. */
bool svm_translate(const struct gpu *gpu, uint64_t address, enum gfx_access access,
                   struct gfx_span *span);
void svm_forget(void);

/* event.c */

int event_create(struct kfd_ioctl_create_event_args *arguments);
int event_destroy(struct kfd_ioctl_destroy_event_args *arguments);
int event_set(struct kfd_ioctl_set_event_args *arguments);
int event_reset(struct kfd_ioctl_reset_event_args *arguments);
int event_wait(struct kfd_ioctl_wait_events_args *arguments); /* Blocks, without the lock. */
/* Sets each event whose mailbox a GPU has written. */
void event_interrupt(void);
void event_report_fault(const struct kfd_hsa_memory_exception_data *fault);
void event_forget(void);
