/* Computes the value that each atomic operation leaves in memory. */
#include "machine.h"
#include "numbers.h"

static uint64_t combine_floats(enum atomic atomic, unsigned size, uint64_t old, uint64_t data) {
  double a = size == 8 ? as_double(old) : as_float((uint32_t)old);
  double b = size == 8 ? as_double(data) : as_float((uint32_t)data);
  double result = atomic == ATOMIC_FLOAT_ADD   ? a + b
                  : atomic == ATOMIC_FLOAT_MIN ? minimum(a, b)
                                               : maximum(a, b);
  return size == 8 ? double_bits(result) : float_bits((float)result);
}

static uint32_t add_halves(uint64_t a, uint64_t b) {
  return gfx_to_half(gfx_from_half((uint32_t)a) + gfx_from_half((uint32_t)b));
}

uint64_t gfx_combine(enum atomic atomic, unsigned size, uint64_t old, uint64_t data,
                     uint64_t second) {
  bool is_less = size == 8 ? (int64_t)data < (int64_t)old : (int32_t)data < (int32_t)old;
  switch (atomic) {
  case ATOMIC_SWAP:
    return data;
  case ATOMIC_COMPARE_SWAP:
    return old == second ? data : old;
  case ATOMIC_ADD:
    return old + data;
  case ATOMIC_SUBTRACT:
    return old - data;
  case ATOMIC_SUBTRACT_FROM:
    return data - old;
  case ATOMIC_SIGNED_MIN:
    return is_less ? data : old;
  case ATOMIC_SIGNED_MAX:
    return is_less ? old : data;
  case ATOMIC_MIN:
    return LESSER(old, data);
  case ATOMIC_MAX:
    return GREATER(old, data);
  case ATOMIC_AND:
    return old & data;
  case ATOMIC_OR:
    return old | data;
  case ATOMIC_XOR:
    return old ^ data;
  case ATOMIC_MASK_OR:
    return (old & ~data) | second;
  case ATOMIC_INCREMENT:
    return old >= data ? 0 : old + 1;
  case ATOMIC_DECREMENT:
    return old == 0 || old > data ? data : old - 1;
  case ATOMIC_HALVES_ADD:
    return add_halves(old, data) | add_halves(old >> 16, data >> 16) << 16;
  default:
    return combine_floats(atomic, size, old, data);
  }
}
