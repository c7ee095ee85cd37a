/* Implements support.h: fatal errors, the log and allocation. */
#include "support.h"

#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

static char log_path[PATH_MAX];

void die(const char *format, ...) {
  char message[1024];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(message, sizeof message, format, arguments);
  va_end(arguments);
  fprintf(stderr, "CUDA simulator: %s\n", message);
  abort();
}

void log_configure(void) {
  const char *path = getenv("CUDA_DOUBLE_LOG");
  snprintf(log_path, sizeof log_path, "%s", path ? path : "");
}

/* The file is opened for each line, so that a leak test finds no descriptor. A single appending
 * write keeps the lines of several processes whole. */
void log_event(const char *format, ...) {
  if (!log_path[0])
    return;
  char line[1024];
  va_list arguments;
  va_start(arguments, format);
  size_t length = (size_t)vsnprintf(line, sizeof line, format, arguments);
  va_end(arguments);
  if (length >= sizeof line)
    length = sizeof line - 1;
  line[length++] = '\n';
  int file = open(log_path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
  if (file < 0 || write(file, line, length) != (ssize_t)length)
    die("cannot append to CUDA_DOUBLE_LOG=%s", log_path);
  close(file);
}

void *must_allocate(size_t size) {
  void *memory = calloc(1, size ? size : 1);
  if (!memory)
    die("the host has no room for %zu bytes", size);
  return memory;
}

void *must_resize(void *memory, size_t size) {
  void *resized = realloc(memory, size ? size : 1);
  if (!resized)
    die("the host has no room for %zu bytes", size);
  return resized;
}

uint64_t nanoseconds_now(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}
