# Tests OpenMP's device routines and the `interop` construct.

set(two_devices LIGHTER_CPU_DEVICES=2 CUDA_DOUBLE_DEVICES=${first_gpu},${first_gpu})
lighter_omp_suite(routines SOURCES routines.c ENV ${two_devices})
lighter_omp_suite(interop SOURCES interop.c ENV ${two_devices})

set(unusual_gpus CUDA_DOUBLE_DEVICES=${first_gpu}:pageable,${first_gpu}:mig)
lighter_omp_suite(beside_cuda SOURCES beside_cuda.c ONLY "^22-gpu$" ENV ${unusual_gpus})
if(TARGET omp_beside_cuda.22-gpu)
  add_dependencies(omp_beside_cuda.22-gpu cuda_double_old)
  lighter_test(omp.beside_cuda.old-driver COMMAND "${CMAKE_CURRENT_BINARY_DIR}/beside_cuda.22-gpu"
    ENV TEST_DEVICE=double ${unusual_gpus} "LD_LIBRARY_PATH=${LIGHTER_LIB_DIR}:${CUDA_DOUBLE_OLD_DIR}"
    LABELS omp)
endif()
