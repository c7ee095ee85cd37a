# The benchmark of lighter/kernel.h on the CPU device. It is not built by default:
# `cmake --build BUILD --target bench_kernels` builds and runs it. harness/ builds the other
# programs.
find_package(OpenMP QUIET COMPONENTS C)
if(NOT OpenMP_C_FOUND)
  add_custom_target(bench_kernels VERBATIM
    COMMAND sh -c "echo 'bench_kernels needs a C compiler with OpenMP' >&2 && exit 1")
  return()
endif()

lighter_kernel_images(loops kernels/loops.c EXCLUDE_FROM_ALL DEPENDS kernels/blur.h)
add_executable(kernels_benchmark EXCLUDE_FROM_ALL kernels/main.c kernels/openmp.c measure.c)
target_include_directories(kernels_benchmark PRIVATE . "${PROJECT_SOURCE_DIR}/examples")
target_link_libraries(kernels_benchmark PRIVATE lighter_ol OpenMP::OpenMP_C)
add_dependencies(kernels_benchmark loops_images)
add_custom_target(bench_kernels USES_TERMINAL
  COMMAND kernels_benchmark "${CMAKE_CURRENT_BINARY_DIR}/loops.cpu.so")
