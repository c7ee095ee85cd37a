/* Kernels whose work-items depend on each other, or on the host. */
#include "../atomics.h"
#include "../device.h"

#define LOAD(place) __atomic_load_n(place, __ATOMIC_ACQUIRE)
#define STORE(place, value) __atomic_store_n(place, value, __ATOMIC_RELEASE)
#define ADD(place, value) __atomic_fetch_add(place, value, __ATOMIC_ACQ_REL)

SHARED uint64_t cells[GROUP_SIZE];

static void synchronise(void) {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}

/* For groups of 5 x 7 x 3 in a grid that is 16 wide and at most 16 high. */
KERNEL(coordinates) {
  uint64_t x = GROUP * 5 + ITEM;
  uint64_t y = __builtin_amdgcn_workgroup_id_y() * 7 + __builtin_amdgcn_workitem_id_y();
  uint64_t z = __builtin_amdgcn_workgroup_id_z() * 3 + __builtin_amdgcn_workitem_id_z();
  out[z * 256 + y * 16 + x] += argument;
}

KERNEL(prefix_sums) {
  cells[ITEM] = in[ID];
  for (unsigned step = 1; step < GROUP_SIZE; step *= 2) {
    synchronise();
    uint64_t before = ITEM >= step ? cells[ITEM - step] : 0;
    synchronise();
    cells[ITEM] += before;
  }
  out[ID] = cells[ITEM];
}

/* The second wave ends without meeting the barrier. */
KERNEL(early_exit) {
  if (ITEM / 64 == 1)
    return;
  cells[ITEM] = in[ITEM];
  synchronise();
  out[ITEM] = cells[ITEM < 64 ? ITEM + 192 : ITEM % 64];
}

KERNEL(dynamic_lds) {
  extern __attribute__((address_space(3))) uint16_t more[];
  more[ITEM] = (uint16_t)in[ITEM];
  synchronise();
  out[ITEM] = more[GROUP_SIZE - 1 - ITEM];
}

static __attribute__((noinline)) void triple(uint64_t *place) { *place *= 3; }

/* One flat instruction reaches three kinds of memory at once. */
KERNEL(flat_pointers) {
  uint64_t own = in[ITEM];
  cells[ITEM] = out[ITEM] = own;
  uint64_t *place = ITEM % 3 == 0 ? &own : ITEM % 3 == 1 ? (uint64_t *)&cells[ITEM] : &out[ITEM];
  triple(place);
  out[ITEM] += own * 5 + cells[ITEM] * 7;
}

KERNEL(lane_moves) {
  int own = (int)in[ITEM];
  out[ITEM * 5] = (uint32_t)__builtin_amdgcn_ds_bpermute((int)(ITEM * 5 + 1) % 64 * 4, own);
  out[ITEM * 5 + 1] = (uint32_t)__builtin_amdgcn_readlane(own, (int)argument % 64);
  out[ITEM * 5 + 2] = __builtin_amdgcn_ballot_w64(own & 1);
  out[ITEM * 5 + 3] = (uint32_t)__builtin_amdgcn_update_dpp(9, own, 0x111, 15, 15, 0);
  out[ITEM * 5 + 4] = __builtin_amdgcn_mbcnt_hi(~0u, __builtin_amdgcn_mbcnt_lo(~0u, 0));
}

KERNEL(global_atomics) { APPLY_ATOMICS(out, in[ID], ); }

KERNEL(lds_atomics) {
  cells[ITEM] = out[ITEM];
  synchronise();
  APPLY_ATOMICS(cells, in[ID], __attribute__((address_space(3))));
  synchronise();
  out[ITEM] = cells[ITEM];
}

/* One lane of each wave takes the lock in out[0], and pauses while it holds it. */
KERNEL(spin_lock) {
  if (ITEM % 64)
    return;
  while (__atomic_exchange_n(&out[0], 1, __ATOMIC_ACQUIRE))
    continue;
  uint64_t count = out[1];
  __builtin_amdgcn_s_sleep(1);
  out[1] = count + 1;
  STORE(&out[0], 0);
}

/* Each wave waits for the next, in LDS. */
KERNEL(last_wave_first) {
  cells[ITEM] = GROUP_SIZE / 64 - 1;
  synchronise();
  while (LOAD(&cells[0]) != ITEM / 64)
    continue;
  out[ITEM] = LOAD(&cells[1]);
  if (ITEM % 64 == 0) {
    STORE(&cells[1], cells[1] * 10);
    STORE(&cells[0], ITEM / 64 - 1);
  }
}

/* No group can end until all have started. If `in[0]` is set, the wait keeps writing. */
KERNEL(all_groups_meet) {
  ADD(&out[0], 1);
  while (LOAD(&out[0]) != argument)
    ADD(&out[1], in[0]);
  out[2 + GROUP] = 1;
}

/* Writes each request to out[0], and waits for the host's reply in out[1]. */
KERNEL(ask_the_host) {
  for (uint64_t request = 1; request <= argument; request++) {
    STORE(&out[0], request);
    while (LOAD(&out[1]) != request * request)
      continue;
  }
}
