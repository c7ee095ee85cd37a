/* Implements a lock-free heap that all threads share. Each bit of a bitmap stands for one granule
 * of memory. A small block is a run of bits in one word, and a large block is a run of words.
 * Freeing clears the bits, so free neighbours need no merging. */
#include <gpuintrin.h>

#include "device/services/services.h"

LT_INLINE char *granules(void) {
  return (char *)(__lighter_services.heap + __lighter_services.heap_words);
}

LT_INLINE uint64_t low_bits(uint64_t bits) { return UINT64_MAX >> (64 - bits); }

/* Returns a mask of the positions at which `length` consecutive free bits begin. */
static uint64_t free_runs(uint64_t taken, uint32_t length) {
  uint64_t starts = ~taken;
  for (uint32_t known = 1; known < length;) {
    uint32_t more = LT_MIN(known, length - known);
    starts &= starts >> more;
    known += more;
  }
  return starts;
}

/* Threads start searching at different words, all in the lower half, to leave room for large blocks
 * above. */
static void *allocate_bits(uint64_t *bitmap, uint32_t words, uint32_t length) {
  uint32_t seed = (lt_block_id() * lt_block_size() + lt_thread_id()) * 2654435761u;
  uint32_t index = (uint32_t)((uint64_t)seed * words >> 33);
  for (uint32_t tried = 0; tried < words; tried++, index = index + 1 < words ? index + 1 : 0) {
    uint64_t taken = LT_ATOMIC(DEVICE, load_n, &bitmap[index]);
    for (uint64_t starts; (starts = free_runs(taken, length));) {
      int bit = __builtin_ctzll(starts);
      if (LT_CAS(DEVICE, &bitmap[index], &taken, taken | low_bits(length) << bit))
        return granules() + ((size_t)index * 64 + (size_t)bit) * LT_GPU_GRANULE;
    }
  }
  return NULL;
}

static void release_words(uint64_t *first, size_t count) {
  for (size_t i = 0; i < count; i++)
    LT_ATOMIC(DEVICE, store_n, &first[i], 0);
}

/* Returns how many words it claimed before it met one that is in use. */
static size_t claim_words(uint64_t *first, size_t count) {
  size_t held = 0;
  for (uint64_t none = 0; held < count && LT_CAS(DEVICE, &first[held], &none, UINT64_MAX);)
    held++;
  return held;
}

/* Searches from the top down, but claims a run from its bottom up. Searching is faster than
 * claiming, so threads that did both in one direction would keep overtaking each other until they
 * reached the end of the heap. */
static void *allocate_words(uint64_t *bitmap, uint32_t words, size_t count) {
  for (size_t end = words, index = words; end >= count;) {
    if (LT_ATOMIC(DEVICE, load_n, &bitmap[--index])) {
      end = index;
    } else if (end - index == count) {
      size_t held = claim_words(&bitmap[index], count);
      if (held == count)
        return granules() + index * LT_GPU_BYTES_PER_WORD;
      release_words(&bitmap[index], held);
      end = index += held;
    }
  }
  return NULL;
}

LT_NOINLINE void *lt_heap_alloc(size_t size) {
  uint64_t *bitmap = LT_SERVICE(heap);
  uint32_t words = (uint32_t)__lighter_services.heap_words;
  void *address =
      size > LT_GPU_BYTES_PER_WORD
          ? allocate_words(bitmap, words, lt_divide_up(size, LT_GPU_BYTES_PER_WORD))
          : allocate_bits(bitmap, words, (uint32_t)lt_divide_up(LT_MAX(size, 1), LT_GPU_GRANULE));
  LT_DEVICE_FENCE();
  return address;
}

LT_NOINLINE void lt_heap_free(void *address, size_t size) {
  size_t granule = (size_t)((char *)address - granules()) / LT_GPU_GRANULE;
  uint64_t *word = &LT_SERVICE(heap)[granule / 64];
  LT_DEVICE_FENCE();
  if (size > LT_GPU_BYTES_PER_WORD)
    release_words(word, lt_divide_up(size, LT_GPU_BYTES_PER_WORD));
  else
    LT_ATOMIC(DEVICE, fetch_and, word,
              ~(low_bits(lt_divide_up(LT_MAX(size, 1), LT_GPU_GRANULE)) << granule % 64));
}

bool lt_heap_contains(const void *address) {
  return (uintptr_t)address - (uintptr_t)granules() <
         __lighter_services.heap_words * LT_GPU_BYTES_PER_WORD;
}

LT_NOINLINE void *lt_heap_alloc_or_abort(size_t size) {
  void *address = lt_heap_alloc(size);
  if (!address)
    lt_fail("the device's heap of %zu bytes has no room for %zu more; LIBOMPTARGET_HEAP_SIZE sets "
            "its size",
            (size_t)__lighter_services.heap_words * LT_GPU_BYTES_PER_WORD, size);
  return address;
}

void *lt_allocate(size_t size, size_t alignment) {
  alignment = LT_MAX(alignment, sizeof(struct lt_block_header));
  if (alignment > INT32_MAX || size > SIZE_MAX - alignment)
    return NULL;
  char *block = lt_heap_alloc(size + alignment);
  if (!block)
    return NULL;
  size_t offset = lt_align_up((uintptr_t)block + 1, alignment) - (uintptr_t)block;
  *lt_allocated_header(block + offset) =
      (struct lt_block_header){.size = size,
                               .offset = (uint32_t)offset,
                               .alignment_log = (uint8_t)__builtin_ctzll(alignment)};
  return block + offset;
}

void lt_free(void *address) {
  if (!address)
    return;
  struct lt_block_header header = *lt_allocated_header(address);
  lt_heap_free((char *)address - header.offset, header.size + ((size_t)1 << header.alignment_log));
}
