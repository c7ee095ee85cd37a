/* Declares the PTX interpreter. Create a program, parse files, place variables, link, then run.
 * A linked program is read-only, and any number of threads may run its kernels. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct ptx_program ptx_program;

typedef struct {
  uint32_t offset, size;
} ptx_slot;

typedef struct {
  ptx_slot *parameters;
  uint32_t parameter_count;
  uint32_t max_threads, required_block[3]; /* 0 where there is no limit. */
  uint32_t shared_size;                    /* Static shared memory, including its callees'. */
  uint32_t registers, machine_frame;       /* 0 where there is no machine code. */
  bool is_unbounded;                       /* The linker could not tell its stack's size. */
  bool uses_heap;
} ptx_signature;

typedef enum { PTX_GLOBAL, PTX_SHARED, PTX_KERNEL, PTX_FUNCTION } ptx_symbol_kind;

typedef struct ptx_symbol {
  const char *name;
  ptx_symbol_kind kind; /* Constants count as global. */
  bool is_defined, is_weak;
  bool is_hidden;   /* For the loader's own use. */
  uint64_t address; /* The loader sets it for each defined global, before linking. */
  uint64_t size, alignment;
  unsigned char *initial; /* Null for zeros. Complete after linking. */
  ptx_signature signature;
  struct ptx_code *code;
  const struct ptx_symbol *visitor; /* The kernel whose needs were last summed through here. */
  struct ptx_symbol *next;
} ptx_symbol;

typedef struct {
  int version; /* 85 for 8.5 */
  int sm;      /* 0 if no target follows the version. */
  char suffix;
} ptx_header;

/* Returns false if the text does not open like PTX. */
bool ptx_read_header(const char *text, ptx_header *out);

ptx_program *ptx_create(void);
void ptx_destroy(ptx_program *program);
/* Zeroed memory that lives as long as the program. */
void *ptx_allocate(ptx_program *program, size_t size);
ptx_symbol *ptx_symbols(const ptx_program *program);
/* Adds a defined symbol that no PTX describes. */
ptx_symbol *ptx_declare(ptx_program *program, const char *name, ptx_symbol_kind kind);

/* When either returns false, ptx_error says why. An instruction that exists but is not modelled is
 * no error: it aborts when a thread reaches it. */
bool ptx_parse(ptx_program *program, const char *text);
bool ptx_is_complete(ptx_program *program);
const char *ptx_error(const ptx_program *program);
void ptx_link(ptx_program *program);

/* A range of device addresses, and the host memory that holds its contents. */
typedef struct {
  uint64_t start, size;
  unsigned char *bytes;
} ptx_span;

typedef struct {
  const ptx_program *program;
  const ptx_symbol *kernel;
  uint32_t grid[3], block[3], dynamic_shared, multiprocessors, number;
  uint32_t stack_limit; /* For the machine frames of an unbounded kernel. */
  unsigned char *parameters;
  uint32_t parameters_size;
  void *device; /* Passed to the three functions below. */
  bool (*find)(void *device, uint64_t address, ptx_span *out);
  uint64_t (*allocate)(void *device, uint64_t size);
  bool (*release)(void *device, uint64_t address);
  void (*print)(const char *text, size_t size);
  uint64_t stress;    /* If not 0, seeds the scheduler and checks fences. */
  bool poisons_races; /* An unfenced load returns poison instead of aborting. */
} ptx_launch;

typedef enum {
  PTX_NO_FAULT,
  PTX_ILLEGAL_ADDRESS,
  PTX_MISALIGNED_ADDRESS,
  PTX_INVALID_PC,
  PTX_TRAPPED,
  PTX_ASSERTED,
} ptx_fault;

typedef struct {
  ptx_fault fault;
  uint64_t address;
  const char *instruction;
} ptx_outcome;

/* Runs the blocks one after another, up to the first fault. */
ptx_outcome ptx_run(const ptx_launch *launch);
