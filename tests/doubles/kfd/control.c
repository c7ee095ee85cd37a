/* Implements control.h (counters, injected failures and holds), and writes the report at exit. */
#include "queue.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { ANY_IOCTL = IOCTL_NUMBERS, WHOLE_PROCESS = MAX_GPUS };

static _Atomic uint64_t counts[MAX_GPUS + 1][KFD_DOUBLE_COUNTERS];
static struct {
  uint64_t calls, countdown;
  bool onwards;
  int error;
} ioctls[IOCTL_NUMBERS + 1];
static uint64_t held_until;

void add_to_counter(kfd_double_counter counter, const struct gpu *gpu_or_null, int64_t change) {
  counts[WHOLE_PROCESS][counter] += (uint64_t)change;
  if (gpu_or_null)
    counts[gpu_or_null->index][counter] += (uint64_t)change;
}

static unsigned ioctl_named(const char *name) {
  for (unsigned i = 0; i < IOCTL_NUMBERS; i++)
    if (ioctl_name(i) && strcmp(name, ioctl_name(i)) == 0)
      return i;
  if (strcmp(name, "*") != 0)
    stop("there is no ioctl named \"%s\"", name);
  return ANY_IOCTL;
}

void control_arm(const char *ioctl_name, uint64_t nth, bool onwards, int error) {
  unsigned i = ioctl_named(ioctl_name);
  ioctls[i].countdown = nth;
  ioctls[i].onwards = onwards;
  ioctls[i].error = error;
}

static int count_call(unsigned i) {
  ioctls[i].calls++;
  bool fails = ioctls[i].countdown == 1;
  if (ioctls[i].countdown && !(fails && ioctls[i].onwards))
    ioctls[i].countdown--;
  return fails ? ioctls[i].error : 0;
}

int control_admit(unsigned ioctl_number) {
  /* ROCr's threads wait at unpredictable times, so "*" does not count waits. */
  bool is_wait = ioctl_number == _IOC_NR(AMDKFD_IOC_WAIT_EVENTS);
  int own = count_call(ioctl_number), any = is_wait ? 0 : count_call(ANY_IOCTL);
  int error = own ? own : any;
  if (error)
    note("failure injected ioctl=%s error=%s", ioctl_name(ioctl_number), strerrorname_np(error));
  return error;
}

bool control_is_holding(void) { return now() < held_until; }

EXPORT uint64_t kfd_double_calls(const char *ioctl_name) {
  pthread_mutex_lock(&driver_lock);
  uint64_t calls = ioctls[ioctl_named(ioctl_name)].calls;
  pthread_mutex_unlock(&driver_lock);
  return calls;
}

EXPORT uint64_t kfd_double_count(kfd_double_counter counter, int device) {
  if (counter >= KFD_DOUBLE_COUNTERS || device < KFD_DOUBLE_ALL_DEVICES || device >= MAX_GPUS)
    stop("there is no counter %u for device %d", counter, device);
  return counts[device == KFD_DOUBLE_ALL_DEVICES ? WHOLE_PROCESS : device][counter];
}

EXPORT void kfd_double_reset_counts(void) {
  pthread_mutex_lock(&driver_lock);
  for (size_t row = 0; row < COUNT_OF(counts); row++)
    for (int counter = 0; counter < KFD_DOUBLE_LIVE_QUEUES; counter++)
      counts[row][counter] = 0;
  for (size_t i = 0; i < COUNT_OF(ioctls); i++)
    ioctls[i].calls = 0;
  pthread_mutex_unlock(&driver_lock);
}

EXPORT void kfd_double_fail_call(const char *ioctl_name, uint64_t nth, int error) {
  pthread_mutex_lock(&driver_lock);
  control_arm(ioctl_name, nth, false, error);
  pthread_mutex_unlock(&driver_lock);
}

EXPORT void kfd_double_hold(int milliseconds) {
  pthread_mutex_lock(&driver_lock);
  held_until = milliseconds < 0 ? FOREVER : now() + (uint64_t)milliseconds * MILLISECOND;
  queue_wake();
  pthread_mutex_unlock(&driver_lock);
}

EXPORT void kfd_double_release(void) { kfd_double_hold(0); }

static void print_counts(FILE *out, int row) {
#define WORD(name, word) word,
  static const char *const words[] = {KFD_DOUBLE_TOTALS(WORD) KFD_DOUBLE_LEVELS(WORD)};
  for (int counter = 0; counter < KFD_DOUBLE_COUNTERS; counter++)
    fprintf(out, " %s=%" PRIu64, words[counter], (uint64_t)counts[row][counter]);
}

/* Takes no lock, since another thread may hold it for ever at exit. */
__attribute__((destructor)) static void report(void) {
  if (!getenv("KFD_DOUBLE_REPORT"))
    return;
  char *text;
  size_t size;
  FILE *out = checked(open_memstream(&text, &size));
  fprintf(out, "version=1 program=%s", program_invocation_short_name);
  print_counts(out, WHOLE_PROCESS);
  for (int i = 0; i < machine.gpu_count; i++) {
    fprintf(out, "\ndevice=%d", i);
    print_counts(out, i);
  }
  fclose(out);
  append_to("KFD_DOUBLE_REPORT", text);
  free(text);
}
