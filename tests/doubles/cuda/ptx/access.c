/* Runs loads, stores and atomics, and checks each against the memory that exists. */
#include "machine.h"

static inline unsigned char *within(ptx_span span, uint64_t address, uint32_t size) {
  uint64_t offset = address - span.start;
  return offset < span.size && size <= span.size - offset ? span.bytes + offset : NULL;
}

static ptx_span find_global(ptx_machine *machine, uint64_t address) {
  for (size_t i = 0; i < COUNT_OF(machine->spans); i++)
    if (address - machine->spans[i].start < machine->spans[i].size)
      return machine->spans[i];
  ptx_span span;
  if (!machine->launch->find(machine->launch->device, address, &span))
    return (ptx_span){0};
  return machine->spans[machine->spans_found++ % COUNT_OF(machine->spans)] = span;
}

/* Returns the span that may hold a generic address, among those that are the same for all lanes. */
static ptx_span find_span(ptx_machine *machine, uint64_t address, bool only_global) {
  const ptx_launch *launch = machine->launch;
  ptx_space space = (ptx_space)(address >> WINDOW_SHIFT);
  if (space == SPACE_GLOBAL)
    return find_global(machine, address);
  if (space == SPACE_SHARED && !only_global)
    return (ptx_span){ptx_window(space) + SHARED_START, machine->shared_size, machine->shared};
  if (space == SPACE_KERNEL_PARAMETER && !only_global)
    return (ptx_span){ptx_window(space), launch->parameters_size, launch->parameters};
  return (ptx_span){0};
}

/* `recent` caches the span that one lane found, for the next lane. */
static inline unsigned char *locate(ptx_machine *machine, uint32_t lane, ptx_space space,
                                    uint64_t address, uint32_t size, ptx_span *recent) {
  if (space == SPACE_SHARED || space == SPACE_LOCAL)
    address = ptx_window(space) + (uint32_t)address;
  unsigned char *bytes = within(*recent, address, size);
  if (!bytes && address >> WINDOW_SHIFT == SPACE_LOCAL && space != SPACE_GLOBAL) {
    const ptx_stack *stack = &machine->warp->stacks[lane];
    bytes = within((ptx_span){ptx_window(SPACE_LOCAL), stack->top, stack->bytes}, address, size);
  } else if (!bytes) {
    *recent = find_span(machine, address, space == SPACE_GLOBAL);
    bytes = within(*recent, address, size);
  }
  bool is_aligned = !(address & (size - 1));
  if (bytes && is_aligned)
    return bytes;
  ptx_raise(machine, is_aligned ? PTX_ILLEGAL_ADDRESS : PTX_MISALIGNED_ADDRESS, address);
  return NULL;
}

unsigned char *ptx_locate(ptx_machine *machine, uint32_t lane, uint64_t address, uint32_t size) {
  return locate(machine, lane, SPACE_GENERIC, address, size, &(ptx_span){0});
}

/* Atomic, because the host and kernels on other threads may poll the same memory. */
static inline uint64_t read_bytes(const void *bytes, uint32_t size) {
  switch (size) {
  case 8:
    return __atomic_load_n((const uint64_t *)bytes, __ATOMIC_RELAXED);
  case 4:
    return __atomic_load_n((const uint32_t *)bytes, __ATOMIC_RELAXED);
  case 2:
    return __atomic_load_n((const uint16_t *)bytes, __ATOMIC_RELAXED);
  default:
    return __atomic_load_n((const uint8_t *)bytes, __ATOMIC_RELAXED);
  }
}

static inline void write_bytes(void *bytes, uint32_t size, uint64_t value) {
  if (size == 8)
    __atomic_store_n((uint64_t *)bytes, value, __ATOMIC_RELAXED);
  else if (size == 4)
    __atomic_store_n((uint32_t *)bytes, (uint32_t)value, __ATOMIC_RELAXED);
  else if (size == 2)
    __atomic_store_n((uint16_t *)bytes, (uint16_t)value, __ATOMIC_RELAXED);
  else
    __atomic_store_n((uint8_t *)bytes, (uint8_t)value, __ATOMIC_RELAXED);
}

static inline void transfer(ptx_machine *machine, const ptx_instruction *instruction,
                            uint32_t lanes, bool stores, uint32_t elements) {
  const uint64_t *base = ptx_row_of(machine, instruction->address), offset = instruction->offset;
  const ptx_type type = instruction->type;
  const ptx_space space = instruction->space;
  const uint32_t size = (type.bits + 7u) / 8;
  uint64_t *rows[4];
  for (uint32_t i = 0; i < elements; i++)
    rows[i] = ptx_row_of(machine, stores ? instruction->in[i] : instruction->out[i]);
  ptx_span recent = {0};
  EACH_BIT(lane, lanes) {
    unsigned char *bytes =
        locate(machine, lane, space, base[lane] + offset, size * elements, &recent);
    if (!bytes)
      return;
    for (uint32_t i = 0; i < elements; i++, bytes += size) {
      if (machine->launch->stress &&
          !ptx_order_access(machine, instruction, base[lane] + offset + (uint64_t)i * size))
        rows[i][lane] = ptx_extend(POISON * (UINT64_MAX / UINT8_MAX), type);
      else if (stores)
        write_bytes(bytes, size, rows[i][lane]);
      else
        rows[i][lane] = ptx_extend(read_bytes(bytes, size), type);
    }
  }
}

void ptx_load(ptx_machine *machine, const ptx_instruction *instruction, uint32_t lanes) {
  unsigned size = (instruction->type.bits + 7u) / 8,
           used = (instruction->used_bytes + size - 1) / size;
  transfer(machine, instruction, lanes, false,
           used && used < instruction->elements ? used : instruction->elements);
}

void ptx_store(ptx_machine *machine, const ptx_instruction *instruction, uint32_t lanes) {
  transfer(machine, instruction, lanes, true, instruction->elements);
}

static uint64_t add(uint64_t a, uint64_t b, ptx_type type) {
  union {
    uint64_t bits;
    float narrow;
    double wide;
  } sum = {a}, term = {b};
  if (type.kind != 'f')
    sum.bits += term.bits;
  else if (type.bits == 32)
    sum.narrow += term.narrow;
  else
    sum.wide += term.wide;
  return sum.bits;
}

static uint64_t combine(const ptx_instruction *instruction, uint64_t old, uint64_t b, uint64_t c) {
  uint64_t sign = ptx_sign(instruction->type);
  b &= ptx_mask(instruction->type);
  switch ((ptx_atomic)instruction->variant) {
  case ATOMIC_ADD:
    return add(old, b, instruction->type);
  case ATOMIC_MIN:
    return (old ^ sign) < (b ^ sign) ? old : b;
  case ATOMIC_MAX:
    return (old ^ sign) > (b ^ sign) ? old : b;
  case ATOMIC_AND:
    return old & b;
  case ATOMIC_OR:
    return old | b;
  case ATOMIC_XOR:
    return old ^ b;
  case ATOMIC_CAS:
    return old == b ? c : old;
  case ATOMIC_INC:
    return old >= b ? 0 : old + 1;
  case ATOMIC_DEC:
    return old == 0 || old > b ? b : old - 1;
  default:
    return b;
  }
}

static bool replace(void *bytes, uint32_t size, uint64_t old, uint64_t value) {
  return size == 8
             ? __sync_bool_compare_and_swap((uint64_t *)bytes, old, value)
             : __sync_bool_compare_and_swap((uint32_t *)bytes, (uint32_t)old, (uint32_t)value);
}

void ptx_update(ptx_machine *machine, const ptx_instruction *instruction, uint32_t lanes) {
  const uint64_t *base = ptx_row_of(machine, instruction->address);
  const uint64_t *b = ptx_row_of(machine, instruction->in[0]);
  const uint64_t *c = ptx_row_of(machine, instruction->in[1]);
  uint32_t size = instruction->type.bits / 8;
  ptx_span recent = {0};
  EACH_BIT(lane, lanes) {
    unsigned char *bytes =
        locate(machine, lane, instruction->space, base[lane] + instruction->offset, size, &recent);
    uint64_t old, address = base[lane] + instruction->offset;
    if (address >> WINDOW_SHIFT == SPACE_LOCAL) /* The hardware has no atomics there. */
      ptx_raise(machine, PTX_ILLEGAL_ADDRESS, address);
    if (machine->outcome.fault)
      return;
    if (machine->launch->stress)
      ptx_order_access(machine, instruction, address);
    do
      old = read_bytes(bytes, size);
    while (!replace(bytes, size, old, combine(instruction, old, b[lane], c[lane])));
    ptx_row_of(machine, instruction->out[0])[lane] = old;
  }
}
