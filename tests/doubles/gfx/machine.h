/* Declares the interpreter's state for one dispatch, which belongs to the thread that runs it. */
#pragma once
#include <setjmp.h>
#include <string.h>

#include "gfx.h"

enum { LANES = 64 };

/* One vector register. A 64-bit value has its high half in the next row. */
typedef uint32_t row[LANES];

/* The initial value of registers and memory: a NaN in every width, and never a valid address. */
#define POISON 0xfff5fdadu

enum processor { GFX906 = 1, GFX908 = 2, GFX90A = 4, GFX942 = 8 };

/* Operand codes. Those below SCALAR_COUNT index a wave's `scalars`. */
enum {
  FLAT_SCRATCH = 102,
  VCC = 106,
  M0 = 124,
  EXEC = 126,
  SCALAR_COUNT = 128,
  LITERAL = 255,
  FIRST_VECTOR = 256,
};

/* Bits of the MODE register. */
enum {
  MODE_ROUNDING = 0xf,
  MODE_SINGLE_DENORMAL_SOURCES = 0x10,
  MODE_SINGLE_DENORMAL_RESULTS = 0x20,
  MODE_OTHER_DENORMALS = 0xc0,
};

enum type { NONE, U16, I16, F16, U32, I32, F32, U64, I64, F64 };

static inline unsigned words_of(enum type type) { return type >= U64 ? 2 : type != NONE; }

static inline uint32_t bits(uint64_t word, unsigned first, unsigned count) {
  return (uint32_t)(word >> first & ((1ull << count) - 1));
}

static inline int32_t signed_bits(uint64_t word, unsigned first, unsigned count) {
  return (int32_t)((int64_t)(word << (64 - first - count)) >> (64 - count));
}

struct operand {
  enum { CONSTANT, SCALAR, SCALAR_PAIR, CONDITION, VECTOR } kind;
  unsigned index;
  uint64_t value;
};

/* The part of a register that an operand names, as SDWA numbers them. */
enum part { BYTE_0, BYTE_1, BYTE_2, BYTE_3, WORD_0, WORD_1, DWORD };

struct source {
  struct operand operand;
  uint8_t type, part;
  bool sign_extends, absolute, negates, widens; /* `widens` is from half to single precision */
  bool is_plain;                                /* none of those, and the whole register */
};

struct vector_fields {
  const struct operation *operation;
  struct source sources[2][3]; /* the second three are for the high half of a packed operation */
  struct operand mask;         /* the carry-in bits, or the bits that select */
  unsigned result, mask_result;
  uint8_t part, predicate, scale;
  enum { REST_ZERO, REST_SIGN, REST_KEPT } rest;
  bool clamps, is_packed, sets_exec;
  uint32_t dpp; /* the instruction's second word, if it is DPP */
  bool has_dpp;
};

enum atomic {
  ATOMIC_SWAP,
  ATOMIC_COMPARE_SWAP,
  ATOMIC_ADD,
  ATOMIC_SUBTRACT,
  ATOMIC_SIGNED_MIN,
  ATOMIC_MIN,
  ATOMIC_SIGNED_MAX,
  ATOMIC_MAX,
  ATOMIC_AND,
  ATOMIC_OR,
  ATOMIC_XOR,
  ATOMIC_INCREMENT,
  ATOMIC_DECREMENT,
  ATOMIC_SUBTRACT_FROM,
  ATOMIC_MASK_OR,
  ATOMIC_FLOAT_ADD,
  ATOMIC_FLOAT_MIN,
  ATOMIC_FLOAT_MAX,
  ATOMIC_HALVES_ADD,
};

/* The memory operation that each lane performs at its address. */
struct transfer {
  enum { NO_TRANSFER, LOAD, STORE, ATOMIC } kind;
  uint8_t size;
  bool is_signed;
  enum { WHOLE, LOW_HALF, HIGH_HALF } half; /* of the register */
  enum atomic atomic;
  bool returns;
  unsigned data, second_data, result; /* rows */
};

struct memory_fields {
  struct transfer transfer;
  struct operand base, offset; /* each is the constant 0 if absent */
  int32_t displacements[2];
  unsigned resource; /* the first scalar of a buffer's descriptor */
  bool is_wide;      /* `offset` has 64 bits */
};

struct scalar_fields {
  struct operand a, b;
  unsigned result;
  uint32_t immediate;
  struct instruction *target;
};

struct wave;

struct instruction {
  void (*run)(struct wave *wave, struct instruction *instruction);
  struct instruction *next;
  uint64_t address;
  uint32_t words[2];
  unsigned length; /* in words; 0 until it is first run */
  union {
    struct scalar_fields scalar;
    struct vector_fields vector;
    struct memory_fields memory;
  };
  struct instruction *same_bucket;
};

struct wave {
  uint32_t scalars[SCALAR_COUNT];
  uint32_t mode;
  bool scc, is_indexing;
  enum { RUNNING, YIELDED, AT_BARRIER, ENDED } state;
  unsigned loops_left; /* backward jumps until its turn ends */
  struct instruction *next;
  row *vectors;

  /* Row n has bytes 4n to 4n+3 of each lane. Rows are made and poisoned when first touched. */
  row *scratch;
  unsigned scratch_rows, scratch_capacity;

  unsigned number; /* within the group */
  struct group *group;
  struct machine *machine;
};

struct group {
  struct group *next;
  uint64_t number;
  unsigned char *lds;
  unsigned wave_count;
  struct wave waves[];
};

/* The properties of a dispatch, from its packet and its kernel descriptor. */
struct kernel {
  uint32_t grid[3], group_size[3], group_count[3];
  uint32_t private_size, lds_size;
  uint32_t mode, setup;                  /* `setup` is COMPUTE_PGM_RSRC2 */
  unsigned vector_count, register_count; /* accumulation registers lie between the two */
  uint32_t user_scalars[32];
  uint64_t entry;
};

static inline unsigned waves_per_group(const struct kernel *kernel) {
  return (kernel->group_size[0] * kernel->group_size[1] * kernel->group_size[2] + LANES - 1) /
         LANES;
}

enum { SPAN_COUNT = 16, BUCKET_COUNT = 1024 };

struct machine {
  const struct gfx_dispatch *dispatch;
  enum processor processor;
  struct kernel kernel;

  struct instruction *current, *buckets[BUCKET_COUNT];
  struct gfx_span spans[GFX_EXECUTE + 1][SPAN_COUNT];
  unsigned spans_made[GFX_EXECUTE + 1];
  struct group *resident, *spare;

  /* The scheduler uses these to tell progress from waiting, and clears both. */
  bool has_changed_memory, has_read_global;

  struct gfx_outcome outcome;
  jmp_buf stop;
};

/* stop.c. Each ends the dispatch, naming the current instruction, and returns from gfx_run. */
_Noreturn void gfx_stop(struct machine *machine, enum gfx_status status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
_Noreturn void gfx_refuse(struct machine *machine, const char *what);
_Noreturn void gfx_fault(struct machine *machine, uint64_t address, enum gfx_access access,
                         const char *why);

/* Like realloc, but stops the dispatch if it fails. */
void *gfx_resize(struct machine *machine, void *block, size_t size);

/* kernel.c */
void gfx_read_kernel(struct machine *machine);
void gfx_start_group(struct machine *machine, struct group *group, uint64_t number);

/* The scratch address that is shown to the code that sets up a wave's descriptor and
 * FLAT_SCRATCH. */
#define SCRATCH_BASE 0x5c0000000000ull
static inline uint32_t scratch_offset_of(const struct wave *wave) {
  return (wave->number + 1) << 24;
}

/* schedule.c */
void gfx_run_groups(struct machine *machine);
void gfx_free_groups(struct machine *machine);
uint64_t gfx_nanoseconds(void);

/* code.c. The machine owns instructions, and decodes each when it first runs. */
struct instruction *gfx_instruction_at(struct machine *machine, uint64_t address);
void gfx_free_code(struct machine *machine);

/* These decode the current instruction's operands, and stop the dispatch at an invalid one. */
uint32_t gfx_second_word(struct machine *machine);
struct operand gfx_operand(struct machine *machine, unsigned code, enum type type);
unsigned gfx_scalar_register(struct machine *machine, unsigned code, unsigned count);
unsigned gfx_vector_register(struct machine *machine, unsigned number, unsigned count,
                             bool accumulates);

/* Each fills in the current instruction from its first word. */
void gfx_decode_scalar(struct machine *machine, uint32_t word);
bool gfx_decode_control(struct machine *machine, uint32_t word); /* false for another encoding */
void gfx_decode_vector(struct machine *machine, uint32_t word);
void gfx_decode_scalar_memory(struct machine *machine, uint32_t word);
void gfx_decode_flat(struct machine *machine, uint32_t word);
void gfx_decode_buffer(struct machine *machine, uint32_t word);
void gfx_decode_lds(struct machine *machine, uint32_t word);

/* control.c. Orders this thread's accesses, for whatever waits or flushes a cache. */
void gfx_run_fence(struct wave *wave, struct instruction *instruction);

/* memory.c */
enum space { GLOBAL, LDS, PRIVATE, FLAT };
void gfx_read(struct machine *machine, uint64_t address, enum gfx_access access, void *bytes,
              size_t size);
void gfx_transfer(struct wave *wave, const struct transfer *transfer, enum space space,
                  const uint64_t addresses[LANES], uint64_t lanes);

/* A fast path for private memory when all active lanes share an offset. Returns false if it does
 * not apply. */
bool gfx_transfer_rows(struct wave *wave, const struct transfer *transfer, uint32_t offset);
void gfx_check_flat_scratch(struct wave *wave);

/* addressing.c. Checks a transfer's register numbers, and turns them into rows. */
void gfx_set_transfer_registers(struct machine *machine, struct transfer *transfer, unsigned data,
                                unsigned second_data, unsigned result, bool accumulates);

/* atomic.c. What an atomic operation of `size` bytes leaves in memory. */
uint64_t gfx_combine(enum atomic atomic, unsigned size, uint64_t old, uint64_t data,
                     uint64_t second);

static inline uint64_t pair_at(const struct wave *wave, unsigned index) {
  return wave->scalars[index] | (uint64_t)wave->scalars[index + 1] << 32;
}

static inline void set_pair(struct wave *wave, unsigned index, uint64_t value) {
  wave->scalars[index] = (uint32_t)value;
  wave->scalars[index + 1] = (uint32_t)(value >> 32);
}

/* The value of any operand but a vector. */
static inline uint64_t scalar_value(const struct wave *wave, const struct operand *operand) {
  if (operand->kind == CONSTANT)
    return operand->value;
  if (operand->kind == SCALAR)
    return wave->scalars[operand->index];
  if (operand->kind == SCALAR_PAIR)
    return pair_at(wave, operand->index);
  return operand->index ? !pair_at(wave, operand->index) : wave->scc;
}

static inline void poison(void *words, size_t count) {
  for (size_t i = 0; i < count; i++)
    ((uint32_t *)words)[i] = POISON;
}

#define EACH_ACTIVE_LANE(lane, mask)                                                 \
  for (uint64_t left_ = (mask), lane; left_ && ((lane) = __builtin_ctzll(left_), 1); \
       left_ &= left_ - 1)

/* For each 4 bits of a mask, a word of ones or zeros for each bit. */
extern const uint32_t gfx_spread[16][4];

static inline void merge_row(uint32_t *restrict to, const uint32_t *restrict from, uint64_t mask) {
  if (mask == UINT64_MAX) {
    memcpy(to, from, sizeof(row));
    return;
  }
  for (; mask; mask >>= 4, to += 4, from += 4)
    for (int i = 0; i < 4; i++)
      to[i] ^= (to[i] ^ from[i]) & gfx_spread[mask & 15][i];
}
