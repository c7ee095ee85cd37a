/* Helpers for the tests of what only the CUDA simulator does. */
#pragma once
#include "doubles/cuda/control.h"
#include "harness.h"

extern cuda_double control;
extern const struct CMUnitTest strictness_tests[], control_tests[], warp_tests[];

/* Starts the simulator with these devices, and makes the first one's context current. */
cu_context start_with(const char *devices);
void assert_aborts(void (*action)(void), const char *message);
