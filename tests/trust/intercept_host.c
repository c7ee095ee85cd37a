/* Wraps each libc function through which Lighter can run out of a resource. */
#include "trust/intercept_internal.h"

#include <errno.h>
#include <pthread.h>
#include <search.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/error.h"

struct block {
  uintptr_t key; /* the address inverted, or LeakSanitizer would find every block in use */
  size_t size;
  enum resource kind;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *blocks;
static const void *error_allocator;

static int by_address(const void *left, const void *right) {
  uintptr_t a = ((const struct block *)left)->key;
  uintptr_t b = ((const struct block *)right)->key;
  return (a > b) - (a < b);
}

static void *remember(void *address, size_t size, enum resource kind) {
  if (!address)
    return NULL;
  struct block *block = malloc(sizeof *block);
  if (!block)
    abort();
  *block = (struct block){~(uintptr_t)address, size, kind};
  pthread_mutex_lock(&lock);
  if (*(struct block **)tsearch(block, &blocks, by_address) != block)
    abort();
  pthread_mutex_unlock(&lock);
  count_resource(kind, (int64_t)size);
  return address;
}

/* Returns the block's size, or 0 if Lighter did not allocate it. */
static size_t forget(void *address) {
  struct block copy = {.key = ~(uintptr_t)address};
  pthread_mutex_lock(&lock);
  struct block **found = (struct block **)tfind(&copy, &blocks, by_address);
  struct block *block = found ? *found : NULL;
  tdelete(&copy, &blocks, by_address);
  pthread_mutex_unlock(&lock);
  if (block) {
    copy = *block;
    count_resource(copy.kind, -(int64_t)copy.size);
  }
  free(block);
  return copy.size;
}

static bool fails(const char *call) {
  if (!host_call_fails(call))
    return false;
  errno = ENOMEM;
  return true;
}

static void *wrapper_malloc(size_t size) {
  const void *caller = __builtin_return_address(0);
  if (!error_allocator)
    error_allocator = caller;
  enum resource kind = caller == error_allocator ? HELD_ERRORS : HELD_HEAP;
  return fails("malloc") ? NULL : remember(malloc(size), size, kind);
}

void find_error_allocator(void) {
  lt_fail(LT_ERR_UNKNOWN, "the first allocation that is seen is this error's");
  if (!error_allocator)
    abort();
}

static void *wrapper_calloc(size_t count, size_t size) {
  return fails("calloc") ? NULL : remember(calloc(count, size), count * size, HELD_HEAP);
}

static void *wrapper_realloc(void *old, size_t size) {
  if (fails("realloc"))
    return NULL;
  size_t old_size = forget(old);
  void *moved = realloc(old, size);
  return moved ? remember(moved, size, HELD_HEAP) : (remember(old, old_size, HELD_HEAP), NULL);
}

static void *wrapper_aligned_alloc(size_t alignment, size_t size) {
  return fails("aligned_alloc") ? NULL : remember(aligned_alloc(alignment, size), size, HELD_HEAP);
}

static int wrapper_posix_memalign(void **out, size_t alignment, size_t size) {
  int error = fails("posix_memalign") ? ENOMEM : posix_memalign(out, alignment, size);
  if (!error)
    remember(*out, size, HELD_HEAP);
  return error;
}

static char *wrapper_strdup(const char *text) {
  return fails("strdup") ? NULL : remember(strdup(text), strlen(text) + 1, HELD_HEAP);
}

__attribute__((format(printf, 2, 0))) static int wrapper_vasprintf(char **out, const char *format,
                                                                   va_list values) {
  int length = fails("vasprintf") ? -1 : vasprintf(out, format, values);
  if (length >= 0)
    remember(*out, (size_t)length + 1, HELD_HEAP);
  return length;
}

static void wrapper_free(void *address) {
  forget(address);
  free(address);
}

static void *wrapper_mmap(void *at, size_t size, int access, int flags, int file, off_t offset) {
  void *address = fails("mmap") ? MAP_FAILED : mmap(at, size, access, flags, file, offset);
  count_resource(HELD_MAPPED, address == MAP_FAILED ? 0 : (int64_t)size);
  return address;
}

static int wrapper_munmap(void *address, size_t size) {
  count_resource(HELD_MAPPED, -(int64_t)size);
  return munmap(address, size);
}

static int wrapper_memfd_create(const char *name, unsigned flags) {
  return fails("memfd_create") ? -1 : memfd_create(name, flags);
}

static FILE *wrapper_fopen(const char *path, const char *mode) {
  return fails("fopen") ? NULL : fopen(path, mode);
}

static int wrapper_pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
                                  void *(*function)(void *), void *argument) {
  return fails("pthread_create") ? EAGAIN : pthread_create(thread, attributes, function, argument);
}

int __cxa_atexit(void (*function)(void *), void *argument, void *library);

static int wrapper___cxa_atexit(void (*function)(void *), void *argument, void *library) {
  return fails("atexit") ? -1 : __cxa_atexit(function, argument, library);
}

/* ThreadSanitizer changes the status of a process that stops inside dlopen. */
static void wrapper__exit(int status) { syscall(SYS_exit_group, status); }

const struct wrapper host_wrappers[] = {
    WRAPPER(_exit),         WRAPPER(malloc),         WRAPPER(calloc),         WRAPPER(realloc),
    WRAPPER(aligned_alloc), WRAPPER(posix_memalign), WRAPPER(strdup),         WRAPPER(vasprintf),
    WRAPPER(free),          WRAPPER(mmap),           WRAPPER(munmap),         WRAPPER(memfd_create),
    WRAPPER(fopen),         WRAPPER(__cxa_atexit),   WRAPPER(pthread_create), {0},
};
