set(mandatory OMP_TARGET_OFFLOAD=mandatory)

set(mapping_sources
  classes.cpp constructs.c costs.c globals.c launches.c main.c mappers.c pointers.c strides.c
  structs.c threads.c)
lighter_omp_suite(mapping CXX ENV ${mandatory} SOURCES ${mapping_sources})
foreach(toolchain ${LIGHTER_OMP_TOOLCHAINS})
  if(toolchain MATCHES "-gpu$")
    lighter_test(omp.shape-variables.${toolchain} LABELS omp
      COMMAND "${CMAKE_CURRENT_BINARY_DIR}/mapping.${toolchain}" "the_environment_*"
      ENV ${LIGHTER_OMP_ENV_DOUBLE} ${mandatory} OMP_NUM_TEAMS=5 OMP_TEAMS_THREAD_LIMIT=40)
    # As with Linux's HMM, or on Grace Hopper.
    lighter_test(omp.mapping-pageable.${toolchain} LABELS omp
      COMMAND "${CMAKE_CURRENT_BINARY_DIR}/mapping.${toolchain}" "*pointer*"
      ENV ${LIGHTER_OMP_ENV_DOUBLE} ${mandatory} CUDA_DOUBLE_DEVICES=${first_gpu}:pageable)
  endif()
endforeach()

lighter_omp_suite(shared-memory SOURCES shared_memory.c
  ENV ${mandatory} CUDA_DOUBLE_DEVICES=${first_gpu}:pageable)

lighter_omp_suite(destructors SOURCES destructors.c ENV ${mandatory})
foreach(toolchain ${LIGHTER_OMP_TOOLCHAINS})
  set_tests_properties(omp.destructors.${toolchain} PROPERTIES
    PASS_REGULAR_EXPRESSION "destructor saw 42" FAIL_REGULAR_EXPRESSION "saw.*saw")
endforeach()

lighter_test_program(omp_shape SOURCES shape.c "${PROJECT_SOURCE_DIR}/src/omp/exec/shape.c")
lighter_test(omp.shape COMMAND omp_shape LABELS omp)

# This one needs no OpenMP compiler.
lighter_kernel_images(by_hand by_hand/kernels.c NVIDIA EXCLUDE_FROM_ALL
  DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/by_hand/kernels.h")
lighter_test_program(omp_by_hand LIBS omptarget_23 SOURCES by_hand/conventions.c
  by_hand/descriptors.c by_hand/model.c by_hand/program.c by_hand/random_maps.c)
add_dependencies(omp_by_hand by_hand_images cuda_double)
set(image "${CMAKE_CURRENT_BINARY_DIR}/by_hand")
lighter_test(omp.by-hand.cpu COMMAND omp_by_hand cpu "${image}.cpu.so" LABELS omp)
if(LIGHTER_NVIDIA_IMAGES)
  lighter_test(omp.by-hand.double COMMAND omp_by_hand double "${image}.sm_90.cubin"
    ENV "LD_LIBRARY_PATH=${CUDA_DOUBLE_DIR}" CUDA_DOUBLE_DEVICES=sm_90 LABELS omp)
else()
  lighter_skip(omp.by-hand.double "clang-22 or ptxas was not found")
endif()
