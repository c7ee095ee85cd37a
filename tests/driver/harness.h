/* Helpers that call whichever libcuda.so.1 the loader finds. Each case runs in its own process,
 * because a fault is permanent and the driver reads its settings only once. */
#pragma once
#include "doubles/cuda/api.h"
#include "support/cases.h"

#include <stdbool.h>

/* NOLINTNEXTLINE(bugprone-macro-parentheses): the arguments form a declarator. */
#define DRIVER_MEMBER(name, suffix, parameters) cu_result(*name) parameters;
extern struct driver {
  ALL_CUDA_FUNCTIONS(DRIVER_MEMBER)
} cu;

enum { KIB = 1 << 10, MIB = 1 << 20 };

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))
#define OK(call) assert_int_equal(cu.call, LT_CUDA_SUCCESS)
#define GIVES(error, call) assert_int_equal(cu.call, LT_CUDA_ERROR_##error)
#define PTX_HEADER ".version 7.0\n.target sm_70\n.address_size 64\n"

/* Each list ends with a zeroed entry. Returns the exit status. */
int run_isolated(const struct CMUnitTest *const *lists, size_t count);

/* Fills `cu` without starting the driver. Returns false if it is missing. */
bool open_driver(void);
/* Starts the driver, and makes the device's primary context current. */
cu_context start(cu_device device);
int attribute(cu_enum which);
int device_sm(void);

/* If the variable PTXAS names the assembler, it must accept the text too. */
cu_module load_ptx(const char *text);
/* The contents of a file that the build made, valid until the next call. Skips if it is absent. */
const void *read_image(const char *name);
cu_function kernel(cu_module module, const char *name);
/* A kernel whose body finds its one parameter in %out, %tid.x in %t, and spare registers %p<4>,
 * %r<8> and %d<8>. `declarations` come before it. */
cu_function kernel_from(const char *declarations, const char *body);

cu_stream new_stream(void);
cu_event new_event(void);
cu_address device_zeros(size_t size);
void *pinned_zeros(size_t size);
cu_result launch(cu_function function, unsigned blocks, unsigned threads, cu_stream stream,
                 cu_address argument);
/* Runs a kernel over `size` bytes of zeros, waits, and downloads them if that succeeded. */
cu_result run(cu_function function, unsigned blocks, unsigned threads, void *out, size_t size);

/* Runs `action` in a child with its standard output and error captured. Returns the wait status. */
int run_in_child(void (*action)(void), char *output, size_t size);
