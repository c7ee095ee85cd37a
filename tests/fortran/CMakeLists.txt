# Builds and runs Fortran programs. Each checks its own answers, and that it did not run on the host.

set(cpu_triple x86_64-pc-linux-gnu)
set(cpu_flags -fopenmp -fopenmp-targets=${cpu_triple})
set(jacobi "${PROJECT_SOURCE_DIR}/examples/jacobi.f90")
foreach(device CPU DOUBLE)
  get_directory_property(env_${device} DIRECTORY ../omp DEFINITION LIGHTER_OMP_ENV_${device})
endforeach()

# fortran_program(NAME COMMAND ... SOURCES ... [DEPENDS ...]) builds NAME.dir/program, as the target
# fortran_NAME. Its modules go to that folder too.
function(fortran_program name)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "" "" "COMMAND;SOURCES;DEPENDS")
  set(folder "${CMAKE_CURRENT_BINARY_DIR}/${name}.dir")
  file(MAKE_DIRECTORY "${folder}")
  list(TRANSFORM ARG_SOURCES PREPEND "${CMAKE_CURRENT_SOURCE_DIR}/" REGEX "^[^/]")
  add_custom_command(OUTPUT "${folder}/program" DEPENDS ${ARG_SOURCES} ${ARG_DEPENDS} VERBATIM
    WORKING_DIRECTORY "${folder}" COMMAND ${ARG_COMMAND} ${ARG_SOURCES} -o program)
  add_custom_target(fortran_${name} ALL DEPENDS "${folder}/program")
  add_dependencies(fortran_${name} omptarget)
endfunction()

# cpu_test(NAME SOURCES ... [PLAIN] [RUNNER script]) builds with stock flang, as docs/fortran.md says.
# PLAIN leaves out optimisation and loops.bc, so that the loops are libomptarget's.
function(cpu_test name)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "PLAIN" "RUNNER" "SOURCES")
  set(test fortran.${name}.cpu)
  if(NOT FLANG_22 OR NOT TARGET fortran_inlined_loops)
    lighter_skip(${test} "needs flang-22 and clang-22 on x86-64")
    return()
  endif()
  set(bitcode "${LIGHTER_LIB_DIR}/device/${cpu_triple}/loops.bc")
  set(speed -O2 -Xflang -mlink-builtin-bitcode -Xflang "${bitcode}")
  if(ARG_PLAIN)
    set(speed -O0 -g)
  endif()
  fortran_program(${name}.cpu SOURCES ${ARG_SOURCES} DEPENDS fortran_inlined_loops "${bitcode}"
    COMMAND "${FLANG_22}" ${cpu_flags} "-L${LIGHTER_LIB_DIR}" ${speed})
  lighter_test(${test} COMMAND ${ARG_RUNNER} "${CMAKE_CURRENT_BINARY_DIR}/${name}.cpu.dir/program"
    ENV ${env_CPU} OMP_TARGET_OFFLOAD=mandatory OMP_NUM_THREADS=4 KMP_TEAMS_THREAD_LIMIT=4
    LABELS fortran)
endfunction()

foreach(name loops data threads teams)
  cpu_test(${name} SOURCES checks.f90 ${name}.f90)
endforeach()
cpu_test(unoptimised PLAIN SOURCES checks.f90 loops.f90)
cpu_test(statements SOURCES statements.f90 RUNNER "${CMAKE_CURRENT_SOURCE_DIR}/statements.sh")
cpu_test(jacobi SOURCES "${jacobi}" RUNNER "${CMAKE_CURRENT_SOURCE_DIR}/jacobi.sh")

set(mixed_object "${CMAKE_CURRENT_BINARY_DIR}/mixed.o")
add_custom_command(OUTPUT "${mixed_object}" DEPENDS mixed.c VERBATIM
  COMMAND "${CLANG_22}" ${cpu_flags} -O2 -c "${CMAKE_CURRENT_SOURCE_DIR}/mixed.c" -o "${mixed_object}")
cpu_test(mixed SOURCES checks.f90 mixed.f90 "${mixed_object}")

# gpu_tests(NAME SOURCES ... [FLAGS ...] [RUNNER script]) builds a program for each vendor, with only
# that vendor's image, and runs it on the vendor's simulator.
function(gpu_tests name)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "" "RUNNER" "SOURCES;FLAGS")
  if(NOT FLANG_22 OR NOT LIGHTER_FLANG_PLUGIN OR NOT TARGET lighter_device OR NOT LIGHTER_NVIDIA_IMAGES
      OR NOT LIGHTER_AMD_IMAGES)
    foreach(double double hsa)
      lighter_skip(fortran.${name}.${double} "needs flang-22, libmlir-22-dev, clang-22, lld-22 and ptxas")
    endforeach()
    return()
  endif()
  if(NOT ARG_FLAGS)
    set(ARG_FLAGS -O2 -g)
  endif()
  foreach(gpu sm_90 gfx90a)
    set(lines)
    if(gpu STREQUAL sm_90)
      set(lines ${CUDA_DOUBLE_CLANG_FLAGS} "--cuda-path=${CUDA_ROOT}")
    endif()
    fortran_program(${name}.${gpu} SOURCES ${ARG_SOURCES}
      DEPENDS lighter_toolchain lighter_device cuda_double ${LIGHTER_DEVICE_ARCHIVES} ${LIGHTER_PASSES}
        ${LIGHTER_FLANG_PLUGIN}
      COMMAND lighter_tool fortran --offload-arch=${gpu} ${ARG_FLAGS} ${lines})
  endforeach()
  lighter_test(fortran.${name}.double LABELS fortran
    COMMAND ${ARG_RUNNER} "${CMAKE_CURRENT_BINARY_DIR}/${name}.sm_90.dir/program"
    ENV ${env_DOUBLE} CUDA_DOUBLE_DEVICES=sm_90:sms=2 OMP_TARGET_OFFLOAD=mandatory)
  if(NOT KFD_DOUBLE_FOUND)
    lighter_skip(fortran.${name}.hsa "${KFD_DOUBLE_LACKS}")
    return()
  endif()
  add_dependencies(fortran_${name}.gfx90a kfd_double)
  kfd_double_environment(env_amd gfx90a)
  lighter_test(fortran.${name}.hsa LABELS fortran hsa
    COMMAND ${ARG_RUNNER} "${CMAKE_CURRENT_BINARY_DIR}/${name}.gfx90a.dir/program"
    ENV ${env_amd} OMP_TARGET_OFFLOAD=mandatory)
endfunction()

gpu_tests(loops SOURCES checks.f90 loops.f90)
gpu_tests(data SOURCES checks.f90 data.f90)
gpu_tests(jacobi SOURCES "${jacobi}" RUNNER "${CMAKE_CURRENT_SOURCE_DIR}/jacobi.sh")
gpu_tests(library SOURCES gpu_library.f90 FLAGS -O0
  RUNNER "${CMAKE_CURRENT_SOURCE_DIR}/gpu_library.sh")
