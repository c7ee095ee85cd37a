/* Reads cubins and fatbins. Like the real driver, these functions are given no size and trust the
 * image's offsets. */
#pragma once
#include "ptx/ptx.h"

typedef struct {
  int sm;
  char suffix; /* 'a', 'f' or 0 */
} architecture;

bool is_elf(const void *image);
bool is_fatbin(const void *image);

/* Returns false if the ELF file is not a cubin. */
bool cubin_architecture(const void *cubin, architecture *out);
bool cubin_suits(architecture built_for, int device_sm);
bool ptx_suits(architecture written_for, int device_sm);

/* Returns the cubin's nth embedded PTX file, which the caller frees, or null past the last. */
char *cubin_ptx(const void *cubin, unsigned nth);
bool cubin_defines(const void *cubin, const char *name);

/* cubin_needs returns what each thread needs: the bytes of a function's own frame, the bytes of a
 * kernel's whole stack (UINT32_MAX if the linker could not tell), or a number of registers. It
 * returns 0 if the cubin does not say. */
typedef enum { CUBIN_FRAME = 0x11, CUBIN_STACK = 0x12, CUBIN_REGISTERS = 0x2f } cubin_need;
uint32_t cubin_needs(const void *cubin, const char *name, cubin_need need);

/* For a cubin without PTX: declares its variables, and its kernels without their code. */
void cubin_declare_symbols(const void *cubin, ptx_program *program);

/* Returns the member that suits the device best, or null. */
const void *fatbin_choose(const void *fatbin, int device_sm);
