/* Implements OpenMP's memory allocators. Every memory space is the device runtime's heap. */
#include <gpuintrin.h>

#include "device/openmp/team.h"
#include "device/services/services.h"

/* A handle from omp_init_allocator is not an address: it holds the allocator's traits in one
 * byte. */
enum { NULL_ALLOCATOR = 0, DEFAULT_ALLOCATOR = 1 };
enum { ALIGNMENT_LOG = 0x1f, ABORTS = 0x20, IS_CUSTOM = 0x80 };

struct trait {
  int32_t key;
  uintptr_t value;
};

enum { KEY_ALIGNMENT = 2, KEY_POOL_SIZE = 4, KEY_FALLBACK = 5, KEY_FALLBACK_DATA = 6 };
enum { FALLBACK_ABORT = 13, FALLBACK_ALLOCATOR = 14 };

uintptr_t omp_init_allocator(uintptr_t space LT_UNUSED, int count, const struct trait *traits) {
  uintptr_t handle = IS_CUSTOM, fallback = 0, other = NULL_ALLOCATOR;
  for (const struct trait *trait = traits; trait < traits + count; trait++) {
    if (trait->value == UINTPTR_MAX) /* omp_atv_default */
      continue;
    if (trait->key == KEY_POOL_SIZE)
      return NULL_ALLOCATOR;
    if (trait->key == KEY_ALIGNMENT) {
      if (__builtin_popcountll(trait->value) != 1 || trait->value > INT32_MAX)
        return NULL_ALLOCATOR;
      handle |= (uintptr_t)__builtin_ctzll(trait->value);
    }
    fallback = trait->key == KEY_FALLBACK ? trait->value : fallback;
    other = trait->key == KEY_FALLBACK_DATA ? trait->value : other;
  }
  /* Another allocator has no more room than this one, so only its own fallback matters. */
  bool aborts = fallback == FALLBACK_ABORT ||
                (fallback == FALLBACK_ALLOCATOR && other & IS_CUSTOM && other & ABORTS);
  return aborts ? handle | ABORTS : handle;
}

void omp_destroy_allocator(uintptr_t allocator LT_UNUSED) {}

uintptr_t omp_get_default_allocator(void) {
  return lt_icvs().allocator ? lt_icvs().allocator : DEFAULT_ALLOCATOR;
}

void *omp_aligned_alloc(size_t alignment, size_t size, uintptr_t allocator) {
  if (!size)
    return NULL;
  if (allocator == NULL_ALLOCATOR)
    allocator = omp_get_default_allocator();
  uintptr_t traits = allocator & IS_CUSTOM ? allocator : 0;
  void *address = lt_allocate(size, LT_MAX(alignment, (size_t)1 << (traits & ALIGNMENT_LOG)));
  if (address)
    lt_allocated_header(address)->allocator = (uint8_t)allocator;
  if (!address && traits & ABORTS)
    lt_fail("an allocator whose fallback is to abort has no room for %zu bytes", size);
  return address;
}

void *omp_alloc(size_t size, uintptr_t allocator) { return omp_aligned_alloc(1, size, allocator); }
void omp_free(void *address, uintptr_t allocator LT_UNUSED) { lt_free(address); }

void *omp_aligned_calloc(size_t alignment, size_t count, size_t each, uintptr_t allocator) {
  size_t size;
  if (__builtin_mul_overflow(count, each, &size))
    size = SIZE_MAX;
  void *address = omp_aligned_alloc(alignment, size, allocator);
  return address ? __builtin_memset(address, 0, size) : NULL;
}

void *omp_calloc(size_t count, size_t each, uintptr_t allocator) {
  return omp_aligned_calloc(1, count, each, allocator);
}

void *omp_realloc(void *old, size_t size, uintptr_t allocator, uintptr_t old_allocator LT_UNUSED) {
  if (old && allocator == NULL_ALLOCATOR)
    allocator = lt_allocated_header(old)->allocator;
  void *address = omp_alloc(size, allocator);
  if (address && old)
    __builtin_memcpy(address, old, LT_MIN(size, lt_allocated_header(old)->size));
  if (address || !size)
    lt_free(old);
  return address;
}

/* Serves the `allocate` directive and clause. Their code does not check for null, so this aborts
 * instead. */
void *__kmpc_aligned_alloc(int32_t gtid LT_UNUSED, size_t alignment, size_t size,
                           uintptr_t allocator) {
  void *address = omp_aligned_alloc(alignment, size, allocator);
  if (!address && size)
    lt_fail("the device's heap has no room for a variable of %zu bytes; LIBOMPTARGET_HEAP_SIZE "
            "sets its size",
            size);
  return address;
}

void *__kmpc_alloc(int32_t gtid, size_t size, uintptr_t allocator) {
  return __kmpc_aligned_alloc(gtid, 1, size, allocator);
}

void __kmpc_free(int32_t gtid LT_UNUSED, void *address, uintptr_t allocator LT_UNUSED) {
  lt_free(address);
}

uintptr_t __kmpc_init_allocator(int32_t gtid LT_UNUSED, uintptr_t space, int count,
                                const struct trait *traits) {
  return omp_init_allocator(space, count, traits);
}

void __kmpc_destroy_allocator(int32_t gtid LT_UNUSED, uintptr_t allocator LT_UNUSED) {}
