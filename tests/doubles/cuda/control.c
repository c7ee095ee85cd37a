/* Implements control.h: it counts calls, injects failures and holds work back. */
#include "driver.h"

#define DECLARE_CONTROL(result, name, parameters) result cuda_double_##name parameters;
CUDA_DOUBLE_CONTROLS(DECLARE_CONTROL)

#define CALL_NAME(name, suffix, parameters) #name,
static const char *const call_names[] = {ALL_CUDA_FUNCTIONS(CALL_NAME) "*"};

typedef struct {
  uint64_t calls_left;
  bool and_later;
  cu_result result;
} planned_failure;

enum { TOTAL = MAX_DEVICES };

static uint64_t calls[CALL_ANY + 1];
static planned_failure failures[CALL_ANY + 1];
static uint64_t counters[CUDA_DOUBLE_COUNTERS][TOTAL + 1];
static unsigned epoch = 1;
static uint64_t held_until;

static call_id find_call(const char *function) {
  for (call_id call = 0; call <= CALL_ANY; call++)
    if (strcmp(call_names[call], function) == 0)
      return call;
  die("there is no function called \"%s\"", function);
}

static cu_result count_down(planned_failure *failure) {
  if (failure->calls_left != 1) {
    failure->calls_left -= failure->calls_left != 0;
    return LT_CUDA_SUCCESS;
  }
  failure->calls_left = failure->and_later;
  return failure->result;
}

cu_result control_note_call(call_id call) {
  calls[call]++;
  cu_result result = count_down(&failures[call]);
  /* "*" does not count the calls that describe an error, so they cannot shift an injected
   * failure. */
  if (call != CALL_cuGetErrorName && call != CALL_cuGetErrorString) {
    calls[CALL_ANY]++;
    cu_result any = count_down(&failures[CALL_ANY]);
    result = result ? result : any;
  }
  if (result)
    log_event("failure injected function=%s result=%u", call_names[call], result);
  return result;
}

void control_note_copy(cu_context context) {
  static _Thread_local unsigned counted_in[TOTAL + 1];
  const int slots[] = {context->is.serial, TOTAL};
  for (size_t i = 0; i < COUNT_OF(slots); i++) {
    counters[CUDA_DOUBLE_COPY_THREADS][slots[i]] += counted_in[slots[i]] != epoch;
    counted_in[slots[i]] = epoch;
  }
}

void control_arm(const char *function, uint64_t nth, bool and_later, cu_result result) {
  failures[find_call(function)] = (planned_failure){nth, and_later, result};
}

void control_add(cuda_double_counter counter, cu_context context, int64_t change) {
  counters[counter][context->is.serial] += (uint64_t)change;
  counters[counter][TOTAL] += (uint64_t)change;
}

uint64_t control_count(cuda_double_counter counter, int device) {
  if (counter >= CUDA_DOUBLE_COUNTERS || device < CUDA_DOUBLE_ALL_DEVICES || device >= MAX_DEVICES)
    die("there is no counter %d for device %d", (int)counter, device);
  return counters[counter][device == CUDA_DOUBLE_ALL_DEVICES ? TOTAL : device];
}

uint64_t control_held_until(void) {
  if (held_until && nanoseconds_now() >= held_until)
    held_until = 0;
  return held_until;
}

uint64_t cuda_double_calls(const char *function) {
  driver_lock();
  uint64_t count = calls[find_call(function)];
  driver_unlock();
  return count;
}

uint64_t cuda_double_count(cuda_double_counter counter, int device) {
  driver_lock();
  uint64_t count = control_count(counter, device);
  driver_unlock();
  return count;
}

void cuda_double_reset_counts(void) {
  driver_lock();
  memset(calls, 0, sizeof calls);
  memset(counters, 0, CUDA_DOUBLE_LIVE_DEVICE_BYTES * sizeof *counters);
  epoch++;
  driver_unlock();
}

void cuda_double_fail_call(const char *function, uint64_t nth, unsigned result) {
  driver_lock();
  control_arm(function, nth, false, result);
  driver_unlock();
}

void cuda_double_hold(int milliseconds) {
  driver_lock();
  held_until = milliseconds < 0 ? UINT64_MAX : nanoseconds_now() + (uint64_t)milliseconds * 1000000;
  driver_wake();
  driver_unlock();
}

void cuda_double_release(void) { cuda_double_hold(0); }
