# Tests the profile, the trace and the check, on the CPU device and on the CUDA simulator. There is a
# script for each part. Most run one OpenMP program, `diagnosed`, which holds all the cases.

foreach(variable TOOLCHAINS GPUS)
  get_directory_property(LIGHTER_OMP_${variable} DIRECTORY ../omp DEFINITION LIGHTER_OMP_${variable})
endforeach()
string(REGEX MATCH "^[^,]+" first_gpu ${LIGHTER_OMP_GPUS})

lighter_kernel_images(client programs/client_kernels.c NVIDIA)
add_executable(diagnostics_client programs/client.c)
target_link_libraries(diagnostics_client PRIVATE lighter_ol Threads::Threads)
target_include_directories(diagnostics_client PRIVATE "${PROJECT_SOURCE_DIR}/examples")
add_dependencies(diagnostics_client client_images cuda_double lighter_tool)

set(workloads programs/main.c programs/workloads.c)
foreach(toolchain 22-cpu 19-gpu)
  if(NOT toolchain IN_LIST LIGHTER_OMP_TOOLCHAINS)
    lighter_skip(diagnostics.${toolchain} "there is no toolchain ${toolchain}")
    continue()
  endif()
  lighter_omp_program(diagnosed.${toolchain} TOOLCHAIN ${toolchain} FLAGS -g CXX
    SOURCES ${workloads} programs/check/correct.c programs/check/mistakes.c
      programs/check/lambdas.cpp)
  lighter_omp_program(heat.${toolchain} TOOLCHAIN ${toolchain} FLAGS -lm
    SOURCES "${PROJECT_SOURCE_DIR}/examples/heat.c")
  set(parts check client profile trace)
  if(toolchain STREQUAL 22-cpu)
    lighter_omp_program(diagnosed.plain TOOLCHAIN ${toolchain} SOURCES ${workloads})
    list(APPEND parts files)
  endif()
  foreach(part ${parts})
    lighter_script_test(diagnostics.${part}.${toolchain} test_${part}.py
      ENV TEST_TOOLCHAIN=${toolchain} TEST_GPU=${first_gpu})
  endforeach()
endforeach()
