/* Defines a kernel for each feature of kernel.h, for test_language.c. */
#include <lighter/kernel.h>
#include <stdbool.h>

#include "language.h"

/* Whatever the optimiser makes of them, helpers see the same ids as the kernel. */
__attribute__((noinline)) static size_t place_in_grid(void) {
  return (lk_global_id(LK_Z) * lk_global_size(LK_Y) + lk_global_id(LK_Y)) * lk_global_size(LK_X) +
         lk_global_id(LK_X);
}

static size_t place_in_group(void) {
  return (lk_local_id(LK_Z) * lk_group_size(LK_Y) + lk_local_id(LK_Y)) * lk_group_size(LK_X) +
         lk_local_id(LK_X);
}

static size_t items_in_group(void) {
  return lk_group_size(LK_X) * lk_group_size(LK_Y) * lk_group_size(LK_Z);
}

static size_t number_of_group(void) {
  return (lk_group_id(LK_Z) * lk_group_count(LK_Y) + lk_group_id(LK_Y)) * lk_group_count(LK_X) +
         lk_group_id(LK_X);
}

/* ---- Ids ---- */

LK_KERNEL(where, uint32_t *out) {
#if defined(__NVPTX__)
  *out = 'N';
#elif defined(__AMDGPU__)
  *out = 'A';
#elif defined(__clang__)
  *out = 'c';
#else
  *out = 'g';
#endif
}

LK_KERNEL(look, struct view *views, bool waits) {
  if (waits)
    lk_barrier();
  struct view *view = &views[place_in_grid()];
  for (int axis = LK_X; axis <= LK_Z; axis++) {
    view->local_id[axis] = lk_local_id(axis);
    view->group_size[axis] = lk_group_size(axis);
    view->group_id[axis] = lk_group_id(axis);
    view->group_count[axis] = lk_group_count(axis);
    view->global_id[axis] = lk_global_id(axis);
    view->global_size[axis] = lk_global_size(axis);
  }
}

LK_KERNEL(visit, uint32_t *visits) { visits[place_in_grid()]++; }

LK_BOUNDED_KERNEL(visit_box, (x - 1, y, z), uint32_t *visits, size_t x, int y, uint16_t z) {
  visits[place_in_grid()]++;
}

/* Only its last items can tell one group from another. */
LK_KERNEL(ask_late, uint32_t *out, uint32_t from) {
  size_t i = lk_global_id(LK_X);
  out[i] = i < from ? 0 : (uint32_t)lk_local_id(LK_X);
}

/* ---- Parameters ---- */

struct opaque;
typedef float triple[3];

LK_KERNEL(structs, char first, struct colour colour, const record entry, double *out,
          struct colour last) {
  const double received[] = {first,     colour.red,   colour.green,   colour.blue,
                             entry.tag, entry.weight, entry.steps[4], last.blue};
  for (size_t i = 0; i < 8; i++)
    out[i * lk_group_size(LK_X) + lk_local_id(LK_X)] = received[i];
  last.blue++; /* no other item may notice */
}

LK_KERNEL(declarators, int64_t *restrict out, const void *bytes, enum season season, bool flag,
          const struct opaque *opaque, const int16_t (*rows)[2], const float array[3],
          const triple named, unsigned long long const wide, int64_t *const *indirect) {
  out[0] = *(const int16_t *)bytes;
  out[1] = season;
  out[2] = flag;
  out[3] = (int64_t)(uintptr_t)opaque;
  out[4] = rows[1][1];
  out[5] = (int64_t)array[1];
  out[6] = (int64_t)named[2];
  out[7] = (int64_t)wide;
  out[8] = (int64_t)(uintptr_t)indirect;
}

LK_KERNEL(most, int *out, int a, int b, int c, int d, int e, int f, int g, int h, int i, int j,
          int k, int l, int m, int n, int o, int p, int q, int r, int s, int t, int u, int v, int w,
          int x, int y, int z, int aa, int bb, int cc, int dd, int ee) {
  const int all[] = {a, b, c, d, e, f, g, h, i, j, k,  l,  m,  n,  o, p,
                     q, r, s, t, u, v, w, x, y, z, aa, bb, cc, dd, ee};
  for (int at = 0; at < 31; at++)
    out[at] = all[at];
}

/* ---- Names: the C library has these two functions, and the test program exports `tally`. ---- */

LK_GLOBAL uint32_t tally = 100;

LK_KERNEL(index) { tally += 1; }
LK_KERNEL(remove, void) { tally += 10; }

/* ---- Group memory and barriers ---- */

LK_GROUP_MEMORY uint32_t ring[1024];

__attribute__((noinline)) static uint32_t from_neighbour(uint32_t *cells, uint32_t own) {
  cells[place_in_group()] = own;
  lk_barrier();
  uint32_t next = cells[(place_in_group() + 1) % items_in_group()];
  lk_barrier();
  return next;
}

/* Rotates values within the group, alternately through static memory and the end of dynamic memory.
 */
LK_KERNEL(rotate, uint32_t *out, uint32_t turns, uint32_t words) {
  uint32_t *dynamic = (uint32_t *)lk_dynamic_group_memory() + (words - items_in_group());
  size_t slot = number_of_group() * items_in_group() + place_in_group();
  uint32_t value = (uint32_t)slot;
  for (uint32_t turn = 0; turn < turns; turn++)
    value = from_neighbour(turn % 2 ? dynamic : (uint32_t *)ring, value);
  out[slot] = (uintptr_t)lk_dynamic_group_memory() % 16 ? UINT32_MAX : value;
}

/* Each item leaves after as many rounds as `stays` says, and adds up what those present wrote. */
LK_KERNEL(drop_out, uint32_t *out, const uint8_t *stays) {
  LK_GROUP_MEMORY uint32_t said[128];
  size_t size = items_in_group(), self = place_in_group();
  uint32_t *sum = &out[number_of_group() * size + self];
  stays += number_of_group() * size;
  said[self] = (uint32_t)number_of_group();
  *sum = 0;
  for (uint32_t round = 1; round <= stays[self]; round++) {
    said[self] += 1;
    lk_barrier();
    for (size_t i = 0; i < size; i++)
      *sum += said[i];
    lk_barrier();
  }
}

/* The items within the bound mirror their values. No local id shows that it needs groups. */
LK_BOUNDED_KERNEL(mirror_part, (n), uint32_t *out, uint32_t n) {
  LK_GROUP_MEMORY uint32_t cells[64];
  uint32_t i = (uint32_t)lk_global_id(LK_X), first = i / 64 * 64;
  cells[i - first] = i;
  lk_barrier();
  out[i] = cells[(n - first < 64 ? n - first : 64) - 1 - (i - first)];
}

/* What is private to an item survives a barrier, whether in registers or on a deep stack. */
LK_KERNEL(keep_private, double *out, uint32_t stride) {
  enum { DEPTH = 500 };
  uint32_t own[DEPTH], self = (uint32_t)lk_global_id(LK_X);
  double scale = self * 0.5;
  for (uint32_t i = 0; i < DEPTH; i++)
    own[i * stride % DEPTH] = self + i;
  lk_barrier();
  out[self] = scale + own[stride];
}

/* ---- Atomics ---- */

#define DEFINE_ATOMIC_KERNELS(name, type)                                                        \
  static void contend_##name(type cells[CELLS], type number) {                                   \
    lk_atomic_add(&cells[CELL_SUM], number);                                                     \
    lk_atomic_min(&cells[CELL_MIN], number - 5);                                                 \
    lk_atomic_max(&cells[CELL_MAX], number - 5);                                                 \
    lk_atomic_add(&cells[CELL_TAKEN], lk_atomic_exchange(&cells[CELL_SWAPPED], number));         \
    for (type guess = lk_atomic_load(&cells[CELL_COUNTED]), found;                               \
         (found = lk_atomic_compare_exchange(&cells[CELL_COUNTED], guess, guess + 2)) != guess;) \
      guess = found;                                                                             \
    lk_atomic_store(&cells[CELL_STORED], 9);                                                     \
  }                                                                                              \
  LK_KERNEL(global_##name, type cells[CELLS]) {                                                  \
    contend_##name(cells, (type)(lk_global_id(LK_X) % 64));                                      \
  }                                                                                              \
  LK_KERNEL(group_##name, type out[CELLS]) {                                                     \
    LK_GROUP_MEMORY type cells[CELLS];                                                           \
    size_t self = lk_local_id(LK_X);                                                             \
    if (self < CELLS)                                                                            \
      lk_atomic_store(&cells[self], out[self]);                                                  \
    lk_barrier();                                                                                \
    contend_##name(cells, (type)(self % 64));                                                    \
    lk_barrier();                                                                                \
    if (self < CELLS)                                                                            \
      out[self] = cells[self];                                                                   \
  }
ATOMIC_TYPES(DEFINE_ATOMIC_KERNELS)

LK_KERNEL(bits, uint64_t *cells) {
  uint64_t bit = (uint64_t)1 << lk_global_id(LK_X);
  cells[3 + lk_global_id(LK_X)] = lk_atomic_or(&cells[0], bit) & bit;
  lk_atomic_and(&cells[1], ~bit);
  lk_atomic_xor(&cells[2], bit | 1);
}

/* The item that finishes last adds up what all have published. */
LK_KERNEL(publish, uint32_t *finished, uint32_t *total, uint32_t *parts) {
  uint32_t self = (uint32_t)lk_global_id(LK_X), count = (uint32_t)lk_global_size(LK_X);
  lk_atomic_store(&parts[self], self);
  lk_fence();
  if (lk_atomic_add(finished, 1) != count - 1)
    return;
  lk_fence();
  for (uint32_t i = 0; i < count; i++)
    *total += lk_atomic_load(&parts[i]);
}
