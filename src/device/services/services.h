/* Declares the services for which the host supplies memory: the heap, printing and aborting. Any
 * thread may call any of these functions. None takes a lock or waits for another thread, except
 * lt_abort, and printing when the buffer is full. Strings and buffers are only read during the
 * call. */
#pragma once
#include <stdarg.h>

#include "device/gpu.h"
#include "device/protocol.h"

extern struct lt_gpu_services __lighter_services;

/* Reads a member of __lighter_services, and marks the image as needing that service. */
#define LT_SERVICE(member) \
  ((void)*(const volatile char *)LT_GPU_NEEDS(member), __lighter_services.member)

/* heap.c. Allocates memory that all threads can reach, aligned to at least 16 bytes, or returns
 * null. Any thread may free it, and must pass the same size. */
void *lt_heap_alloc(size_t size);
void lt_heap_free(void *address, size_t size);

bool lt_heap_contains(const void *address);

/* As lt_heap_alloc, but aborts the kernel with a message instead of returning null. */
void *lt_heap_alloc_or_abort(size_t size);

/* These keep the size in a header, as malloc does. `alignment` is a power of two. lt_allocate
 * returns null if there is no room, and lt_free accepts null. */
void *lt_allocate(size_t size, size_t alignment);
void lt_free(void *address);

struct lt_block_header {
  size_t size;     /* as requested */
  uint32_t offset; /* from the block's start to the caller's address */
  uint8_t alignment_log;
  uint8_t allocator; /* the OpenMP allocator's handle, if it came from one */
};

LT_INLINE struct lt_block_header *lt_allocated_header(void *address) {
  return (struct lt_block_header *)address - 1;
}

/* output.c */

/* Encodes a format and its values as a piece (see protocol.h). Returns the piece's size; it has
 * been written completely only if that is at most `room`. `list` is not consumed. */
size_t lt_encode_piece(char *to, size_t room, const char *format, va_list list);

/* Each call adds one record to the output buffer, so other threads' output never splits it. They
 * return false, and print nothing, if the buffer is missing, or is full and the host is not
 * emptying it. */
bool lt_print_pieces(const char *pieces, size_t size);
bool lt_vprint(const char *format, va_list values);
bool lt_print(const char *format, ...);

/* Fills in the abort record and traps, which ends the kernel and then the program. If several
 * threads abort, the first one's message is kept and the others wait until it is written. */
_Noreturn __attribute__((cold)) void lt_abort(enum lt_gpu_abort_state state, int exit_status,
                                              const char *format, ...);
#define lt_fail(...) lt_abort(LT_GPU_FAILED, 1, __VA_ARGS__)
