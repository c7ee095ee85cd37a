/* Carries out loads, stores and atomics in global memory, LDS and scratch, checking every byte. */
#include <stdio.h>

#include "machine.h"
#include "numbers.h"

static bool holds(const struct gfx_span *span, uint64_t address, size_t size) {
  return address - span->base < span->size && size <= span->size - (address - span->base);
}

static struct gfx_span span_around(struct machine *machine, uint64_t address,
                                   enum gfx_access access) {
  const struct gfx_dispatch *dispatch = machine->dispatch;
  struct gfx_span *spans = machine->spans[access], span = {0};
  for (int i = 0; i < SPAN_COUNT; i++)
    if (holds(&spans[i], address, 1))
      return spans[i];
  if (!dispatch->translate(dispatch->data, address, access, &span) || !holds(&span, address, 1))
    gfx_fault(machine, address, access, "the GPU has no such access to it");
  return spans[machine->spans_made[access]++ % SPAN_COUNT] = span;
}

/* The bytes may lie in several spans. */
static void copy_global(struct machine *machine, uint64_t address, enum gfx_access access,
                        unsigned char *bytes, size_t size) {
  while (size) {
    struct gfx_span span = span_around(machine, address, access);
    size_t offset = address - span.base, length = LESSER(size, span.size - offset);
    if (access == GFX_WRITE)
      memcpy(span.bytes + offset, bytes, length);
    else
      memcpy(bytes, span.bytes + offset, length);
    address += length, bytes += length, size -= length;
  }
}

void gfx_read(struct machine *machine, uint64_t address, enum gfx_access access, void *bytes,
              size_t size) {
  copy_global(machine, address, access, bytes, size);
}

static enum gfx_access access_of(const struct transfer *transfer) {
  return transfer->kind == LOAD ? GFX_READ : GFX_WRITE;
}

static _Noreturn void overrun(struct wave *wave, const struct transfer *transfer, enum space space,
                              uint32_t offset) {
  const struct machine *machine = wave->machine;
  char why[80];
  snprintf(why, sizeof why, "offset %u is beyond the dispatch's %u bytes of %s", offset,
           space == LDS ? machine->kernel.lds_size : machine->kernel.private_size,
           space == LDS ? "LDS" : "private memory");
  uint64_t base =
      space == LDS ? machine->dispatch->group_aperture : machine->dispatch->private_aperture;
  gfx_fault(wave->machine, base + offset, access_of(transfer), why);
}

static void extend_scratch(struct wave *wave, const struct transfer *transfer, uint32_t offset) {
  if ((uint64_t)offset + transfer->size > wave->machine->kernel.private_size)
    overrun(wave, transfer, PRIVATE, offset);
  unsigned rows = (offset + transfer->size + 3) / 4;
  if (rows > wave->scratch_capacity) {
    wave->scratch = gfx_resize(wave->machine, wave->scratch, rows * sizeof(row) * 2);
    wave->scratch_capacity = rows * 2;
  }
  poison(wave->scratch + wave->scratch_rows, (size_t)(rows - wave->scratch_rows) * LANES);
  wave->scratch_rows = rows;
}

static void reach_scratch(struct wave *wave, const struct transfer *transfer, uint32_t offset) {
  if ((uint64_t)offset + transfer->size > wave->scratch_rows * 4ull)
    extend_scratch(wave, transfer, offset);
}

void gfx_check_flat_scratch(struct wave *wave) {
  if (pair_at(wave, FLAT_SCRATCH) != SCRATCH_BASE + scratch_offset_of(wave))
    gfx_stop(wave->machine, GFX_UNMODELLED, "FLAT_SCRATCH does not point at the wave's scratch");
}

/* What a lane loads or stores, in the order of memory. */
union value {
  unsigned char bytes[16];
  uint32_t words[4];
};

/* The functions that take `size` are inlined where it is a constant. Besides being quick, that
 * makes an aligned access of up to 8 bytes one access of the host's, which no other thread sees
 * torn. */
#define SIZED static inline __attribute__((always_inline))

SIZED union value take(const struct wave *wave, const struct transfer *transfer, size_t lane,
                       unsigned size) {
  union value value = {0};
  for (unsigned i = 0; i < (size + 3) / 4; i++)
    value.words[i] = wave->vectors[transfer->data + i][lane];
  if (size < 4 && transfer->half == HIGH_HALF)
    value.words[0] >>= 16;
  return value;
}

SIZED void give(struct wave *wave, const struct transfer *transfer, size_t lane, unsigned size,
                union value value) {
  if (size < 4) {
    uint32_t word = value.words[0], old = wave->vectors[transfer->result][lane];
    if (transfer->is_signed)
      word = (uint32_t)signed_bits(word, 0, size * 8);
    value.words[0] = transfer->half == LOW_HALF    ? (old & 0xffff0000) | (word & 0xffff)
                     : transfer->half == HIGH_HALF ? (old & 0xffff) | word << 16
                                                   : word;
  }
  for (unsigned i = 0; i < (size + 3) / 4; i++)
    wave->vectors[transfer->result + i][lane] = value.words[i];
}

static uint64_t wide_value(const struct wave *wave, unsigned first, size_t lane, unsigned size) {
  return wave->vectors[first][lane] |
         (size == 8 ? (uint64_t)wave->vectors[first + 1][lane] << 32 : 0);
}

/* `place` is aligned. Returns whether its contents changed. */
static bool update(struct wave *wave, const struct transfer *transfer, size_t lane, void *place) {
  unsigned size = transfer->size;
  uint64_t data = wide_value(wave, transfer->data, lane, size), old, new;
  uint64_t second = wide_value(wave, transfer->second_data, lane, size);
  for (bool is_done = false; !is_done;) {
    old = size == 8 ? __atomic_load_n((uint64_t *)place, __ATOMIC_SEQ_CST)
                    : __atomic_load_n((uint32_t *)place, __ATOMIC_SEQ_CST);
    new = field(gfx_combine(transfer->atomic, size, old, data, second), 0, size * 8);
    is_done =
        new == old ||
        (size == 8 ? __sync_bool_compare_and_swap((uint64_t *)place, old, new)
                   : __sync_bool_compare_and_swap((uint32_t *)place, (uint32_t)old, (uint32_t)new));
  }
  for (unsigned i = 0; transfer->returns && i < (size == 8 ? 2 : 1); i++)
    wave->vectors[transfer->result + i][lane] = bits(old, 32 * i, 32);
  return new != old;
}

SIZED void copy_private(struct wave *wave, size_t lane, uint32_t offset, unsigned size,
                        union value *value, bool stores) {
  unsigned step = (offset | size) % 4 ? 1 : 4;
  for (unsigned done = 0; done < size; done += step, offset += step) {
    unsigned char *place = (unsigned char *)&wave->scratch[offset / 4][lane] + offset % 4;
    unsigned char *to = stores ? place : value->bytes + done;
    const unsigned char *from = stores ? value->bytes + done : place;
    if (step == 4)
      memcpy(to, from, 4);
    else
      *to = *from;
  }
}

SIZED void access_private(struct wave *wave, const struct transfer *transfer, size_t lane,
                          uint32_t offset, unsigned size) {
  reach_scratch(wave, transfer, offset);
  _Alignas(8) union value value = {0};
  if (transfer->kind == STORE)
    value = take(wave, transfer, lane, size);
  else
    copy_private(wave, lane, offset, size, &value, false);
  if (transfer->kind == ATOMIC)
    update(wave, transfer, lane, &value);
  if (transfer->kind == LOAD)
    give(wave, transfer, lane, size, value);
  else
    copy_private(wave, lane, offset, size, &value, true);
}

/* `place` is the host's address for `address`, or null if the bytes lie in several spans. */
SIZED void access_shared(struct wave *wave, const struct transfer *transfer, size_t lane,
                         uint64_t address, unsigned char *place, unsigned size) {
  struct machine *machine = wave->machine;
  if (transfer->kind == LOAD) {
    union value value = {0};
    if (place)
      memcpy(&value, place, size);
    else
      copy_global(machine, address, GFX_READ, value.bytes, size);
    give(wave, transfer, lane, size, value);
  } else if (transfer->kind == STORE) {
    union value value = take(wave, transfer, lane, size);
    machine->has_changed_memory |= !place || memcmp(place, &value, size) != 0;
    if (place)
      memcpy(place, &value, size);
    else
      copy_global(machine, address, GFX_WRITE, value.bytes, size);
  } else {
    if (!place || address % size)
      gfx_fault(machine, address, GFX_WRITE, "an atomic operation must be aligned");
    machine->has_changed_memory |= update(wave, transfer, lane, place);
  }
}

SIZED void transfer_lanes(struct wave *wave, const struct transfer *transfer, enum space space,
                          const uint64_t addresses[LANES], uint64_t lanes, unsigned size) {
  struct machine *machine = wave->machine;
  const struct gfx_dispatch *dispatch = machine->dispatch;
  struct gfx_span span = {0}; /* the span of global memory that the last lane used */
  bool has_checked = false;
  EACH_ACTIVE_LANE(lane, lanes) {
    uint64_t address = addresses[lane];
    if (holds(&span, address, size)) {
      access_shared(wave, transfer, lane, address, span.bytes + (address - span.base), size);
    } else if (space == PRIVATE) {
      access_private(wave, transfer, lane, (uint32_t)address, size);
    } else if (space == FLAT && (address - dispatch->private_aperture) >> 32 == 0) {
      if (!has_checked)
        gfx_check_flat_scratch(wave);
      has_checked = true;
      access_private(wave, transfer, lane, (uint32_t)address, size);
    } else {
      unsigned char *place = NULL;
      if (space == LDS || (space == FLAT && (address - dispatch->group_aperture) >> 32 == 0)) {
        uint32_t offset = (uint32_t)address;
        if ((uint64_t)offset + size > machine->kernel.lds_size)
          overrun(wave, transfer, LDS, offset);
        place = wave->group->lds + offset;
      } else {
        span = span_around(machine, address, access_of(transfer));
        if (span.is_over_pcie && transfer->kind == ATOMIC && transfer->atomic != ATOMIC_ADD &&
            transfer->atomic != ATOMIC_SWAP && transfer->atomic != ATOMIC_COMPARE_SWAP)
          gfx_fault(machine, address, GFX_WRITE, "PCIe does not carry this atomic operation");
        if (holds(&span, address, size))
          place = span.bytes + (address - span.base);
        machine->has_read_global |= transfer->kind != STORE;
      }
      access_shared(wave, transfer, lane, address, place, size);
    }
  }
}

void gfx_transfer(struct wave *wave, const struct transfer *transfer, enum space space,
                  const uint64_t addresses[LANES], uint64_t lanes) {
  const struct transfer copy = *transfer; /* which no store can alias */
  if (copy.size == 4)
    transfer_lanes(wave, &copy, space, addresses, lanes, 4);
  else if (copy.size == 8)
    transfer_lanes(wave, &copy, space, addresses, lanes, 8);
  else if (copy.size == 16)
    transfer_lanes(wave, &copy, space, addresses, lanes, 16);
  else if (copy.size == 12)
    transfer_lanes(wave, &copy, space, addresses, lanes, 12);
  else if (copy.size == 2)
    transfer_lanes(wave, &copy, space, addresses, lanes, 2);
  else
    transfer_lanes(wave, &copy, space, addresses, lanes, 1);
}

bool gfx_transfer_rows(struct wave *wave, const struct transfer *transfer, uint32_t offset) {
  uint64_t exec = pair_at(wave, EXEC);
  if ((offset | transfer->size) % 4 || transfer->kind == ATOMIC || !exec)
    return false;
  reach_scratch(wave, transfer, offset);
  for (unsigned i = 0; i < transfer->size / 4u; i++)
    if (transfer->kind == LOAD)
      merge_row(wave->vectors[transfer->result + i], wave->scratch[offset / 4 + i], exec);
    else
      merge_row(wave->scratch[offset / 4 + i], wave->vectors[transfer->data + i], exec);
  return true;
}
