/* Implements the utilities that all of the simulator uses: fatal errors, the log and time. */
#include "driver.h"

#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum { SECOND = 1000 * MILLISECOND };

pthread_mutex_t driver_lock = PTHREAD_MUTEX_INITIALIZER;

void stop(const char *format, ...) {
  char text[512];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(text, sizeof text, format, arguments);
  va_end(arguments);
  dprintf(STDERR_FILENO, "KFD simulator: %s\n", text);
  abort();
}

void append_to(const char *variable, const char *text) {
  const char *path = getenv(variable);
  if (!path || !*path)
    return;
  int file = open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0666);
  if (file < 0 || dprintf(file, "%s\n", text) < 0)
    stop("%s: cannot write to %s", variable, path);
  close(file);
}

void note(const char *format, ...) {
  char line[512];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(line, sizeof line, format, arguments);
  va_end(arguments);
  append_to("KFD_DOUBLE_LOG", line);
}

void *checked(void *allocation) {
  if (!allocation)
    stop("out of memory");
  return allocation;
}

uint64_t now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (uint64_t)time.tv_sec * SECOND + (uint64_t)time.tv_nsec;
}

/* The GPU's clock has another rate and origin than the host's, so that unconverted ticks show. */
uint64_t gpu_clock(void) { return now() / (SECOND / GPU_CLOCK_HZ) + (UINT64_C(1) << 40); }

void wait_until(pthread_cond_t *condition, uint64_t deadline) {
  struct timespec time = {(time_t)(deadline / SECOND), (long)(deadline % SECOND)};
  if (deadline == FOREVER)
    pthread_cond_wait(condition, &driver_lock);
  else
    pthread_cond_clockwait(condition, &driver_lock, CLOCK_MONOTONIC, &time);
}
