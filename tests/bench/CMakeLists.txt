# Runs the benchmark at sizes that only show that it runs and that its programs get right answers.
function(trial device needs)
  if(NOT (PYTHON AND CLANG_22 AND LLVM_22_LIB AND ${needs}))
    lighter_skip(bench.${device} "it needs python3, clang 22 and LLVM 22, and for a GPU nvcc")
    return()
  endif()
  lighter_test(bench.${device} ENV "LIGHTER_DEPS=${LIGHTER_DEPS}" ${ARGN}
    COMMAND "${PYTHON}" "${CMAKE_CURRENT_SOURCE_DIR}/trial.py" "${PROJECT_BINARY_DIR}" ${device})
  set_tests_properties(bench.${device} PROPERTIES RESOURCE_LOCK bench)
endfunction()

# The harness builds its programs for an ordinary Lighter.
if(NOT LIGHTER_SANITIZE)
  trial(cpu TRUE)
  trial(gpu NVCC "LD_LIBRARY_PATH=${CUDA_DOUBLE_DIR}")
endif()
