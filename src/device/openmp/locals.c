/* Allocates the local variables that other threads may access, which cannot stay on a GPU thread's
 * private stack. They go to a small stack in shared memory, to the heap, or to a pool of slots for
 * teams. */
#include <gpuintrin.h>

#include "device/openmp/team.h"
#include "device/services/services.h"

enum { ALIGNMENT = 16 };

/* The stack in shared memory. Only the one thread that allocates in team code uses it. */
static LT_SHARED _Alignas(ALIGNMENT) char main_stack[1024];

LT_NOINLINE void *__lighter_allocate_local(uint64_t size) {
  size = lt_align_up(size, ALIGNMENT);
  if (!lt_in_team_code() || lt_locals_used + size > sizeof main_stack)
    return lt_heap_alloc_or_abort(size);
  lt_locals_used += (uint32_t)size;
  return (char *)main_stack + lt_locals_used - size;
}

LT_NOINLINE void __lighter_free_local(void *address, uint64_t size) {
  size = lt_align_up(size, ALIGNMENT);
  if (__gpu_is_ptr_local(address))
    lt_locals_used -= (uint32_t)size;
  else if (size)
    lt_heap_free(address, size);
}

/* The header that precedes a variable on a list. */
struct lt_local {
  struct lt_local *previous;
  uint64_t size; /* of the whole block, or 0 if the block is on the thread's stack */
};

static void *push(struct lt_local **list, struct lt_local *block, uint64_t size,
                  uint64_t alignment) {
  *block = (struct lt_local){*list, size};
  *list = block;
  return __builtin_align_up((char *)(block + 1), alignment);
}

LT_NOINLINE void *__lighter_push_local(struct lt_local **list, uint64_t size, uint64_t alignment) {
  size += LT_MAX(alignment, sizeof(struct lt_local));
  return push(list, __lighter_allocate_local(size), size, alignment);
}

LT_NOINLINE void *__lighter_push_thread_local(struct lt_local **list, uint64_t size,
                                              uint64_t alignment, struct lt_local *spare,
                                              uint64_t spare_size) {
  size = lt_align_up(size + LT_MAX(alignment, sizeof(struct lt_local)), ALIGNMENT);
  bool fits = size <= spare_size;
  for (const struct lt_local *block = *list; block && fits; block = block->previous)
    fits = block != spare;
  return fits ? push(list, spare, 0, alignment)
              : push(list, lt_heap_alloc_or_abort(size), size, alignment);
}

LT_ALWAYS_INLINE void *__lighter_push_team_local(struct lt_local **list, uint64_t size,
                                                 uint64_t alignment, void *own) {
  return lt_in_team_code() ? __lighter_push_local(list, size, alignment) : own;
}

uint64_t __lighter_count_locals(struct lt_local **list) {
  uint64_t count = 0;
  for (const struct lt_local *block = *list; block; block = block->previous)
    count++;
  return count;
}

void __lighter_pop_locals(struct lt_local **list, uint64_t kept) {
  for (uint64_t count = __lighter_count_locals(list); *list && count > kept; count--) {
    struct lt_local *block = *list;
    *list = block->previous;
    __lighter_free_local(block, block->size);
  }
}

/* A team that holds a slot is running and needs no second one, so this wait ends. */
void *__lighter_claim_slot(const struct lt_team_pool *pool) {
  for (uint32_t index = lt_block_id();; index++, lt_pause()) {
    uint32_t none = 0;
    index %= (uint32_t)pool->slot_count;
    if (LT_CAS(DEVICE, &pool->is_taken[index], &none, 1)) {
      LT_DEVICE_FENCE();
      return pool->slots + index * pool->slot_size;
    }
  }
}

void __lighter_release_slot(const struct lt_team_pool *pool, void *slot) {
  LT_DEVICE_FENCE();
  LT_ATOMIC(DEVICE, store_n,
            &pool->is_taken[(uint64_t)((char *)slot - pool->slots) / pool->slot_size], 0);
}

extern __gpu_local _Alignas(ALIGNMENT) char lt_dynamic_memory[];

void *llvm_omp_target_dynamic_shared_alloc(void) { return (char *)lt_dynamic_memory; }
