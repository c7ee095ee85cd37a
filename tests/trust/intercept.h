/* Intercepts the calls that Lighter's libraries make to libc's allocators and to the vendors'
 * drivers. It counts the resources that Lighter holds, and can fail its Nth call. Calls by a
 * driver, a sanitizer or the test itself are not affected. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Call this after Lighter's libraries are loaded, and before they start a driver or a thread. */
void intercept_start(void);

enum fault_kind {
  FAULT_HOST,        /* memory, mappings, threads, files and exit handlers */
  FAULT_DRIVER,      /* with the driver's least specific error */
  FAULT_DRIVER_FULL, /* with its error for a lack of memory */
};

struct fault {
  enum fault_kind kind;
  bool persists; /* every later call fails too */
  uint64_t nth;  /* 1 is the next call, and 0 none */
};

void intercept_arm(struct fault fault);

/* Returns the name of the first call that was made to fail since intercept_arm, or null. */
const char *intercept_failed_call(void);

/* Returns the number of calls that Lighter has made to the wrapped libc functions that can fail. */
uint64_t intercept_host_calls(void);

/* X(name, description). Errors are counted separately, since a limited number are never freed. */
#define RESOURCES(X)             \
  X(HEAP, "bytes of heap")       \
  X(MAPPED, "bytes of mappings") \
  X(THREADS, "threads")          \
  X(FILES, "descriptors")        \
  X(IMAGES, "loaded libraries")  \
  X(DRIVER, "driver objects")    \
  X(ERRORS, "bytes of errors")

#define RESOURCE_ENUMERATOR(name, words) HELD_##name,
enum resource { RESOURCES(RESOURCE_ENUMERATOR) RESOURCE_KINDS };
extern const char *const resource_names[RESOURCE_KINDS];

struct resource_counts {
  int64_t of[RESOURCE_KINDS];
};

/* Returns what Lighter holds now. A queue's thread ends soon after its queue, so this first waits
 * until at most `queue_threads` such threads remain. */
struct resource_counts intercept_count_resources(size_t queue_threads);
