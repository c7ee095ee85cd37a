/* The heap, printing and failing, for which the host supplies memory. Any thread may call, and
 * none of these waits for another. */
#pragma once
#include <stdarg.h>

#include "device/gpu.h"
#include "device/protocol.h"

extern struct lt_gpu_services __lighter_services;

/* Reads a member of the services, and marks the image as needing it. */
#define LT_SERVICE(member) \
  ((void)*(const volatile char *)LT_GPU_NEEDS(member), __lighter_services.member)

/* heap.c. Memory that all threads can reach, aligned to at least 16; null if there is none. */
void *lt_heap_take(size_t size);
void lt_heap_give(void *address, size_t size);

/* The same, but ends the kernel rather than give null. */
void *lt_heap_demand(size_t size);

/* These remember the size. `alignment` is a power of two. Null can be freed. */
void *lt_allocate(size_t size, size_t alignment);
size_t lt_allocated_size(const void *address);
void lt_free(void *address);

/* output.c */

/* Gives the size of the piece, and writes it if that is at most `room`. */
size_t lt_encode(char *to, size_t room, const char *format, va_list list);

/* These print a line, or whatever else, whole. They give false if it was lost. */
bool lt_print_pieces(const char *pieces, size_t size);
bool lt_print_list(const char *format, va_list values);
bool lt_print(const char *format, ...);

/* Ends the kernel, and so the program, with a message. */
_Noreturn __attribute__((cold)) void lt_end(enum lt_gpu_abort_state state, int exit_status,
                                            const char *format, ...);
#define lt_fail(...) lt_end(LT_GPU_FAILED, 1, __VA_ARGS__)
