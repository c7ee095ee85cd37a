# Builds the kit: the plan of tests that `lighter selftest` runs, and the programs that no other
# folder builds. README.md describes the plan that this writes.

# A kit carries no sanitizer. tests/cli/test_selftest.py tries the command itself under one.
if(LIGHTER_SANITIZE)
  return()
endif()

# `make test` leaves out the slowest part: the other toolchains, and most of tests/repairs.
if(LIGHTER_KIT_ARCH)
  set(is_whole ON)
  set(gpus_cuda ${LIGHTER_KIT_sm_})
  set(gpus_hsa ${LIGHTER_KIT_gfx})
else()
  set(is_whole OFF)
  set(gpus_cuda ${LIGHTER_OMP_GPUS})
  set(gpus_hsa ${LIGHTER_AMD_GPU})
endif()
set(gpus_cpu cpu)

find_program(PATCHELF patchelf)
find_program(XZ xz)
get_directory_property(toolchains DIRECTORY ../omp DEFINITION LIGHTER_OMP_TOOLCHAINS)
foreach(tool PYTHON PATCHELF XZ CLANG_22 FLANG_22 LLD_22 PACKAGER_22 LLVM_22_LIB LIGHTER_PASSES
    LIGHTER_FLANG_PLUGIN NVCC PTXAS_12 ROCM_BITCODE)
  if(NOT ${tool})
    set(lack "the kit needs ${tool}, which was not found")
  endif()
endforeach()
if(NOT lack AND NOT (22-cpu IN_LIST toolchains AND 22-gpu IN_LIST toolchains))
  set(lack "the kit needs the toolchains 22-cpu and 22-gpu")
endif()
if(lack AND is_whole)
  message(FATAL_ERROR "${lack}")
elseif(lack)
  lighter_skip(kit "${lack}")
  return()
endif()

include(Plan.cmake)
include(Tests.cmake)
include(Benchmarks.cmake)

kit_finish()
set(LIGHTER_KIT_FOLDER tests/kit CACHE STRING "Where the kit goes, from the top of the build folder")
get_filename_component(archive
  "${LIGHTER_KIT_FOLDER}/lighter-kit-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR}.tar.xz"
  ABSOLUTE BASE_DIR "${PROJECT_BINARY_DIR}")
set(pack "${PYTHON}" -B "${CMAKE_CURRENT_SOURCE_DIR}/pack.py" "${PROJECT_BINARY_DIR}" "${archive}")
add_custom_target(kit COMMAND ${pack} VERBATIM)
add_dependencies(kit kit_contents)

lighter_test(kit.pack COMMAND "${CMAKE_COMMAND}" -E env XZ_OPT=-0 ${pack})
set_tests_properties(kit.pack PROPERTIES FIXTURES_SETUP kit)
function(kit_trial name case)
  lighter_script_test(kit.${name} test_kit.py
    ENV TEST_CASE=${case} "TEST_KIT=${archive}" TEST_CUDA=${gpus_cuda} TEST_HSA=${gpus_hsa})
  set_tests_properties(kit.${name} PROPERTIES FIXTURES_REQUIRED kit TIMEOUT 600 LABELS "${ARGN}")
endfunction()
kit_trial(contents Contents)
kit_trial(cpu OnCpu)
kit_trial(double OnCudaSimulator)
kit_trial(hsa OnAmdSimulator hsa)
kit_trial(nvidia-hardware OnNvidiaHardware gpu)
kit_trial(amd-hardware OnAmdHardware gpu amd)
