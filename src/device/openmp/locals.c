/* Local variables that other threads may reach, which a GPU's stack does not allow. */
#include <gpuintrin.h>

#include "device/openmp/team.h"
#include "device/services/services.h"

enum { ALIGNMENT = 16 };

/* For the one thread that makes these calls in team code. */
static LT_TEAM _Alignas(ALIGNMENT) char main_stack[1024];

LT_OUTLINE void *__lighter_allocate_local(uint64_t size) {
  size = lt_align_up(size, ALIGNMENT);
  if (!lt_is_sequential() || lt_locals_used + size > sizeof main_stack)
    return lt_heap_demand(size);
  lt_locals_used += (uint32_t)size;
  return (char *)main_stack + lt_locals_used - size;
}

LT_OUTLINE void __lighter_free_local(void *address, uint64_t size) {
  size = lt_align_up(size, ALIGNMENT);
  if (__gpu_is_ptr_local(address))
    lt_locals_used -= (uint32_t)size;
  else if (size)
    lt_heap_give(address, size);
}

/* Lies before the variable. */
struct lt_local {
  struct lt_local *earlier;
  uint64_t size; /* of the whole block, or 0 if that is on the stack */
};

static void *push(struct lt_local **list, struct lt_local *block, uint64_t size,
                  uint64_t alignment) {
  *block = (struct lt_local){*list, size};
  *list = block;
  return __builtin_align_up((char *)(block + 1), alignment);
}

LT_OUTLINE void *__lighter_push_local(struct lt_local **list, uint64_t size, uint64_t alignment) {
  size += LT_MAX(alignment, sizeof(struct lt_local));
  return push(list, __lighter_allocate_local(size), size, alignment);
}

LT_OUTLINE void *__lighter_push_thread_local(struct lt_local **list, uint64_t size,
                                             uint64_t alignment, struct lt_local *spare,
                                             uint64_t spare_size) {
  size = lt_align_up(size + LT_MAX(alignment, sizeof(struct lt_local)), ALIGNMENT);
  bool fits = size <= spare_size;
  for (const struct lt_local *block = *list; block && fits; block = block->earlier)
    fits = block != spare;
  return fits ? push(list, spare, 0, alignment) : push(list, lt_heap_demand(size), size, alignment);
}

LT_FLATTEN void *__lighter_push_team_local(struct lt_local **list, uint64_t size,
                                           uint64_t alignment, void *own) {
  return lt_is_sequential() ? __lighter_push_local(list, size, alignment) : own;
}

uint64_t __lighter_count_locals(struct lt_local **list) {
  uint64_t count = 0;
  for (const struct lt_local *block = *list; block; block = block->earlier)
    count++;
  return count;
}

void __lighter_pop_locals(struct lt_local **list, uint64_t kept) {
  for (uint64_t count = __lighter_count_locals(list); *list && count > kept; count--) {
    struct lt_local *block = *list;
    *list = block->earlier;
    __lighter_free_local(block, block->size);
  }
}

/* A team that has a slot is running and needs no other, so the wait ends. */
void *__lighter_claim_slot(const struct lt_team_pool *pool) {
  for (uint32_t index = lt_block();; index++, lt_pause()) {
    uint32_t none = 0;
    index %= (uint32_t)pool->slot_count;
    if (LT_SWAP_IF(DEVICE, &pool->is_taken[index], &none, 1)) {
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
