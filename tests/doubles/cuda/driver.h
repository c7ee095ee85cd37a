/* Declares the simulator's shared state, and ENTER, with which every driver call starts.
 *
 * One lock guards everything. A call holds it from ENTER until it returns, except while it sleeps
 * or carries out a stream's work. Functions in the simulator's headers expect it to be held. */
#pragma once
#include "api.h"
#include "control.h"
#include "support.h"

#define DECLARE_ENTRY_POINT(name, suffix, parameters) cu_result name##suffix parameters;
ALL_CUDA_FUNCTIONS(DECLARE_ENTRY_POINT)

#define CALL_ENUMERATOR(name, suffix, parameters) CALL_##name,
typedef enum { ALL_CUDA_FUNCTIONS(CALL_ENUMERATOR) CALL_ANY } call_id;

enum {
  MAX_DEVICES = 16,
  MAX_BLOCK_THREADS = 1024,
  MAX_BLOCK_DEPTH = 64,
  MAX_GRID_HEIGHT = 65535,
  DEFAULT_SHARED_BYTES = 48 << 10,
};

typedef struct {
  int sm;     /* 90 for sm_90 */
  int serial; /* its place in CUDA_DOUBLE_DEVICES, whichever others are visible */
  int multiprocessors;
  size_t memory;
  bool broken, no_context, prohibited, no_peer, pageable, mig;
} device_settings;

/* A device and its primary context, which is the only kind of context modelled. */
struct CUctx_st {
  int ordinal;
  device_settings is;
  unsigned retained, flags;
  cu_result fault;
  uint32_t peers; /* Bit n: kernels here may touch the memory of device n. */
  size_t memory_used, heap_used;
  size_t limits[3];
  bool heap_is_fixed;
  cu_stream default_stream;
  cu_stream joining_stream; /* Waits for all the others, for cuCtxRecordEvent. */
};

extern struct CUctx_st devices[MAX_DEVICES];
extern int device_count;
extern _Thread_local cu_context current_context;
extern _Thread_local bool in_host_function;

/* From CUDA_DOUBLE_STRESS, or 0. */
extern uint64_t stress_seed;
extern bool poisons_races;

/* Reads CUDA_DOUBLE_STRESS, CUDA_DOUBLE_DEVICES and CUDA_DOUBLE_FAIL. */
void settings_read(void);

int device_shared_limit(cu_context device);
int device_resident_threads(cu_context device);
bool devices_can_peer(cu_context a, cu_context b);
bool context_is_active(cu_context context);

/* Writes what kernels have printed to standard output. Returns its argument. */
cu_result show_output(cu_result result);

void driver_lock(void);
void driver_unlock(void);
/* Sleeps without the lock until driver_wake or, unless it is UINT64_MAX, the deadline. */
void driver_sleep(uint64_t deadline);
void driver_wake(void);

typedef enum {
  NEEDS_NOTHING,
  NEEDS_INIT,
  NEEDS_CONTEXT, /* A context is current, and has not faulted. */
} call_needs;

cu_result driver_enter(call_id call, call_needs needs);
void driver_leave(const cu_result *entered);

/* Starts a driver call. It takes the lock until the function returns, and returns the error at once
 * if the call is refused. */
#define ENTER(name, needs)                                         \
  __attribute__((cleanup(driver_leave))) const cu_result entered = \
      driver_enter(CALL_##name, needs);                            \
  if (entered)                                                     \
  return entered

#define TRY(call)             \
  do {                        \
    cu_result tried = (call); \
    if (tried)                \
      return tried;           \
  } while (0)

/* The first member of each stream, event, module and function. Handles are never freed, so that a
 * stale one is always recognised. */
typedef struct handle {
  const char *kind; /* Null once destroyed. */
  cu_context context;
  struct handle *older;
} handle;

void *handle_create(size_t size, const char *kind, cu_context context);
void handles_destroy(cu_context context);
/* Returns INVALID_HANDLE for null. Aborts for a stale handle, on which the real driver may
 * crash. */
cu_result handle_check(const void *object, const char *kind);

/* Counts the call, and returns the failure that a test asked for, if any. */
cu_result control_note_call(call_id call);
void control_note_copy(cu_context context);
void control_arm(const char *function, uint64_t nth, bool and_later, cu_result result);
void control_add(cuda_double_counter counter, cu_context context, int64_t change);
uint64_t control_count(cuda_double_counter counter, int device);
/* Returns the time at which the current hold (see control.h) ends, or 0 if there is none. */
uint64_t control_held_until(void);
