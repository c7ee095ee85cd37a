/* The host's side of Lighter's device runtime: a heap, a buffer for output, and a place for a
 * failing kernel's message. A device gets each when the first image that uses it is loaded, and
 * keeps it; its images share them. Any thread may call. */
#pragma once
#include "core/program/program.h"
#include "device/protocol.h"

struct omp_services;

/* Makes what the program needs, and describes it in *layout. *out stays null if nothing. */
lt_status lt_omp_services_provide(const struct lt_program *program, struct lt_gpu_services *layout,
                                  struct omp_services **out);

/* Go round the launch of, and the wait for, each kernel whose layout has an output buffer. The
 * first may wait for other threads' kernels, so the buffer can be emptied; the second prints. */
void lt_omp_output_begin(struct omp_services *services);
void lt_omp_output_end(struct omp_services *services, lt_status outcome);

/* Prints what is there, as after constructors or destructors. Null does nothing. */
void lt_omp_output_flush(struct omp_services *services);

/* After a kernel has failed with `error`: gives what the kernel said instead, if it did. If it
 * ended on purpose, as by Fortran's STOP, prints that, sets *exit_status and gives null. */
LT_COLD lt_status lt_omp_read_abort_record(struct omp_services *services, lt_status error,
                                           int *exit_status);
