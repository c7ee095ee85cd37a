/* Declares what the vector unit's decoder, its executor and its tables of operations share. */
#pragma once
#include "machine.h"
#include "numbers.h"

/* Opcodes are numbered as VOP3 numbers them. The last two are added to one to name a variant. */
enum { VOP2 = 0x100, VOP1 = 0x140, VOP3P = 0x380, SATURATING = 0x400, REASSIGNED = 0x800 };

enum trait {
  READS_MASK = 1,    /* `mask` is a lane's bit of VCC, or of the third source in VOP3 */
  WRITES_MASK = 2,   /* `flag` becomes a lane's bit of VCC, or of the scalar result in VOP3 */
  ACCUMULATES = 4,   /* the third source is the result's register */
  LITERAL_B = 8,     /* a literal is the second source, and pushes the other to third */
  LITERAL_C = 16,    /* a literal is the third source */
  KEEPS_HALF = 32,   /* a 16-bit result leaves the rest of its register alone */
  FLUSHES = 64,      /* denormals count as zero in any mode */
  TAKES_SIGNS = 128, /* integer sources may have abs and neg */
};

/* The processors that lack an operation are part of its traits. */
#define ONLY(processors) ((15 & ~(processors)) << 8)

/* One operation on lanes 0 to `count`, a multiple of 4. Inactive lanes among them are computed too,
 * so no expression may trap. */
struct lanes {
  const uint32_t *sources[3];
  uint64_t mask;
  size_t count;
  unsigned predicate;
};

struct operation {
  void (*run)(const struct lanes *lanes, uint32_t *restrict result, uint32_t *restrict flags);
  uint16_t opcode, traits;
  uint8_t result, sources[3];
};

/* Each ends with an entry whose `run` is null. */
extern const struct operation gfx_integer_operations[], gfx_floating_operations[];

void gfx_run_vector(struct wave *wave, struct instruction *instruction);

/* lanes.c. Decodes the instructions that move whole values between lanes or register files, from
 * an opcode, a result and two source codes; returns false for any other. */
bool gfx_decode_lane_move(struct machine *machine, unsigned opcode, unsigned result,
                          const unsigned codes[2]);

/* The lane from which DPP's `control` makes `lane` read: -1 for none, -2 if it is unknown. */
int gfx_dpp_lane(unsigned control, int lane);

#define GET_NONE(from, i) 0
#define GET_U16(from, i) ((uint16_t)(from)[i])
#define GET_I16(from, i) ((int16_t)(from)[i])
#define GET_F16(from, i) gfx_from_half((from)[i])
#define GET_U32(from, i) ((from)[i])
#define GET_I32(from, i) ((int32_t)(from)[i])
#define GET_F32(from, i) as_float((from)[i])
#define GET_U64(from, i) ((from)[i] | (uint64_t)(from)[(i) + LANES] << 32)
#define GET_I64(from, i) ((int64_t)GET_U64(from, i))
#define GET_F64(from, i) as_double(GET_U64(from, i))

#define BITS_NONE(value) (value)
#define BITS_U16(value) (value)
#define BITS_I16(value) ((uint16_t)(value))
#define BITS_F16(value) gfx_to_half(value)
#define BITS_U32(value) (value)
#define BITS_I32(value) ((uint32_t)(value))
#define BITS_F32(value) float_bits(value)
#define BITS_U64(value) (value)
#define BITS_I64(value) ((uint64_t)(value))
#define BITS_F64(value) double_bits(value)

/* A table's line is X(opcode, name, result, a, b, c, traits, expression). The inner loop has a
 * fixed length so that compilers vectorise it at -O2. */
#define DEFINE_OPERATION(opcode, name, R, A, B, C, traits, expression)   \
  static void name(const struct lanes *lanes, uint32_t *restrict result, \
                   uint32_t *restrict flags) {                           \
    const struct lanes in = *lanes;                                      \
    for (size_t first = 0; first < in.count; first += 4)                 \
      for (size_t i = 0; i < 4; i++) {                                   \
        size_t lane = first + i;                                         \
        value_##A a = GET_##A(in.sources[0], lane);                      \
        value_##B b = GET_##B(in.sources[1], lane);                      \
        value_##C c = GET_##C(in.sources[2], lane);                      \
        uint32_t mask = gfx_spread[in.mask >> first & 15][i], flag = 0;  \
        (void)a, (void)b, (void)c, (void)mask;                           \
        uint64_t value = BITS_##R((value_##R)(expression));              \
        if ((R) != NONE)                                                 \
          result[lane] = (uint32_t)value;                                \
        if ((R) >= U64)                                                  \
          result[lane + LANES] = (uint32_t)(value >> 32);                \
        if ((traits) & WRITES_MASK)                                      \
          flags[lane] = flag;                                            \
      }                                                                  \
  }

#define LIST_OPERATION(opcode, name, R, A, B, C, traits, expression) \
  {name, opcode, traits, R, {A, B, C}},

/* A comparison's opcode has a bit for each relation that satisfies it. */
#define RELATION(a, b) ((uint32_t)((a) < (b)) | ((a) == (b)) << 1 | ((a) > (b)) << 2)
