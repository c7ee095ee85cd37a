# Defines how the OpenMP test programs are built and run. Those that stock compilers build are
# linked against LLVM's libomptarget, and load Lighter only when they run, through LD_LIBRARY_PATH.

# From CMake 3.20, every generator can read a compiler's dependency file.
if(POLICY CMP0116)
  cmake_policy(SET CMP0116 NEW)
endif()

# A toolchain is a version of clang and a kind of device. It may name a level of optimisation too.
set(LIGHTER_OMP_WANTED "22-cpu;22-gpu;22-O0-gpu;19-cpu;19-gpu"
  CACHE STRING "Toolchains that build the OpenMP tests")
set(LIGHTER_OMP_GPUS sm_90 CACHE STRING "What GPU toolchains build for, such as sm_80,sm_90")

# Sorts the wanted toolchains into installed and missing. LIGHTER_OMP_WHY_NOT_<toolchain> says why
# one is missing.
set(LIGHTER_OMP_TOOLCHAINS)
set(LIGHTER_OMP_MISSING)
foreach(toolchain ${LIGHTER_OMP_WANTED})
  string(REGEX MATCH "^[0-9]+" version ${toolchain})
  find_program(CLANG_${version} clang-${version} PATHS "${LIGHTER_DEPS}/clang-${version}/bin")
  set(why)
  if(NOT CLANG_${version})
    set(why "clang-${version} was not found")
  elseif(DEFINED LLVM_${version}_LIB AND NOT LLVM_${version}_LIB)
    set(why "LLVM ${version}'s libomptarget was not found")
  elseif(toolchain MATCHES "-gpu$" AND NOT NVCC)
    set(why "CUDA's ptxas was not found")
  elseif(toolchain MATCHES "^22.*-gpu$" AND NOT (TARGET lighter_device AND LIGHTER_PASSES))
    set(why "the device runtime and the passes were not built")
  endif()
  if(why)
    list(APPEND LIGHTER_OMP_MISSING ${toolchain})
    set(LIGHTER_OMP_WHY_NOT_${toolchain} "${why}")
  else()
    list(APPEND LIGHTER_OMP_TOOLCHAINS ${toolchain})
  endif()
endforeach()

# The environment for each kind of device. suite.h checks that regions run where TEST_DEVICE says.
set(LIGHTER_OMP_ENV_CPU TEST_DEVICE=cpu "LD_LIBRARY_PATH=${LIGHTER_LIB_DIR}")
string(REGEX MATCH "^[^,]+" first_gpu ${LIGHTER_OMP_GPUS})
set(LIGHTER_OMP_ENV_DOUBLE TEST_DEVICE=double CUDA_DOUBLE_DEVICES=${first_gpu}
  "LD_LIBRARY_PATH=${LIGHTER_LIB_DIR}:${CUDA_DOUBLE_DIR}")
kfd_double_environment(LIGHTER_OMP_ENV_AMD gfx90a LIBRARY_PATH "${LIGHTER_LIB_DIR}")
list(APPEND LIGHTER_OMP_ENV_AMD TEST_DEVICE=amd)

# lighter_omp_program(NAME TOOLCHAIN t SOURCES ... [FLAGS ...] [CXX] [SHARED] [TARGETS list])
# builds ${CMAKE_CURRENT_BINARY_DIR}/NAME, as the target omp_NAME. FLAGS are for compiling and
# linking. A .cpp source is C++, and CXX links the C++ library. TARGETS, such as "sm_80,cpu",
# replaces the toolchain's own.
function(lighter_omp_program name)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "CXX;SHARED" "TOOLCHAIN;TARGETS" "SOURCES;FLAGS")
  string(REGEX MATCH "^[0-9]+" version ${ARG_TOOLCHAIN})
  if(NOT ARG_TARGETS AND ARG_TOOLCHAIN MATCHES "-gpu$")
    set(ARG_TARGETS ${LIGHTER_OMP_GPUS})
  elseif(NOT ARG_TARGETS)
    set(ARG_TARGETS cpu)
  endif()
  set(script "${PROJECT_SOURCE_DIR}/scripts/omp-cc")
  set(run "${CMAKE_COMMAND}" -E env "LIGHTER_DEPS=${LIGHTER_DEPS}" "${script}")

  set(c ${run} ${version} ${ARG_TARGETS})
  set(c++ ${run} --c++ ${version} ${ARG_TARGETS})
  set(archives)
  if(version EQUAL 22 AND ARG_TARGETS MATCHES "sm_|gfx")
    set(archives ${LIGHTER_DEVICE_ARCHIVES} ${LIGHTER_PASSES})
    list(APPEND ARG_FLAGS -Wno-unused-command-line-argument)
    set(c "${PROJECT_BINARY_DIR}/bin/lighter" cc --offload-arch=${ARG_TARGETS})
    set(c++ "${PROJECT_BINARY_DIR}/bin/lighter" c++ --offload-arch=${ARG_TARGETS})
  endif()

  # Below -O2, clang 19 crashes on some kernels for NVIDIA.
  set(flags -O2 -pthread -fopenmp-extensions -D_GNU_SOURCE -Wall -Wextra
    "-I${PROJECT_SOURCE_DIR}/tests" "-I${PROJECT_SOURCE_DIR}/src")
  if(LIGHTER_WERROR)
    list(APPEND flags -Werror)
  endif()
  if(ARG_TARGETS MATCHES "sm_")
    list(APPEND flags ${CUDA_DOUBLE_CLANG_FLAGS})
  endif()
  if(ARG_TOOLCHAIN MATCHES "(-O[0-3])")
    list(APPEND flags ${CMAKE_MATCH_1})
  elseif(archives)
    list(APPEND flags -O3)
  endif()
  # LLVM's libomptarget is not installed for these versions, so their programs link against ours.
  if(version MATCHES "20|21|23")
    set(folder "${PROJECT_BINARY_DIR}/tests/omp/link-${version}")
    file(MAKE_DIRECTORY "${folder}")
    file(CREATE_LINK "${LIGHTER_LIB_DIR}/libomptarget.so.${version}.1" "${folder}/libomptarget.so" SYMBOLIC)
    list(APPEND flags "-L${folder}")
  endif()
  if(ARG_SHARED)
    list(APPEND flags -fPIC -shared)
  endif()
  list(APPEND flags ${ARG_FLAGS})

  set(program "${CMAKE_CURRENT_BINARY_DIR}/${name}")
  file(MAKE_DIRECTORY "${program}.dir")
  set(objects)
  foreach(source ${ARG_SOURCES})
    get_filename_component(source "${source}" ABSOLUTE)
    get_filename_component(file "${source}" NAME)
    set(object "${program}.dir/${file}.o")
    set(language c)
    if(file MATCHES "\\.cpp$")
      set(language c++)
    endif()
    set(headers IMPLICIT_DEPENDS C "${source}")
    if(POLICY CMP0116)
      set(headers DEPFILE "${object}.d")
    endif()
    add_custom_command(OUTPUT "${object}" VERBATIM
      DEPENDS "${source}" "${script}" ${archives} ${headers}
      COMMAND ${${language}} ${flags} -MMD -MF "${object}.d" -c "${source}" -o "${object}")
    list(APPEND objects "${object}")
  endforeach()

  set(language c)
  if(ARG_CXX)
    set(language c++)
  endif()
  add_custom_command(OUTPUT "${program}" DEPENDS ${objects} ${archives} VERBATIM
    COMMAND ${${language}} ${flags} ${objects} "${CMOCKA}" -ldl -o "${program}")
  add_custom_target(omp_${name} ALL DEPENDS "${program}")
  add_dependencies(omp_${name} omptarget cuda_double)
  if(archives)
    add_dependencies(omp_${name} lighter_toolchain)
  endif()
endfunction()

# lighter_omp_suite(NAME SOURCES ... [FLAGS ...] [CXX] [ENV ...] [ONLY regex]) builds the cmocka
# program NAME.TOOLCHAIN with each toolchain, or each that matches ONLY, and registers
# omp.NAME.TOOLCHAIN. A GPU toolchain's program runs on the CUDA simulator.
function(lighter_omp_suite name)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "CXX" "ONLY" "SOURCES;FLAGS;ENV")
  set(language)
  if(ARG_CXX)
    set(language CXX)
  endif()
  foreach(toolchain ${LIGHTER_OMP_TOOLCHAINS} ${LIGHTER_OMP_MISSING})
    if(ARG_ONLY AND NOT toolchain MATCHES "${ARG_ONLY}")
      continue()
    endif()
    set(test omp.${name}.${toolchain})
    if(toolchain IN_LIST LIGHTER_OMP_MISSING)
      lighter_skip(${test} "${LIGHTER_OMP_WHY_NOT_${toolchain}}")
      set_tests_properties(${test} PROPERTIES LABELS omp)
      continue()
    endif()
    lighter_omp_program(${name}.${toolchain} TOOLCHAIN ${toolchain} ${language}
      SOURCES ${ARG_SOURCES} FLAGS ${ARG_FLAGS})
    set(command COMMAND "${CMAKE_CURRENT_BINARY_DIR}/${name}.${toolchain}")
    if(toolchain MATCHES "-gpu$")
      lighter_test(${test} ${command} ENV ${LIGHTER_OMP_ENV_DOUBLE} ${ARG_ENV} LABELS omp)
    else()
      lighter_test(${test} ${command} ENV ${LIGHTER_OMP_ENV_CPU} ${ARG_ENV} LABELS omp)
    endif()
  endforeach()
endfunction()

# lighter_omp_amd_suite(NAME LEVEL GPUS list SOURCES ... [FLAGS ...] [CXX] [ENV ...]) builds the cmocka
# program NAME.22LEVEL-amd with clang 22 for a list such as gfx90a,gfx1100 and for
# LIGHTER_AMD_GPU. It runs on the simulated gfx90a.
function(lighter_omp_amd_suite name level)
  cmake_parse_arguments(PARSE_ARGV 2 ARG "" "GPUS" "ENV")
  set(name ${name}.22${level}-amd)
  if(NOT 22-cpu IN_LIST LIGHTER_OMP_TOOLCHAINS OR NOT TARGET lighter_device OR NOT LIGHTER_AMD_IMAGES)
    lighter_skip(omp.${name} "needs clang-22 and lld-22")
    return()
  endif()
  string(REPLACE , ";" gpus "${ARG_GPUS},${LIGHTER_AMD_GPU}")
  list(REMOVE_DUPLICATES gpus)
  list(JOIN gpus , gpus)
  lighter_omp_program(${name} TOOLCHAIN 22${level}-amd TARGETS ${gpus} ${ARG_UNPARSED_ARGUMENTS})
  set(command COMMAND "${CMAKE_CURRENT_BINARY_DIR}/${name}")
  if(NOT KFD_DOUBLE_FOUND)
    lighter_skip(omp.${name} "${KFD_DOUBLE_LACKS}")
    return()
  endif()
  add_dependencies(omp_${name} kfd_double)
  lighter_test(omp.${name} ${command} ENV ${LIGHTER_OMP_ENV_AMD} ${ARG_ENV} LABELS omp hsa)
endfunction()

# tests/mapping is added from here, since it builds OpenMP programs with the variables above.
add_subdirectory(../mapping ../mapping)
add_subdirectory(api)
add_subdirectory(exec)
add_subdirectory(llvm)
add_subdirectory(program)
add_subdirectory(runtime)
add_subdirectory(faults)

# The benchmark checks its answers, and that it ran on a device. Its times are not judged.
if(22-cpu IN_LIST LIGHTER_OMP_TOOLCHAINS)
  lighter_omp_program(costs TOOLCHAIN 22-cpu SOURCES "${PROJECT_SOURCE_DIR}/bench/openmp/costs.c")
  lighter_test(omp.costs COMMAND "${CMAKE_CURRENT_BINARY_DIR}/costs" 8 LABELS omp
    ENV ${LIGHTER_OMP_ENV_CPU} LIGHTER_LOG=info)
  set_tests_properties(omp.costs PROPERTIES
    PASS_REGULAR_EXPRESSION "on cpu:0.*\ndownload" FAIL_REGULAR_EXPRESSION "wrong:")
elseif(22-cpu IN_LIST LIGHTER_OMP_MISSING)
  lighter_skip(omp.costs "${LIGHTER_OMP_WHY_NOT_22-cpu}")
endif()
