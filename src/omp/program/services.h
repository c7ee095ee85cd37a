/* The host's side of Lighter's device runtime: a heap, a buffer for output, and the abort record
 * in which a failing kernel leaves its message. A device gets each when the first image that uses
 * it is loaded, and keeps it for all its images. Any thread may call. */
#pragma once
#include "core/program/program.h"
#include "device/protocol.h"

struct omp_services;

/* Allocates what the program needs, and describes that in *layout. *out stays null if it needs
 * nothing. After a failure the device keeps what was allocated before it, and later calls that need
 * the same service fail too. */
lt_status lt_omp_services_provide(const struct lt_program *program, struct lt_gpu_services *layout,
                                  struct omp_services **out);

/* Returns the device's ICVs for teams, which start as the settings say. */
lt_status lt_omp_services_teams_icvs(struct lt_device *core, struct lt_gpu_teams_icvs **out);

/* For an image that prints: call the first before each launch, and the second once the kernel has
 * finished or failed. Between the two, a thread empties the buffer if it fills. Where it cannot,
 * the first may wait for other threads' kernels instead. The second prints the rest. */
void lt_omp_output_begin(struct omp_services *services);
void lt_omp_output_end(struct omp_services *services, lt_status outcome);

/* Prints what is in the buffer, as after destructors have run. Null does nothing. */
void lt_omp_output_flush(struct omp_services *services);

/* For a kernel that has failed with `error`: returns the message in the abort record instead, if
 * there is one. If the kernel ended the program on purpose, as by Fortran's STOP, this prints its
 * text, sets *exit_status and returns null. */
LT_COLD lt_status lt_omp_read_abort_record(struct omp_services *services, lt_status error,
                                           int *exit_status);
