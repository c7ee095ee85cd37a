/* Fibres are coroutines with their own stacks, which take turns on a thread. Nothing here locks,
 * allocates or fails, and only one thread may use a fibre at a time. */
#pragma once
#include "base/base.h"

#if !defined(__x86_64__) && !defined(LT_PORTABLE_FIBRES)
#define LT_PORTABLE_FIBRES
#endif
#ifdef LT_PORTABLE_FIBRES
#include <ucontext.h>
#endif

/* A fibre must not move once it has been created or adopted. All fields are private. */
struct lt_fibre {
#ifdef LT_PORTABLE_FIBRES
  ucontext_t context;
#else
  void *stack_pointer;
#endif
  void (*function)(struct lt_fibre *self);
  const void *stack;
  size_t stack_size;
  void *sanitizer;
  struct lt_fibre *resumer;
};

/* How many fibres can exist at once. Only ThreadSanitizer sets a limit. */
extern const size_t lt_max_fibres;

/* Creates a fibre that calls `function` when it is first switched to. The function never returns.
 * The stack is the caller's to free, and both of its ends are aligned to 16 bytes. */
void lt_fibre_create(struct lt_fibre *fibre, void *stack, size_t size,
                     void (*function)(struct lt_fibre *self));

/* Destroys a fibre that was created and is not running. Its stack can then be used for anything. */
void lt_fibre_destroy(struct lt_fibre *fibre);

/* Makes `fibre` represent the calling thread's own stack, so that other fibres can switch back to
 * it. It needs no lt_fibre_destroy. */
void lt_fibre_adopt(struct lt_fibre *fibre);

/* Suspends `from`, which is running, until some thread switches back to it. The floating-point
 * environment may stay with the thread. */
void lt_fibre_switch(struct lt_fibre *from, struct lt_fibre *to);
