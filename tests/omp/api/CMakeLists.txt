# Tests OpenMP's device routines and the `interop` construct.

set(two_devices LIGHTER_CPU_DEVICES=2 CUDA_DOUBLE_DEVICES=${first_gpu},${first_gpu})
lighter_omp_suite(routines SOURCES routines.c ENV ${two_devices})
lighter_omp_suite(interop SOURCES interop.c ENV ${two_devices})
