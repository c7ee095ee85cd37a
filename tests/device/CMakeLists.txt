# Tests the device runtime with programs from clang 22. The folders mirror those of src/device.

foreach(name TOOLCHAINS MISSING ENV_DOUBLE ENV_AMD WHY_NOT_22-gpu WHY_NOT_22-O0-gpu)
  get_directory_property(LIGHTER_OMP_${name} DIRECTORY ../omp DEFINITION LIGHTER_OMP_${name})
endforeach()
set(mandatory OMP_TARGET_OFFLOAD=mandatory)

# suite(NAME FOLDER/FILE...) makes one test program. There are several, so that they build and run in
# parallel.
function(suite name)
  list(TRANSFORM ARGN REPLACE ".*/(.*)\\..*" "X(\\1)" OUTPUT_VARIABLE groups)
  list(JOIN groups " " groups)
  set(name device.${name})
  set(device_suites ${device_suites} ${name} PARENT_SCOPE) # for the kit
  set(suite CXX SOURCES main.c ${ARGN} FLAGS "-DDEVICE_GROUPS(X)=${groups}" -fopenmp-version=60
    -fno-exceptions -latomic -Xoffload-linker-nvptx64-nvidia-cuda --suppress-stack-size-warning
    ENV ${mandatory})
  lighter_omp_suite(${name} ONLY "^22.*-gpu" ${suite})
  lighter_omp_amd_suite(${name} -O3 GPUS gfx90a ${suite})
  lighter_omp_amd_suite(${name} -O0 GPUS gfx90a,gfx1100 ${suite})
  foreach(toolchain 22-gpu 22-O0-gpu)
    if(toolchain IN_LIST LIGHTER_OMP_TOOLCHAINS)
      lighter_test(omp.${name}.${toolchain}.stress LABELS omp
        COMMAND "${CMAKE_CURRENT_BINARY_DIR}/${name}.${toolchain}"
        ENV ${LIGHTER_OMP_ENV_DOUBLE} ${mandatory} CUDA_DOUBLE_STRESS=1)
    endif()
  endforeach()
endfunction()

suite(regions openmp/regions.c)
suite(loops openmp/loops.c openmp/synchronisation.c)
suite(reductions openmp/reductions.c)
suite(services services/output_and_abort.c libc/classes.cpp services/memory.c openmp/tasks.c)

if(22-O0-gpu IN_LIST LIGHTER_OMP_TOOLCHAINS)
  lighter_test(omp.device.collectives LABELS omp
    COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/collectives.sh"
      "${CMAKE_CURRENT_BINARY_DIR}/device.loops.22-O0-gpu")
endif()

if(22-gpu IN_LIST LIGHTER_OMP_TOOLCHAINS)
  lighter_test(omp.device.full-heap.stress LABELS omp
    COMMAND "${CMAKE_CURRENT_BINARY_DIR}/device.services.22-gpu" "large_blocks_*"
    ENV ${LIGHTER_OMP_ENV_DOUBLE} ${mandatory} CUDA_DOUBLE_STRESS=1 LIBOMPTARGET_HEAP_SIZE=4M)
  lighter_test(omp.device.lean LABELS omp
    COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/lean.sh" $<TARGET_FILE:lighter_tool>
      "${CMAKE_CURRENT_SOURCE_DIR}/lean.c" "${CMAKE_CURRENT_BINARY_DIR}/lean"
      "--cuda-path=${CUDA_ROOT}" ${CUDA_DOUBLE_CLANG_FLAGS})
else()
  lighter_skip(omp.device.lean "${LIGHTER_OMP_WHY_NOT_22-gpu}")
endif()
