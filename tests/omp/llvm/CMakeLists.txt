# Tests libomptarget's exports, and the calling conventions of each compiler.

set(check_exports "${CMAKE_CURRENT_SOURCE_DIR}/exports.sh" "${LIGHTER_LIB_DIR}")
lighter_test(omp.runtime.sonames COMMAND ${check_exports} LABELS omp)
if(LLVM_22_LIB)
  lighter_test(omp.runtime.exports COMMAND ${check_exports} "${LLVM_22_LIB}/libomptarget.so.22.1"
    LABELS omp)
else()
  lighter_skip(omp.runtime.exports "LLVM 22's libomptarget was not found")
endif()

# This program makes the calls that a compiler would, so it needs no OpenMP compiler.
lighter_kernel_images(by_hand kernels.c NVIDIA EXCLUDE_FROM_ALL
  DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/kernels.h")
lighter_test_program(omp_by_hand LIBS omptarget_23 SOURCES conventions.c
  descriptors.c model.c program.c random_maps.c)
add_dependencies(omp_by_hand by_hand_images cuda_double)
set(image "${CMAKE_CURRENT_BINARY_DIR}/by_hand")
lighter_test(omp.by-hand.cpu COMMAND omp_by_hand cpu "${image}.cpu.so" LABELS omp)
if(LIGHTER_NVIDIA_IMAGES)
  lighter_test(omp.by-hand.double COMMAND omp_by_hand double "${image}.sm_90.cubin"
    ENV "LD_LIBRARY_PATH=${CUDA_DOUBLE_DIR}" CUDA_DOUBLE_DEVICES=sm_90 LABELS omp)
else()
  lighter_skip(omp.by-hand.double "clang-22 or ptxas was not found")
endif()
