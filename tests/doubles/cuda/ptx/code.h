/* Defines decoded PTX, which the parser writes and the interpreter runs.
 *
 * Every operand is a row: one 64-bit value for each lane of a warp. The bits of a value above its
 * type's width are arbitrary; an operation that depends on them clears or extends them first. */
#pragma once
#include "../support.h"
#include "ptx.h"

enum { LANES = 32 };
typedef uint64_t ptx_row[LANES];

typedef enum { BANK_CONSTANT, BANK_FRAME, BANK_WARP, BANK_BLOCK, BANKS } ptx_bank;

/* A zeroed operand is the constant 0. */
typedef struct {
  ptx_bank bank;
  uint32_t row;
} ptx_operand;

/* Each call's rows start with these, and go on with its registers. */
enum {
  FRAME_CALL,  /* The instruction that made the call. */
  FRAME_START, /* Where its locals and parameters start on the thread's stack. */
  FRAME_DEPTH, /* The bytes of stack that the machine code would have in use. */
  FRAME_CARRY,
  FRAME_SCRATCH,
  FRAME_REGISTERS = FRAME_SCRATCH + 8,
};

enum {
  WARP_TID,
  WARP_LANEID = WARP_TID + 3,
  WARP_WARPID,
  WARP_LANEMASK_EQ,
  WARP_LANEMASK_LT,
  WARP_LANEMASK_LE,
  WARP_LANEMASK_GT,
  WARP_LANEMASK_GE,
  WARP_ROWS,
};

enum {
  BLOCK_NTID,
  BLOCK_CTAID = BLOCK_NTID + 3,
  BLOCK_NCTAID = BLOCK_CTAID + 3,
  BLOCK_DYNAMIC_SHARED = BLOCK_NCTAID + 3,
  BLOCK_SMID,
  BLOCK_NSMID,
  BLOCK_GRIDID,
  BLOCK_ROWS,
};

/* The top byte of a generic address is one of the first five. */
typedef enum {
  SPACE_GLOBAL,
  SPACE_SHARED,
  SPACE_LOCAL,
  SPACE_KERNEL_PARAMETER,
  SPACE_CODE,
  SPACE_GENERIC,
} ptx_space;

enum { WINDOW_SHIFT = 56, SHARED_START = 1024, CODE_SPACING = 16 };
static inline uint64_t ptx_window(ptx_space space) { return (uint64_t)space << WINDOW_SHIFT; }

typedef struct {
  char kind; /* The first letter of its name: b, u, s, f or p. */
  uint8_t bits;
} ptx_type;

static inline uint64_t ptx_mask(ptx_type type) { return UINT64_MAX >> (64 - type.bits); }
static inline uint64_t ptx_sign(ptx_type type) {
  return (uint64_t)(type.kind == 's') << (type.bits - 1);
}
static inline uint64_t ptx_extend(uint64_t value, ptx_type type) {
  return ((value & ptx_mask(type)) ^ ptx_sign(type)) - ptx_sign(type);
}

typedef enum {
  /* These actions keep a group of lanes together. */
  DO_COMPUTE,
  DO_LOAD,
  DO_STORE,
  DO_ATOMIC,
  DO_FENCE,
  DO_ACTIVEMASK,
  /* These actions may split a group, make it wait or end it. */
  DO_BRANCH,
  DO_CALL,
  DO_RETURN,
  DO_EXIT,
  DO_TRAP,
  DO_SLEEP,
  DO_COLLECTIVE, /* in: value, member mask, then a shuffle's lane and clamp */
  DO_BARRIER,    /* in: predicate, barrier, thread count or 0 */
  DO_UNMODELLED,
} ptx_action;

typedef enum {
  ATOMIC_ADD,
  ATOMIC_MIN,
  ATOMIC_MAX,
  ATOMIC_AND,
  ATOMIC_OR,
  ATOMIC_XOR,
  ATOMIC_EXCH,
  ATOMIC_CAS,
  ATOMIC_INC,
  ATOMIC_DEC,
} ptx_atomic;

typedef enum {
  SHUFFLE_UP,
  SHUFFLE_DOWN,
  SHUFFLE_BUTTERFLY,
  SHUFFLE_INDEX,
  VOTE_ALL,
  VOTE_ANY,
  VOTE_UNIFORM,
  VOTE_BALLOT,
  VOTE_COUNT,
  MATCH_ANY,
  ONLY_WAIT,
} ptx_collective;

typedef struct ptx_instruction ptx_instruction;

/* Lanes `first` to `end` of the rows that an operation reads and writes. */
typedef struct {
  uint64_t *out;
  const uint64_t *in[4];
  unsigned first, end;
} ptx_lanes;

typedef void ptx_compute(const ptx_instruction *instruction, const ptx_lanes *lanes);

/* Slots in the frame of the caller, whose in[0] holds the address of the callee. */
typedef struct {
  ptx_slot *arguments, result;
  uint32_t argument_count;
} ptx_call;

struct ptx_instruction {
  ptx_action action;
  bool is_guarded, guard_is_negated;
  ptx_operand guard, out[4], in[4];
  ptx_type type, source_type;

  ptx_compute *compute;
  int rounding; /* An FE_* mode from fenv.h. */
  bool rounds_to_integer, flushes, saturates;

  ptx_space space;
  ptx_operand address;
  uint64_t offset;
  unsigned elements;
  unsigned used_bytes;     /* How many of a load's first bytes matter; 0 for all. */
  bool is_strong;          /* Atomic or volatile. */
  bool acquires, releases; /* Orders accesses with other blocks. */
  bool is_aligned;         /* All threads must reach the barrier at this instruction. */

  unsigned variant; /* A ptx_atomic or ptx_collective. */
  int32_t jump;     /* Relative to this instruction. */
  const ptx_call *call;
  const struct ptx_code *owner;
  const char *opcode;
};

typedef struct ptx_use {
  ptx_symbol *symbol; /* Null for whatever an indirect call may reach. */
  struct ptx_use *next;
} ptx_use;

typedef struct ptx_code {
  ptx_instruction *instructions;
  uint32_t instruction_count, row_count;
  uint32_t frame_size, frame_alignment;
  ptx_slot result;
  ptx_use *uses;
} ptx_code;

/* A number, plus the address of a symbol if there is one. */
typedef struct {
  const ptx_symbol *symbol;
  uint64_t number;
} ptx_value;

/* Bytes of a variable's initial contents that depend on an address. */
typedef struct ptx_relocation {
  ptx_symbol *variable;
  ptx_slot slot;
  ptx_value value;
  unsigned shift;
  struct ptx_relocation *next;
} ptx_relocation;

typedef struct ptx_scope {
  struct ptx_scope *parent, *older;
  void *names;
} ptx_scope;

struct ptx_program {
  struct ptx_chunk *chunks;
  ptx_scope linkage, *newest_scope;
  ptx_symbol *symbols;
  ptx_relocation *relocations;
  ptx_value *values;
  uint32_t value_count;
  char error[256];

  /* Set by linking. */
  ptx_row *constants;
  const ptx_symbol **functions;
  uint32_t function_count;
  uint64_t code_start;
  uint32_t dynamic_shared_start;
};

/* Makes room for one more element in an array that only this function has allocated. */
void *ptx_grow(ptx_program *program, void *array, size_t count, size_t element_size);
char *ptx_copy_text(ptx_program *program, const char *text, size_t length);
ptx_operand ptx_constant(ptx_program *program, ptx_value value);

/* An operation that works lane by lane, under its opcode without types, rounding and the like. */
typedef struct {
  const char *name;
  unsigned inputs;
  ptx_compute *compute, *compute_f64; /* For floating point, `compute` is the 32-bit form. */
} ptx_operation;

const ptx_operation *ptx_integer_operation(const char *name);
const ptx_operation *ptx_floating_operation(const char *name);
ptx_compute ptx_convert;

/* The functions that the driver supplies to device code. */
bool ptx_is_library_function(const char *name);
