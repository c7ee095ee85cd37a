# Tests `lighter cc`, `lighter c++` and `lighter fortran`. Each case is a function in commands.sh.

set(cases options missing_tools one_binary libraries debugging large_teams newest_gpu maths sanitizers
  makefile_targets mixed_targets intermediate_files long_commands messages ccache
  cmake cmake_remembers config_file fortran kernels jit old_gpu demo)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  list(APPEND cases host_options distributions instrumentation linkers)
endif()
if(LIGHTER_SANITIZE) # a process cannot have both clang's sanitizer and gcc's
  list(REMOVE_ITEM cases sanitizers)
endif()
foreach(tool CLANG_22 LLVM_AR_22 LLD_22 PTXAS LIGHTER_PASSES ROCM_BITCODE KFD_DOUBLE_FOUND)
  if(NOT ${tool})
    foreach(case ${cases})
      lighter_skip(compile.${case} "${tool} was not found")
    endforeach()
    return()
  endif()
endforeach()

find_program(CCACHE ccache)
foreach(case ${cases})
  if(case MATCHES "^(cmake|fortran)$" AND NOT FLANG_22)
    lighter_skip(compile.${case} "flang-22 was not found")
  elseif(case STREQUAL ccache AND NOT CCACHE)
    lighter_skip(compile.${case} "ccache was not found")
  elseif(case STREQUAL old_gpu AND NOT PTXAS_12)
    lighter_skip(compile.${case} "CUDA 12's ptxas was not found")
  else()
    lighter_test(compile.${case}
      COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/commands.sh" "${PROJECT_BINARY_DIR}" ${case}
      ENV "CLANG=${CLANG_22}" "LIGHTER_PTXAS=${PTXAS}" "CUDA_DOUBLE_DIR=${CUDA_DOUBLE_DIR}"
        "KFD_DOUBLE_DIR=${KFD_DOUBLE_DIR}" "ROCM_BITCODE=${ROCM_BITCODE}"
        "OLD_PTXAS=${PTXAS_12}" "CUDA_ROOT=${CUDA_ROOT}")
  endif()
endforeach()
