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

/* The name of the first call that has failed since it was armed, or null. */
const char *intercept_failed_call(void);

/* How often Lighter has asked the host for anything. */
uint64_t intercept_host_calls(void);

/* X(name, words for it). Errors are counted apart, since a limited number are never freed. */
#define HOLDINGS(X)                  \
  X(HEAP, "bytes of heap")           \
  X(MAPPED, "bytes of mappings")     \
  X(THREADS, "threads")              \
  X(FILES, "descriptors")            \
  X(IMAGES, "loaded libraries")      \
  X(DRIVER, "objects of a driver's") \
  X(ERRORS, "bytes of errors")

#define HOLDING_ENUMERATOR(name, words) HELD_##name,
enum holding { HOLDINGS(HOLDING_ENUMERATOR) HOLDING_KINDS };
extern const char *const holding_words[HOLDING_KINDS];

struct holdings {
  int64_t of[HOLDING_KINDS];
};

/* First waits until at most `queue_threads` queues have a thread: one ends soon after its queue. */
struct holdings intercept_holdings(size_t queue_threads);
